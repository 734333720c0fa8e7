"""Names that load on first use, so that each job imports only the libraries that it needs."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def lazy_names(
    package: str, homes: Mapping[str, Sequence[str]], subpackages: Sequence[str] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`, from each keeneye module's names."""
    home_of = {name: home for home, names in homes.items() for name in names}
    known = vars(sys.modules[package])

    def load(name: str) -> Any:
        if name in subpackages:
            return import_module(f"{package}.{name}")
        if name not in home_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        known[name] = getattr(import_module(f"keeneye.{home_of[name]}"), name)
        return known[name]

    return load, lambda: sorted({*known, *home_of}), sorted(home_of)
