"""Finding a few case ids among millions, by comparing numbers before any text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.store.columns.coded import Mask

Hashes = NDArray[np.uint32]

# Odd, with well-mixed bits: 2^64 divided by the golden ratio.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# The table has this many places for each id, so about one stranger in so many gets past it.
_ROOM = 256
_MOST_BITS = 26


def hashes(ids: pa.Array | pa.ChunkedArray) -> Hashes:
    """A polynomial in each id's bytes. Stored with the columns, so a change to it needs a new `FORMAT`."""
    if isinstance(ids, pa.ChunkedArray):
        return np.concatenate([np.empty(0, np.uint32), *map(hashes, ids.chunks)])
    lengths = np.asarray(pc.binary_length(ids), np.int64)
    ends = np.cumsum(lengths)
    if not lengths.any():
        return np.zeros(len(ids), np.uint32)
    _, offsets, data = ids.buffers()
    text = np.frombuffer(data, np.uint8, ends[-1], np.frombuffer(offsets, np.int32)[ids.offset])
    places = np.arange(len(text)) - np.repeat(ends - lengths, lengths)
    sums = np.append(np.uint64(0), np.cumsum(text * np.cumprod(np.full(lengths.max(), _MULTIPLIER))[places]))
    return np.asarray((sums[ends] - sums[ends - lengths]) >> np.uint64(32), np.uint32)


class Ids:
    """Never misses one of its ids, and seldom claims another."""

    def __init__(self, hashed: Hashes) -> None:
        bits = min((_ROOM * (len(hashed) + 1)).bit_length(), _MOST_BITS)
        self._shift = 32 - bits
        self._table = np.zeros(1 << bits, np.bool_)
        self._table[hashed >> self._shift] = True

    def may_hold(self, hashed: Hashes) -> Mask:
        return self._table.take(hashed >> self._shift)
