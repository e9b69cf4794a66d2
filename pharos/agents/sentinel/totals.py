"""Running totals of cases by product, reaction and day. They are kept up from the change log, and can be rebuilt.

A series is one product's cases of one subject, in one population and perhaps one age band. It is named by a number, to
which a day is added to make a key. Rows are kept in the order of their keys with a running sum, so that the cases of
any series between two days cost two binary searches, however large the source.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from pharos.common.arrays import Ints, firsts, ranges
from pharos.records.cases.selection import AGE_EDGES
from pharos.statistics.arrays import Floats
from pharos.store.cache import packs


class Population(IntEnum):
    """Lawyers' and late reports are in `REPORTS` only."""

    REPORTS = 0
    SERIOUS = 1
    FATAL = 2
    # Serious cases from health professionals, whom a lawsuit or a scare seldom moves.
    PROFESSIONAL = 3


DRAWN_FROM = np.array([Population.REPORTS, Population.SERIOUS, Population.SERIOUS, Population.PROFESSIONAL])
"""By population: the one whose whole volume its series are a share of."""


class Flag(IntFlag):
    # A baseline took it in, so it is never evidence.
    HISTORY = 1
    # Only its narrative puts it in the series.
    NARRATIVE = 2


WHOLE_SOURCE = 0
"""In the place of a product. Watched products are numbered from 1."""
BANDS = len(AGE_EDGES) + 1
"""The last is for an unknown age."""
ALL_AGES = BANDS
FIRST_DAY, LAST_DAY = -100_000, 160_000
"""No key lies outside these. A total that needs no day is kept under the first."""
ONE_CASE = 1024
"""Weights are whole numbers, so that a case that is taken out again cancels exactly."""

SUBJECT_BITS, _POPULATION_BITS, _BAND_BITS, _DAY_BITS = 26, 2, 4, 18
# A part is merged into the one before it unless that is this many times larger.
_GROWTH = 6


def series_number(product: ArrayLike, subject: ArrayLike, population: ArrayLike, band: ArrayLike = ALL_AGES) -> Ints:
    number = np.asarray(product, np.int64) << SUBJECT_BITS | np.asarray(subject)
    number = (number << _POPULATION_BITS | np.asarray(population)) << _BAND_BITS | np.asarray(band)
    return np.asarray((number << _DAY_BITS) - FIRST_DAY)


class Entries(NamedTuple):
    """Cases in series. A negative weight takes one out again."""

    key: Ints
    weight: Ints
    flags: Ints
    # Null for one that is only counted.
    case_id: pa.Array

    @classmethod
    def joined(cls, parts: Sequence["Entries"]) -> "Entries":
        key, weight, flags, ids = zip(*parts, strict=True)
        return cls(np.concatenate(key), np.concatenate(weight), np.concatenate(flags), pa.concat_arrays(ids))

    def summed(self) -> "Entries":
        """In the order of their keys, with those that name no case added up."""
        order = np.argsort(rank := self.key * 2 + np.asarray(self.case_id.is_valid()), kind="stable")
        rank = rank[order]
        begins = firsts(rank) | (rank & 1 == 1)
        # A first run merges tens of millions of rows, so each array goes as soon as it can.
        del rank
        weight = np.add.reduceat(self.weight[order], np.flatnonzero(begins))
        order, weight = order[begins][weight != 0], weight[weight != 0]
        return Entries(self.key[order], weight, self.flags[order], self.case_id.take(order))


class CaseEntry(NamedTuple):
    day: int
    weight: float
    flags: int


@dataclass(frozen=True, eq=False)
class _Part:
    """It never changes, so a night writes only its own."""

    key: Ints
    # The sum of the weights before each row, and then of all.
    before: Ints
    flags: Ints
    case_id: pa.Array
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of(cls, entries: Entries) -> "_Part":
        key, weight, flags, ids = entries
        return cls(key, np.concatenate([[0], np.cumsum(weight, dtype=np.int64)]), flags, ids)

    @property
    def entries(self) -> Entries:
        return Entries(self.key, np.diff(self.before), self.flags, self.case_id)


class Totals:
    def __init__(self) -> None:
        self._parts: list[_Part] = []

    def add(self, entries: Entries) -> None:
        if not len(entries.key):
            return
        waiting, size = [entries := entries.summed()], len(entries.key)
        while self._parts and len(self._parts[-1].key) < _GROWTH * size:
            waiting.insert(0, self._parts.pop().entries)
            size += len(waiting[0].key)
        if len(waiting) > 1:
            # The old parts are let go before the sort, which needs as much room again.
            entries, waiting = Entries.joined(waiting), []
            entries = entries.summed()
        if len(entries.key):
            self._parts.append(_Part.of(entries))

    def count(self, series: Ints, start: ArrayLike = FIRST_DAY, end: ArrayLike = LAST_DAY) -> Floats:
        """The cases of each series from `start` up to, but not, `end`."""
        keys = np.stack(np.broadcast_arrays(series + np.asarray(start), series + np.asarray(end)), axis=-1)
        found = np.zeros(keys.shape, np.int64)
        for part in self._parts:
            found += part.before[part.key.searchsorted(keys)]
        return np.asarray((found[..., 1] - found[..., 0]) / ONE_CASE)

    def cases(self, series: ArrayLike, start: int, end: int) -> dict[str, CaseEntry]:
        """Those in any of the series between these days, by id."""
        numbers, net = np.atleast_1d(series), dict[tuple[str, int, int, int], int]()
        for part in self._parts:
            key, before, flags, ids = part.key, part.before, part.flags, part.case_id
            first = key.searchsorted(numbers + start)
            owner, rows = ranges(first, key.searchsorted(numbers + end) - first)
            if len(rows):
                columns = (owner, key[rows] - numbers[owner], flags[rows])
                found = zip(ids.take(rows).to_pylist(), *(each.tolist() for each in columns), strict=True)
                for entry, more in zip(found, (before[rows + 1] - before[rows]).tolist(), strict=True):
                    net[entry] = net.get(entry, 0) + more
        # The earliest comes last, and so stands for a case that is in several of the series.
        named = sorted((entry for entry, weight in net.items() if entry[0] and weight > 0), key=lambda each: -each[2])
        return {each[0]: CaseEntry(each[2], net[each] / ONE_CASE, each[3]) for each in named}

    def save(self, folder: Path) -> list[str]:
        """Returns the names that `load` needs. Parts that are no longer used are removed."""
        names = [part.name for part in self._parts]
        for part in self._parts:
            if not (folder / part.name).exists():
                rows = pa.table({"key": part.key, "flags": part.flags, "case_id": part.case_id})
                packs.write(folder / part.name, {}, {"rows": rows, "before": pa.table({"before": part.before})})
        for path in folder.glob("[!.]*"):
            if path.name not in names:
                path.unlink(missing_ok=True)
        return names

    @classmethod
    def load(cls, folder: Path, names: Sequence[str]) -> "Totals | None":
        """None if a part is missing or spoilt."""
        totals = cls()
        for name in names:
            if not (pack := packs.read(folder / name, "rows", "before", mapped=True)):
                return None
            key, flags, ids, before = (column.chunk(0) for table in pack.tables.values() for column in table.columns)
            totals._parts.append(_Part(np.asarray(key), np.asarray(before), np.asarray(flags), ids, name))
        return totals
