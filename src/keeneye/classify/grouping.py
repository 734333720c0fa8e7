"""Splitting samples by class."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def class_rows(indices: NDArray[np.intp]) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Each class index that occurs, with the rows that have it."""
    counts = np.bincount(indices).tolist()
    # NumPy sorts narrow integers in linear time.
    order = indices.astype(np.min_scalar_type(len(counts))).argsort(kind="stable")
    start = 0
    for index, count in enumerate(counts):
        if count:
            yield index, order[start : start + count]
        start += count
