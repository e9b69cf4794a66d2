"""SENTINEL: tests each series that has a new case, and hands on those that stand out as candidates."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pharos.agents.sentinel.excess import ExcessTests, Windows
from pharos.agents.sentinel.series import series_of
from pharos.agents.sentinel.subjects import Subjects
from pharos.agents.sentinel.totals import Flag, Population, series_number
from pharos.common.arrays import Ints, Mask
from pharos.statistics.arrays import Floats

# Each takes about 2 KB while it is tested.
_WEEKS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Candidate:
    """One series with the windows in which it is beyond chance, or nearly so, and the cases that are its evidence."""

    product: int
    subject: int
    population: Population
    grave: bool
    # The subjects whose cases it holds.
    holds: Ints
    windows: Windows
    min_cases: int
    # By case, in the order of their days. A patient's second record weighs nothing.
    ids: np.ndarray
    day: Ints
    weight: Floats
    from_narrative: Mask

    @property
    def series(self) -> Ints:
        return series_number(self.product, self.holds, self.population)

    @cached_property
    def observed(self) -> Floats:
        """By window."""
        return self.evidence(self.windows.start, self.windows.end)

    @cached_property
    def p_values(self) -> Floats:
        return np.where(self.observed >= self.min_cases, self.windows.p_values(self.observed), 1)

    @cached_property
    def strength(self) -> float:
        """The least p-value, as a multiple of the one that it must reach."""
        return float((self.p_values / self.windows.allowed).min(initial=np.inf))

    @property
    def passes(self) -> bool:
        return self.strength <= 1

    @cached_property
    def best(self) -> int:
        """Of the windows beyond chance, a wider one is better if most of what it adds is excess too."""
        ratios = self.p_values / self.windows.allowed
        gain = np.where(ratios <= 1, self.observed - 2 * self.windows.expected, -np.inf)
        return int(np.lexsort((ratios, -gain))[0])

    @cached_property
    def in_window(self) -> Mask:
        return np.asarray((self.day >= self.windows.start[self.best]) & (self.day < self.windows.end[self.best]))

    @cached_property
    def cases(self) -> frozenset[str]:
        """Those of its best window."""
        return frozenset(self.ids[self.in_window].tolist())

    def evidence(self, start: Ints, end: Ints) -> Floats:
        sums = np.concatenate([[0], np.cumsum(self.weight)])
        return np.asarray(sums[self.day.searchsorted(end)] - sums[self.day.searchsorted(start)])

    def has(self, ids: Collection[str]) -> Mask:
        return np.array([each in ids for each in self.ids.tolist()], np.bool_)

    def without(self, removed: Mask) -> "Candidate":
        if not removed.any():
            return self
        return replace(
            self, **{name: getattr(self, name)[~removed] for name in ("ids", "day", "weight", "from_narrative")}
        )

    def within(self, windows: Mask) -> "Candidate":
        return self if windows.all() else replace(self, windows=self.windows[windows])


def scan(
    tests: ExcessTests, subjects: Subjects, grave: Mask, arrived: Ints, last_day: int, *, history: bool = False
) -> Iterator[Candidate]:
    """`arrived` is as for `series_of`. With `history`, the cases that a baseline took in are evidence too."""
    if not arrived.size:
        return
    series, numbers, ends = series_of(arrived, last_day, tests.totals, subjects, grave)
    parts = (slice(at, at + _WEEKS_AT_ONCE) for at in range(0, len(numbers), _WEEKS_AT_ONCE))
    found = Windows.joined([tests.windows(series, numbers[part], ends[part]) for part in parts])
    for number in np.unique(found.series).tolist():
        product, population = int(series.product[number]), Population(series.population[number])
        windows, holds = found[found.series == number], series.holds(number)
        cases = tests.totals.cases(series_number(product, holds, population), windows.start.min(), windows.end.max())
        kept = sorted((case.day, id, case) for id, case in cases.items() if history or not case.flags & Flag.HISTORY)
        yield Candidate(
            product=product,
            subject=int(series.subject[number]),
            population=population,
            grave=bool(series.grave[number]),
            holds=holds,
            windows=windows,
            min_cases=tests.settings.min_cases,
            ids=np.array([id for _, id, _ in kept], object),
            day=np.array([day for day, *_ in kept], np.int64),
            weight=np.array([case.weight for *_, case in kept]),
            from_narrative=np.array([case.flags & Flag.NARRATIVE for *_, case in kept], np.bool_),
        )
