"""Finding, for some cases, the others that share a number with them or match them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pharos.common.arrays import Ints, Mask, ranges, unique
from pharos.duplicates.evidence import PLAUSIBLE, Comparison
from pharos.duplicates.fingerprints import (
    Hashes,
    Keys,
    broad_keys,
    column,
    crowd_keys,
    day_keys,
    narrow_keys,
    number_keys,
)
from pharos.duplicates.index import FingerprintIndex
from pharos.statistics.arrays import Floats

BY_NUMBER = np.inf
CROWD = 4
"""This many of one sender's cases that look alike, or share a number, are a group of patients and not duplicates."""
# A key that more cases share says too little to be worth comparing them.
_MOST_BROAD, _MOST_NARROW, _MOST_NUMBERED = 40, 200, 200
_PAIRS_AT_ONCE = 1 << 18


class Pairs(NamedTuple):
    """Rows of the index. The margin is `BY_NUMBER`, or else as `Comparison.margin` gives it: a match from 0 upwards."""

    a: Ints
    b: Ints
    margin: Floats


def joined(parts: list[Pairs]) -> Pairs:
    nothing = Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    return Pairs(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def plausible_pairs(index: FingerprintIndex, rows: Ints, *, later_only: bool = False) -> Pairs:
    """`rows` are sorted and not none. With `later_only`, a pair is given only for the first of its rows."""
    own = index.take(rows)
    numbered = _Blocks(index, rows, number_keys(own), _MOST_NUMBERED)
    broad = _Blocks(index, rows, broad_keys(own), _MOST_BROAD)
    # A narrow key finds nothing that its broad key does not, unless that has too many cases.
    common = broad.unanswered()
    narrow = _Blocks(index, common, narrow_keys(own.take(rows.searchsorted(common))), _MOST_NARROW)
    alike = [broad, narrow, _Blocks(index, rows, day_keys(own), _MOST_NARROW)]
    everyone = unique(np.concatenate([rows, *(blocks.holders for blocks in (numbered, *alike))]))
    prints, place = index.take(everyone), _places(everyone)
    evidence = Comparison(prints, index.frequencies)
    numbered.drop_crowds(column(prints, "sender")[place[numbered.holders]])
    found = []
    for a, b in _distinct_pairs(numbered.pairs(place, later_only)):
        shared = evidence.share_a_number(a, b)
        found.append(Pairs(a[shared], b[shared], np.full(shared.sum(), BY_NUMBER)))
    candidates = (pair for blocks in alike for pair in blocks.pairs(place, later_only))
    for a, b in _distinct_pairs((a[fit := evidence.may_match(a, b)], b[fit]) for a, b in candidates):
        margin = evidence.margin(a, b)
        kept = np.flatnonzero(margin >= PLAUSIBLE)
        kept = kept[~(_in_crowd(index, prints, a[kept]) | _in_crowd(index, prints, b[kept]))]
        found.append(Pairs(a[kept], b[kept], margin[kept]))
    a, b, margin = joined(found)
    return Pairs(everyone[a], everyone[b], margin)


class _Blocks:
    """Some rows' keys, and for each key all the rows that hold it."""

    def __init__(self, index: FingerprintIndex, rows: Ints, keys: Keys, most: int) -> None:
        askers, hashes = _listed(keys)
        distinct, self._asked = np.unique(hashes, return_inverse=True)
        self._askers, self._keys = rows[askers], len(distinct)
        self._held, self.holders = index.holders(distinct, most)

    def unanswered(self) -> Ints:
        """The rows with a key that too many hold."""
        return unique(self._askers[np.bincount(self._held, minlength=self._keys)[self._asked] == 0])

    def drop_crowds(self, senders: Ints) -> None:
        """Forget the keys that a crowd holds. `senders` are those of the `holders`."""
        blocks, sizes = np.unique(self._held << 32 | senders, return_counts=True)
        kept = ~np.isin(self._held, blocks[sizes >= CROWD] >> 32)
        self._held, self.holders = self._held[kept], self.holders[kept]

    def pairs(self, place: Ints, later_only: bool) -> Iterator[tuple[Ints, Ints]]:
        """In parts, with each row given as its `place`. A pair comes once for each key that it shares."""
        sizes = np.bincount(self._held, minlength=self._keys)
        shared = sizes[self._asked] > 1
        first, sizes = (np.cumsum(sizes) - sizes)[self._asked[shared]], sizes[self._asked[shared]]
        askers, holders = place[self._askers[shared]], place[self.holders]
        cuts = np.searchsorted(np.cumsum(sizes), np.arange(_PAIRS_AT_ONCE, sizes.sum(), _PAIRS_AT_ONCE))
        for part in np.split(np.arange(len(sizes)), cuts):
            spans, places = ranges(first[part], sizes[part])
            a, b = askers[part][spans], holders[places]
            wanted = a < b if later_only else a != b
            yield a[wanted], b[wanted]


def _in_crowd(index: FingerprintIndex, prints: pa.Table, places: Ints) -> Mask:
    if not len(places):
        return np.zeros(0, np.bool_)
    distinct = unique(places)
    rows, hashes = _listed(crowd_keys(prints.take(distinct)))
    keys, asked = np.unique(hashes, return_inverse=True)
    # Each key has its own case at least, so one without holders has too many.
    sizes = np.bincount(index.holders(keys, CROWD - 1)[0], minlength=len(keys))
    return np.isin(places, distinct[rows[sizes[asked] == 0]])


def _places(rows: Ints) -> Ints:
    """By row, its place among these sorted rows. Looking one up is several times quicker than a binary search."""
    places = np.empty(rows[-1] + 1, np.int64)
    places[rows] = np.arange(len(rows))
    return places


def _listed(keys: Keys) -> tuple[Ints, Hashes]:
    rows, hashes = zip(*keys, strict=True)
    return np.concatenate(rows), np.concatenate(hashes)


def _distinct_pairs(parts: Iterator[tuple[Ints, Ints]]) -> Iterator[tuple[Ints, Ints]]:
    packed = unique(np.concatenate([a << 32 | b for a, b in parts]))
    for start in range(0, len(packed), _PAIRS_AT_ONCE):
        part = packed[start : start + _PAIRS_AT_ONCE]
        yield part >> 32, part & 0xFFFFFFFF
