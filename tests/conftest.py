from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from samples import ASTRONAUT, portrait

from keeneye.cli import main


@pytest.fixture
def astronaut_path() -> Path:
    return ASTRONAUT


@pytest.fixture
def astronaut():
    """The sample portrait as an RGB array of the test's own."""
    return np.array(portrait())


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(here):
    """Runs the command in `here`, and checks its exit status."""

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
