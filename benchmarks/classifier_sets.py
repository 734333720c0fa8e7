"""The USPS and optdigits sets, each as training samples and labels, then test ones."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Samples, Labels = NDArray[np.float64], NDArray[np.int64]
Split = tuple[Samples, Labels, Samples, Labels]


def usps(data: Path) -> Split:
    train, test = (np.loadtxt(data / "usps" / f"zip.{part}.bz2") for part in ("train", "test"))
    return (*_columns(train, 0), *_columns(test, 0))


def optdigits(data: Path) -> Split:
    paths = (data / "optdigits" / f"optdigits.{part}.xz" for part in ("tra", "tes"))
    train, test = (np.loadtxt(path, delimiter=",") for path in paths)
    return (*_columns(train, -1), *_columns(test, -1))


def _columns(table: Samples, label: int) -> tuple[Samples, Labels]:
    return np.ascontiguousarray(np.delete(table, label, 1)), table[:, label].astype(np.int64)
