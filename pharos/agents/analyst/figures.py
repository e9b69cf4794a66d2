"""The series that a signal keeps for its charts, for all of a product's signals at once."""

import math
from collections.abc import Sequence

import numpy as np

from pharos.agents.analyst.pair import Pair
from pharos.agents.sentinel.portfolio import ProductCases
from pharos.records.figures import Stage, Subgroup, Week
from pharos.statistics.disproportion import measures

_WEEKS = 53
_STAGES = 8
_SUBGROUPS = {
    "children": ("age_group", "child"),
    "adults": ("age_group", "adult"),
    "the elderly": ("age_group", "elderly"),
    "females": ("sex", "F"),
    "males": ("sex", "M"),
}
_ONSETS = 200


class Figures:
    def __init__(self, product: ProductCases, pairs: Sequence[Pair], rated: bool) -> None:
        """Without `rated`, there is no background: a week is expected to hold the product's own usual share."""
        background = product.background
        self._calendar, self.rated = background.calendar, rated
        self._place = {pair: n for n, pair in enumerate(p for p in pairs if p.number is not None)}
        numbers = np.array([pair.number for pair in self._place], np.int64)
        cases = product.counts[numbers]
        self._weekly, self._volume = (
            product.weekly(product.by_reaction[numbers]),
            product.per_week(np.arange(len(product))),
        )
        self._share = (
            (background.cases[numbers] - cases) / (background.total_cases - len(product))
            if rated
            else cases / max(len(product), 1)
        )
        shown = np.flatnonzero(self._calendar.covered > 0)[-_WEEKS:]
        self._weeks, self._mondays = shown, [self._calendar.monday(week) for week in shown.tolist()]

        masks = {name: product.having(*test) for name, test in _SUBGROUPS.items()}
        self._exposed = {name: int(mask.sum()) for name, mask in masks.items()}
        self._subgroups = product.by_reaction[numbers] @ np.column_stack(list(masks.values())).astype(np.int64)

        ends = np.arange(self._calendar.size, 0, -13)[:_STAGES][::-1].tolist()
        self._last_days = [self._calendar.last_day(end - 1) for end in ends]
        counts = [
            np.asarray(total)[..., None] - np.stack([weekly[..., end:].sum(axis=-1) for end in ends], axis=-1)
            for total, weekly in (
                (cases, self._weekly),
                (len(product), self._volume),
                (background.cases[numbers], background.weekly[numbers]),
                (background.total_cases, background.weekly_cases),
            )
        ]
        self._course_cases = counts[0]
        found = measures(*(each.ravel() for each in np.broadcast_arrays(*counts)))
        self._course = np.stack([found[name] for name in ("prr", "prr_low", "prr_high")], -1).reshape(
            len(numbers), len(ends), 3
        )

    def weekly(self, pair: Pair) -> list[Week]:
        if (n := self._place.get(pair)) is None:
            return []
        expected = (self._volume[self._weeks] * self._share[n]).round(4).tolist()
        return list(map(Week, self._mondays, self._weekly[n, self._weeks].tolist(), expected))

    def subgroups(self, pair: Pair) -> list[Subgroup]:
        if (n := self._place.get(pair)) is None:
            return []
        return [
            Subgroup(name=name, cases=cases, drug_cases=size, expected=size * self._share[n] if self.rated else None)
            for (name, size), cases in zip(self._exposed.items(), self._subgroups[n].tolist(), strict=True)
            if size
        ]

    def course(self, pair: Pair) -> list[Stage]:
        if (n := self._place.get(pair)) is None or not self.rated:
            return []
        stages = zip(self._last_days, self._course_cases[n].tolist(), self._course[n].tolist(), strict=True)
        return [
            Stage(until=day, cases=cases, prr=prr, prr_low=low, prr_high=high)
            for day, cases, (prr, low, high) in stages
            if math.isfinite(high)
        ]


def onset_sample(days: list[int]) -> list[int]:
    ordered = sorted(days)
    if len(ordered) <= _ONSETS:
        return ordered
    return [ordered[(len(ordered) - 1) * n // (_ONSETS - 1)] for n in range(_ONSETS)]
