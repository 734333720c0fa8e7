import errno
import os

import pytest

from keeneye.errors import OutputError
from keeneye.storage import atomic_write, remove_unfinished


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


def test_tidying_removes_what_a_killed_writer_left_but_spares_a_live_one(tmp_path):
    with atomic_write(tmp_path / "a.txt") as leftover:
        leftover.write_text("whole")
    leftover.write_text("half")
    os.utime(leftover, (1, 1))
    with atomic_write(tmp_path / "b.txt") as live:
        live.write_text("slow")
        remove_unfinished(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "b.txt"]
