"""The series that a signal keeps for its charts and tables.

Every expected count here is at the reaction's share of all the source's cases, as `Measures.expected` is. Without a
ratio it is at the reaction's share of the product's own.
"""

import math
from datetime import date
from functools import cached_property

import numpy as np

from pharos.agents.analyst.pairs import Pair, ProductCases
from pharos.agents.sentinel.calendar import UNDATED, Calendar, Ints, day_date, mondays, quarter_numbers
from pharos.records.figures import Measures, Stage, Subgroup, Week
from pharos.statistics.disproportion import measures

WEEKS = 53
_STAGES = 8
_SUBGROUPS = {
    "age_group": {"child": "children", "adult": "adults", "elderly": "the elderly", None: "age unknown"},
    "sex": {"F": "females", "M": "males", None: "sex unknown"},
}


def share(found: Measures) -> float:
    return (found.cases if found.expected is None else found.expected) / max(found.drug_cases, 1)


class Figures:
    """For the signals of one product."""

    def __init__(self, product: ProductCases, calendar: Calendar, min_background: int) -> None:
        self._product, self._calendar, self._min_background = product, calendar, min_background
        portfolio, rows = product.portfolio, product.rows
        received, self._weeks = portfolio.received[rows], calendar.last_weeks(WEEKS)
        place = np.searchsorted(self._weeks, mondays(received), "right") - 1
        # One past the last for a case that is in no week shown.
        self._week = np.where((place >= 0) & (calendar.covered(received, received + 1) > 0), place, len(self._weeks))
        self._mondays = [day_date(day) for day in self._weeks.tolist()]
        self._volume = np.bincount(self._week, minlength=len(self._weeks) + 1)[:-1]
        values = {column: np.array(portfolio.values(column, rows), object) for column in _SUBGROUPS}
        self._names = [name for names in _SUBGROUPS.values() for name in names.values()]
        self._subgroups = np.array(
            [values[column] == v for column, names in _SUBGROUPS.items() for v in names], np.bool_
        ).reshape(len(self._names), -1)
        self._exposed = self._subgroups.sum(axis=1).tolist()

    def weekly(self, pair: Pair, found: Measures) -> list[Week]:
        cases = np.bincount(self._week[self._places(pair)], minlength=len(self._weeks))[: len(self._weeks)]
        return list(map(Week, self._mondays, cases.tolist(), (self._volume * share(found)).round(4).tolist()))

    def subgroups(self, pair: Pair, found: Measures) -> list[Subgroup]:
        counts, rated = self._subgroups[:, self._places(pair)].sum(axis=1).tolist(), found.expected is not None
        return [
            Subgroup(name=name, cases=cases, drug_cases=size, expected=size * share(found) if rated else None)
            for name, cases, size in zip(self._names, counts, self._exposed, strict=True)
            if size
        ]

    def course(self, pair: Pair) -> list[Stage]:
        """As `screen --until` gives it at the end of each quarter, and at the cut-off."""
        product = self._product
        if pair.number is None or not product.rated:
            return []
        shown, last_days, quarter, drug_cases, total = self._stages
        cases = np.bincount(quarter[self._places(pair)], minlength=len(product.background.quarters) + 1).cumsum()[shown]
        found = measures(
            cases, drug_cases, product.background.by_quarter[pair.number].sum(axis=1).cumsum()[shown], total
        )
        stages = zip(
            last_days, cases.tolist(), *(found[name].tolist() for name in ("prr", "prr_low", "prr_high")), strict=True
        )
        return [
            Stage(until=day, cases=cases, prr=prr, prr_low=low, prr_high=high)
            for day, cases, prr, low, high in stages
            if math.isfinite(high)
        ]

    @cached_property
    def _stages(self) -> tuple[Ints, list[date], Ints, Ints, Ints]:
        """The quarters shown and their last days; each case's quarter; the product's and all cases up to each."""
        background, received = self._product.background, self._product.portfolio.received[self._product.rows]
        quarters = background.quarters
        quarter = np.where(received == UNDATED, len(quarters), np.searchsorted(quarters, quarter_numbers(received)))
        drug_cases = np.bincount(quarter, minlength=len(quarters) + 1).cumsum()[:-1]
        total = background.in_stratum.sum(axis=(0, 2)).cumsum()
        rated = (quarters <= quarter_numbers(self._calendar.cutoff)) & (total - drug_cases >= self._min_background)
        shown = np.flatnonzero(rated)[-_STAGES:]
        ends = (3 * quarters[shown] + 3).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) - 1
        last_days = [day_date(day) for day in np.minimum(ends, self._calendar.cutoff).tolist()]
        return shown, last_days, quarter, drug_cases[shown], total[shown]

    def _places(self, pair: Pair) -> Ints:
        return np.searchsorted(self._product.rows, pair.rows)
