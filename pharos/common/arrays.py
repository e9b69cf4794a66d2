"""NumPy types, and operations on sorted rows and on lists that are laid end to end."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Numbers = NDArray[np.signedinteger]
Mask = NDArray[np.bool_]
_Number = TypeVar("_Number", bound=np.integer)


def holds(test: pa.Array | pa.ChunkedArray) -> Mask:
    """Arrow's booleans as a mask, with false for null."""
    if test.null_count or not len(test) or isinstance(test, pa.ChunkedArray):
        return np.asarray(test.fill_null(False))
    # Ten times quicker than Arrow's own conversion.
    bits = np.unpackbits(np.frombuffer(test.buffers()[1], np.uint8), bitorder="little")
    return bits[test.offset : test.offset + len(test)].view(np.bool_)


def firsts(*columns: NDArray[Any]) -> Mask:
    """True for the first of each run of equal rows."""
    found = np.zeros(len(columns[0]), np.bool_)
    found[:1] = True
    for column in columns:
        found[1:] |= column[1:] != column[:-1]
    return found


def lasts(*columns: NDArray[Any]) -> Mask:
    """True for the last of each run of equal rows."""
    return np.roll(firsts(*columns), -1)


def unique(values: NDArray[_Number]) -> NDArray[_Number]:
    """As `np.unique`, which hashes and is several times slower."""
    values = np.sort(values)
    return values.compress(firsts(values))


def factorized(values: NDArray[_Number]) -> tuple[NDArray[_Number], Numbers]:
    """The distinct values in no order, and each value's place among them. It is quick where few are distinct."""
    coded = pa.array(values).dictionary_encode()
    return np.asarray(coded.dictionary), np.asarray(coded.indices)


def ranges(starts: Numbers, sizes: Numbers) -> tuple[Ints, Ints]:
    """The numbers in these ranges, and which range each is from: ([5, 9], [2, 1]) gives ([0, 0, 1], [5, 6, 9])."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]


def list_items(sizes: Numbers, chosen: Numbers) -> tuple[Ints, Ints]:
    """As `ranges`, for the items of the chosen lists, when lists of these sizes are laid end to end."""
    return ranges((np.cumsum(sizes) - sizes)[chosen], sizes[chosen])


def rebatched(parts: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """The same rows, in tables of at least `size` rows and fewer than twice that, but for the last."""
    waiting: list[pa.Table] = []
    for part in parts:
        for start in range(0, len(part), size):
            waiting.append(part.slice(start, size))
            if sum(map(len, waiting)) >= size:
                yield pa.concat_tables(waiting)
                waiting = []
    if waiting:
        yield pa.concat_tables(waiting)
