"""The one message for a missing optional library."""

import sys
from importlib.util import find_spec

from keeneye.errors import MissingExtraError


def require(extra: str, purpose: str, *modules: str) -> None:
    """Raise unless every top-level module, all brought by `extra`, is installed."""
    if not all(find_spec(module) for module in modules):
        # A bare `pip` belongs to another environment unless this one has been activated.
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra: in keeneye's folder, run "
            f'"{sys.executable}" -m pip install ".[{extra}]"'
        )
