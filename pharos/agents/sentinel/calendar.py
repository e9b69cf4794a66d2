"""Days as numbers, and which of them a source covers."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from pharos.common.arrays import Ints, unique
from pharos.records.source import Period

UNDATED = -(1 << 20)
"""Earlier than any window or history."""
QUARTER_DAYS = 91
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def day_date(number: int) -> date:
    return _EPOCH + timedelta(days=number)


def day_numbers(dates: pa.Array | pa.ChunkedArray) -> Ints:
    return np.asarray(dates.cast(pa.int32()).fill_null(UNDATED), np.int64)


def mondays(days: ArrayLike) -> Ints:
    return np.asarray(days - (np.asarray(days) + _EPOCH.weekday()) % 7, np.int64)


class Calendar:
    def __init__(self, coverage: Sequence[Period], cutoff: date) -> None:
        self.cutoff = day_number(cutoff)
        spans = [(day_number(p.start), min(day_number(p.end), self.cutoff) + 1) for p in coverage if p.start <= cutoff]
        self._starts, self._ends = np.array(spans, np.int64).reshape(-1, 2).T

    def covered(self, start: ArrayLike, end: ArrayLike) -> Ints:
        """How many days from `start` up to, but not, `end` the source covers."""
        first = np.maximum(np.asarray(start)[..., None], self._starts)
        return np.asarray(np.maximum(np.minimum(np.asarray(end)[..., None], self._ends) - first, 0).sum(axis=-1))

    def last_weeks(self, most: int) -> Ints:
        """The Mondays of the latest weeks in which the source covers a day."""
        weeks = [np.arange(start, end, 7) for start, end in zip(mondays(self._starts), self._ends, strict=True)]
        return unique(np.concatenate([self._starts[:0], *weeks]))[-most:]
