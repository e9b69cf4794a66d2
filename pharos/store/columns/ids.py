"""Finding a few case ids among millions, by comparing numbers before any text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.common.arrays import Mask

Hashes = NDArray[np.uint32]

# Odd, with well-mixed bits: 2^64 divided by the golden ratio.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
# The table has this many places for each id, so about one stranger in so many gets past it to the slower search.
_ROOM = 256
_MOST_BITS = 26
# Searching for one id takes about as long as looking up this many in the table.
_LOOKUPS_A_SEARCH = 16


def hashes(ids: pa.Array | pa.ChunkedArray) -> Hashes:
    """Cached with the columns, so a change to it needs a new `FORMAT`."""
    chunks = ids.chunks if isinstance(ids, pa.ChunkedArray) else [ids]
    return np.concatenate([np.empty(0, np.uint32), *((wide_hashes(each) >> 32).astype(np.uint32) for each in chunks)])


def wide_hashes(ids: pa.Array) -> NDArray[np.uint64]:
    """Of each id's bytes, eight at a time. An empty one gives 0."""
    lengths = np.asarray(pc.binary_length(ids))
    if not lengths.any():
        return np.zeros(len(ids), np.uint64)
    _, offsets, data = ids.buffers()
    starts = np.frombuffer(offsets, np.int32)[ids.offset : ids.offset + len(ids)]
    text = np.frombuffer(data, np.uint8)[starts[0] : starts[-1] + lengths[-1]].tobytes() + bytes(8)
    # The eight bytes that begin at each byte.
    words = np.ndarray(len(text) - 7, "<u8", text, strides=1)
    mixed = np.zeros(len(ids), np.uint64)
    for done in range(0, lengths.max(), 8):
        rows = np.flatnonzero(lengths > done)
        word = words[starts[rows] - starts[0] + done] & _FIRST_BYTES[np.minimum(lengths[rows] - done, 8)]
        word = (mixed[rows] ^ word) * _MULTIPLIER
        mixed[rows] = word ^ (word >> 32)
    return mixed * _MULTIPLIER


class Ids:
    """Never misses one of its ids, and seldom claims another."""

    def __init__(self, hashed: Hashes) -> None:
        bits = min((_ROOM * (len(hashed) + 1)).bit_length(), _MOST_BITS)
        self._shift = 32 - bits
        self._table = np.zeros(1 << bits, np.bool_)
        self._table[hashed >> self._shift] = True
        self._sorted = np.sort(hashed)

    def __len__(self) -> int:
        return len(self._sorted)

    def may_meet(self, ordered: Hashes) -> bool:
        """Whether any may be among these sorted hashes. Of a few ids, this tells much sooner than `may_hold`."""
        if len(self._sorted) * _LOOKUPS_A_SEARCH >= len(ordered):
            return True
        return bool((ordered.take(ordered.searchsorted(self._sorted), mode="clip") == self._sorted).any())

    def may_hold(self, hashed: Hashes) -> Mask:
        held = self._table.take(hashed >> self._shift)
        likely = hashed[held]
        held[held] = self._sorted.take(np.searchsorted(self._sorted, likely), mode="clip") == likely
        return held
