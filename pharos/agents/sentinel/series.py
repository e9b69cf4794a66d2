"""The series that a night's cases are in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pharos.agents.sentinel.calendar import QUARTER_DAYS
from pharos.agents.sentinel.subjects import ANY_REACTION, FIRST_LOT, Subjects
from pharos.agents.sentinel.totals import BANDS, WHOLE_SOURCE, Population, Totals, series_number
from pharos.common.arrays import Ints, Mask, ranges
from pharos.statistics.arrays import Floats


@dataclass(frozen=True)
class Series:
    """The arrays go by series. One holds the cases of its own subject, or else those of a group's rarer terms."""

    product: Ints
    subject: Ints
    population: Ints
    grave: Mask
    designated: Mask
    # The subjects whose cases each holds, laid end to end, and where those of each begin and end.
    held: Ints
    edges: Ints

    def holds(self, number: int) -> Ints:
        return self.held[self.edges[number] : self.edges[number + 1]]

    def count(self, totals: Totals, number: Ints, start: Ints, end: Ints, product: int | None = None) -> Floats:
        """A group's rare terms seldom share a case, so their sum will do."""
        owner, numbers = self._numbers(number, product)
        return np.asarray(np.bincount(owner, totals.count(numbers, start[owner], end[owner]), len(number)), np.float64)

    def by_age(self, totals: Totals, number: Ints, product: int | None = None) -> Floats:
        owner, numbers = self._numbers(number, product, np.arange(BANDS)[:, None])
        return np.array([np.bincount(owner, band, len(number)) for band in totals.count(numbers)], np.float64).T

    def _numbers(self, number: Ints, product: int | None, *band: ArrayLike) -> tuple[Ints, Ints]:
        owner, places = ranges(self.edges[number], self.edges[number + 1] - self.edges[number])
        number = number[owner]
        products = self.product[number] if product is None else product
        return owner, series_number(products, self.held[places], self.population[number], *band)


def series_of(
    arrived: Ints, last_day: int, totals: Totals, subjects: Subjects, grave: Mask
) -> tuple[Series, Ints, Ints]:
    """The series with a new case; and for each week that has one, its series and the day after it.

    `arrived` has the rows `product`, `subject`, `population` and `day`. Weeks are counted back from `last_day`.
    """
    arrived = arrived[:, _is_tested(arrived, last_day, totals)]
    end = last_day + 1 - (last_day - arrived[3]).clip(0) // 7 * 7
    numbers = series_number(*arrived[:3])
    _, weeks = np.unique(numbers + end, return_index=True)
    _, first, number = np.unique(numbers[weeks], return_index=True, return_inverse=True)
    (product, subject, population), end = arrived[:3, weeks[first]], end[weeks]

    groups = np.flatnonzero(
        (subject != ANY_REACTION) & (subject < subjects.first_term) & (population == Population.SERIOUS)
    )
    rarer = _rarer_terms(product[groups], subject[groups], last_day, totals, subjects)
    again = groups[list(rarer)]
    repeated = np.isin(number, again)
    number = np.concatenate([number, len(subject) + again.searchsorted(number[repeated])])
    held, sizes = np.concatenate([subject, *rarer.values()]), [*[1] * len(subject), *map(len, rarer.values())]
    product, subject, population = (np.concatenate([each, each[again]]) for each in (product, subject, population))
    is_grave = grave.take(subject, mode="clip") | (subject >= FIRST_LOT)
    # The totals hold no outcomes, so ANALYST checks this presumption in the cases.
    is_grave |= population == Population.PROFESSIONAL
    designated = np.isin(subject, subjects.designated)
    series = Series(product, subject, population, is_grave, designated, held, np.cumsum([0, *sizes]))
    return series, number, np.concatenate([end, end[repeated]])


def _is_tested(arrived: Ints, last_day: int, totals: Totals) -> Mask:
    """Professionals' reports are tested apart where most of the product's come from others."""
    product, subject, population, _ = arrived
    products, since = np.arange(product.max() + 1)[:, None], last_day + 1 - QUARTER_DAYS
    theirs, serious = totals.count(
        series_number(products, ANY_REACTION, [Population.PROFESSIONAL, Population.SERIOUS]), since
    ).T
    apart = (2 * theirs < serious)[product]
    is_reaction, is_lot = (subject != ANY_REACTION) & (subject < FIRST_LOT), subject >= FIRST_LOT
    return np.asarray(np.choose(population, [is_reaction, is_reaction | is_lot, True, is_reaction & apart]))


def _rarer_terms(products: Ints, groups: Ints, last_day: int, totals: Totals, subjects: Subjects) -> dict[int, Ints]:
    """By place, for the groups whose common terms could hide a rise among their rare ones.

    A term is rare if the source's share of it predicts under one case in the product's last quarter.
    """
    volumes = totals.count(series_number(products, ANY_REACTION, Population.SERIOUS), last_day + 1 - QUARTER_DAYS)
    everyone, found = totals.count(series_number(WHOLE_SOURCE, ANY_REACTION, Population.REPORTS)), dict[int, Ints]()
    for group in np.unique(groups).tolist():
        places, terms = np.flatnonzero(groups == group), subjects.members(group)
        cases = totals.count(series_number(WHOLE_SOURCE, terms, Population.REPORTS))
        rare = (cases * volumes[places, None] < everyone) & (cases > 0)
        hidden = (rare.sum(axis=1) > 1) & (2 * rare @ cases < cases.sum())
        found |= {int(place): terms[own] for place, own in zip(places[hidden], rare[hidden], strict=True)}
    return dict(sorted(found.items()))
