"""Reporting rates: post-marketing cases against the exposure that the team has entered.

A rate counts cases and exposure on the same days: those for which there are both exposure and data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from pharos.common.wording import figure, number
from pharos.documents.tabulation import CaseKind, Reported, Seriousness, within
from pharos.documents.wording import day
from pharos.records.source import DAY, Period
from pharos.settings.products import Exposure

# From this much exposure, rates are given per 100,000, since those per 1,000 would be too small to read.
_LARGE = 100_000


@dataclass(frozen=True)
class Exposed:
    periods: list[Period]
    amount: float
    unit: str
    per: int
    # Part of a period was taken, in proportion to its days.
    prorated: bool

    @property
    def days(self) -> str:
        return "; ".join(f"{day(period.start)} to {day(period.end)}" for period in self.periods)

    @property
    def scale(self) -> str:
        return f"per {self.per:,} {self.unit}"

    def rate(self, cases: int) -> str:
        rate = cases * self.per / self.amount
        return figure(rate) if 0 < rate < 0.01 else number(rate)

    def count(self, received: Sequence[date | None]) -> int:
        return int(within(np.array(received, "datetime64[D]"), self.periods).sum())


@dataclass(frozen=True)
class Rates:
    name: str
    exposed: Exposed
    cases: int
    serious: int
    # The cases of each preferred term that has any.
    terms: dict[str, int]


def exposed(
    exposures: Sequence[Exposure], coverage: Sequence[Period], start: date = date.min, end: date = date.max
) -> Exposed | None:
    """The exposure on the days from `start` to `end` that the source also covers. None if there are no such days."""
    periods: list[Period] = []
    amount, prorated = 0.0, False
    for exposure in exposures:
        for covered in coverage:
            first, last = max(start, exposure.start, covered.start), min(end, exposure.end, covered.end)
            if first > last:
                continue
            share = (last - first + DAY) / (exposure.end - exposure.start + DAY)
            amount, prorated = amount + share * exposure.amount, prorated or share < 1
            if periods and periods[-1].end + DAY == first:
                first = periods.pop().start
            periods.append(Period(start=first, end=last))
    if not periods:
        return None
    per = _LARGE if sum(exposure.amount for exposure in exposures) >= _LARGE else 1000
    return Exposed(periods, amount, exposures[0].unit, per, prorated)


def rates(reported: Reported, exposures: Sequence[Exposure], coverage: Sequence[Period], period: Period) -> list[Rates]:
    """The rates for each period of exposure up to the lock point, then for the interval, then cumulatively."""
    spans = [("Period", each.start, min(each.end, period.end)) for each in exposures]
    spans += [("Interval", period.start, period.end), ("Cumulative", date.min, period.end)]
    found = [(name, exposed(exposures, coverage, start, end)) for name, start, end in spans]
    return [_rates(name, reported, used) for name, used in found if used]


def _rates(name: str, reported: Reported, used: Exposed) -> Rates:
    counted: NDArray[np.bool_] = within(reported.days, used.periods) & (reported.kinds != CaseKind.TRIAL)
    serious = counted & (reported.seriousness == Seriousness.SERIOUS)
    cases = np.bincount(reported.events.terms[counted[reported.events.rows]], minlength=len(reported.terms))
    terms = {term: count for term, count in zip(reported.terms, cases.tolist(), strict=True) if count}
    return Rates(name, used, int(counted.sum()), int(serious.sum()), terms)
