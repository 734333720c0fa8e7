import make_signs
import pytest


@pytest.fixture(scope="session")
def signs(tmp_path_factory):
    """A folder with `train` and `test` pictures of left and right arrows and of plates."""
    folder = tmp_path_factory.mktemp("signs")
    make_signs.write(folder / "train", 30, seed=0)
    make_signs.write(folder / "test", 15, seed=1)
    return folder
