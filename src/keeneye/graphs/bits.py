"""Sets of nodes as rows of 64-bit words. The words are signed, so that Numba keeps one type."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from keeneye.compiling import instruction

Words = NDArray[np.int64]


def _ctpop(_: Any, word: Any) -> Any:
    return word(word), lambda _, builder, __, given: builder.ctpop(given[0])


def _cttz(_: Any, word: Any) -> Any:
    from numba import boolean

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.cttz(given[0], context.get_constant(boolean, False))

    return word(word), generate


@instruction(_ctpop)
def bit_count(word: int) -> int:
    return (int(word) % 2**64).bit_count()


@instruction(_cttz)
def lowest_bit(word: int) -> Any:
    """A NumPy integer, so that a shift by it wraps into the sign bit."""
    return np.int64(int(word & -word).bit_length() - 1)


def word_count(size: int) -> int:
    return (size + 63) // 64


def from_mask(mask: NDArray[Any]) -> Words:
    """The last axis, packed."""
    packed = np.packbits(mask, axis=-1, bitorder="little")
    padded = np.zeros((*mask.shape[:-1], 8 * word_count(mask.shape[-1])), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view("<i8")


def to_mask(words: Words, size: int) -> NDArray[np.uint8]:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=size, bitorder="little")


def from_pairs(rows: NDArray[Any], members: NDArray[Any], size: int) -> Words:
    """A square matrix, from pairs in any order."""
    width = word_count(size)
    if size * width <= len(rows):  # dense enough to go by way of a byte a pair
        mask = np.zeros(size * width * 64, bool)
        mask[rows * (width * 64) + members] = True
        return np.packbits(mask, bitorder="little").view("<i8").reshape(size, width)
    words = np.zeros(size * width, np.int64)
    np.bitwise_or.at(words, rows * width + (members >> 6), 1 << (members & 63))
    return words.reshape(size, width)


def sizes(words: Words) -> NDArray[np.int64]:
    return np.bitwise_count(words.view(np.uint64)).sum(axis=-1, dtype=np.int64)
