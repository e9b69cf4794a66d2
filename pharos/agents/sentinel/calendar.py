"""The weeks that a run looks at, and which days of them the source covers."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pharos.records.source import Period

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
WEEK = timedelta(weeks=1)
OUTSIDE = -1


class Calendar:
    """Whole weeks from Monday, numbered from 0, up to the one that holds the cut-off."""

    def __init__(self, coverage: Sequence[Period], since: date, cutoff: date) -> None:
        since = min(max(since, coverage[0].start), cutoff)
        self.start = since - timedelta(days=since.weekday())
        self.cutoff = cutoff
        self.size = self.week_of(cutoff) + 1
        self.covered_days = np.zeros(self.size * 7, np.bool_)
        for period in coverage:
            first, last = ((day - self.start).days for day in (period.start, min(period.end, cutoff)))
            self.covered_days[max(first, 0) : max(last + 1, 0)] = True
        self.covered = self.covered_days.reshape(-1, 7).mean(axis=1)

    def week_of(self, day: date) -> int:
        return (day - self.start) // WEEK

    def monday(self, week: int) -> date:
        return self.start + WEEK * week

    def last_day(self, week: int) -> date:
        return min(self.monday(week) + timedelta(days=6), self.cutoff)

    def days(self, dates: pa.Array) -> Ints:
        """Each date's day from the start, or `OUTSIDE` where it is missing or not covered."""
        epoch = (self.start - date(1970, 1, 1)).days
        days = np.asarray(dates.cast(pa.int32()).fill_null(epoch - 1), np.int64) - epoch
        inside = (days >= 0) & (days < len(self.covered_days))
        inside[inside] = self.covered_days[days[inside]]
        return np.where(inside, days, OUTSIDE)

    def weeks(self, mondays: pa.Array) -> Ints:
        """The number of each of these weeks, which the calendar must hold."""
        return (np.asarray(mondays.cast(pa.int32()), np.int64) - (self.start - date(1970, 1, 1)).days) // 7
