"""The days that an extract covers. The thresholds are guesses."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from pharos.records.source import DAY, LONG_WEEKEND, QUIET_SPELL, Period

Days = NDArray[np.datetime64]

# Spontaneous reporting began in the 1960s. Spreadsheets write a missing date as 1900, and programs as 1970-01-01.
_EARLIEST = np.datetime64("1960-01-01")
_EPOCH = np.datetime64("1970-01-01")
_ENOUGH_TO_JUDGE = 10
_YEAR = 366
# Among reports that arrive at random, one gap in a million is this many times the median gap.
_UNLIKELY_WAIT = 20
_UNLIKELY = 0.001
_DAYS_OF_A_HISTORY = 5
_MANY = 100


def is_ahead(days: Days, today: date) -> NDArray[np.bool_]:
    # Somewhere it is already tomorrow.
    return days > np.datetime64(today + DAY)


def span(received: Days, today: date, *, follows: bool = False) -> list[Period]:
    """From the first receipt to the last, less dates that are impossible or stray.

    `follows` says that the source covers some days already, so that a few reports are a night's and not a history.
    """
    days = np.sort(received[(received >= _EARLIEST) & (received != _EPOCH) & ~is_ahead(received, today)])
    if not len(days):
        return []
    runs = _runs(days, _YEAR)
    if len(days) >= _ENOUGH_TO_JUDGE:
        runs = [run for run in runs if len(run) > max(1, len(days) // 1000)] or runs
    runs = _runs(_without_stragglers(np.concatenate(runs), follows), _YEAR)
    return [Period(start=run[0].item(), end=run[-1].item()) for run in runs]


def _runs(days: Days, longest_wait: int) -> list[Days]:
    return np.split(days, np.flatnonzero(np.diff(days).astype(int) > longest_wait) + 1)


def _without_stragglers(days: Days, follows: bool) -> Days:
    """Drops a few early dates that lie far before the rest, since the days between them are not covered."""
    if len(days) < 2:
        return days
    longest_wait = max(7, _UNLIKELY_WAIT * int(np.quantile(np.diff(days).astype(int), 0.5, method="lower")))
    if follows and len(days) < _ENOUGH_TO_JUDGE:
        longest_wait = min(longest_wait, QUIET_SPELL.days)
    runs = _runs(days, longest_wait)
    solid = (run for run in runs if len(run) >= _ENOUGH_TO_JUDGE or len(np.unique(run)) >= _DAYS_OF_A_HISTORY)
    return days[np.searchsorted(days, next(solid, runs[-1])[0]) :]


def filled(stated: Period, received: Days, today: date) -> list[Period]:
    """The period in an extract's name, shortened if its reports clearly begin later or end sooner."""
    days = received[(received >= np.datetime64(stated.start)) & (received <= np.datetime64(stated.end))]
    ahead = is_ahead(days, today)
    # When most of a large extract is still to come, it is the clock that is wrong.
    if ahead.sum() <= max(_MANY, len(days) / 2):
        days = days[~ahead]
        if stated.end > today:
            if not len(days):
                return []
            stated = Period(start=stated.start, end=days.max().item())
    if not len(days):
        return [stated]

    def silent(since: date, until: date) -> bool:
        """Whether so long a time without reports is unlikely, if the extract held the whole period."""
        share = (until - since) / (stated.end - stated.start + DAY)
        return until - since > LONG_WEEKEND and (1 - share) ** len(days) < _UNLIKELY

    first, last = days.min().item(), days.max().item()
    start = first if silent(stated.start, first) else stated.start
    return [Period(start=start, end=last if silent(last, stated.end) else stated.end)]


def ending_by(periods: Sequence[Period], last: date) -> list[Period]:
    return [Period(start=period.start, end=min(period.end, last)) for period in periods if period.start <= last]
