import errno

import pytest

from keeneye.errors import OutputError
from keeneye.storage import atomic_write


def test_the_file_appears_only_when_it_is_whole(tmp_path):
    target = tmp_path / "new" / "a.txt"
    with atomic_write(target) as temporary:
        temporary.write_text("whole")
        assert not target.exists()
    assert [path.read_text() for path in target.parent.iterdir()] == ["whole"]


@pytest.mark.parametrize(
    ("raised", "expected", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), OutputError, "a.txt.*No space"),
        (KeyboardInterrupt("stop"), KeyboardInterrupt, "stop"),
    ],
)
def test_a_failure_keeps_the_old_file_and_leaves_nothing(tmp_path, raised, expected, message):
    target = tmp_path / "a.txt"
    target.write_text("old")
    with pytest.raises(expected, match=message), atomic_write(target) as temporary:
        temporary.write_text("half")
        raise raised
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(OutputError, match="folder"), atomic_write(tmp_path):
        pass
