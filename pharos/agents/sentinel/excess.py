"""The two tests: more untold cases in a window than a series' history predicts, or than like patients have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pharos.agents.sentinel.calendar import UNDATED, Calendar, Ints, Mask
from pharos.agents.sentinel.series import PRIOR_CASES, Series, running
from pharos.agents.sentinel.tails import tail, widened
from pharos.records.figures import Basis
from pharos.settings.detection import DetectionSettings
from pharos.statistics.arrays import Floats
from pharos.statistics.ebgm import Prior, first_weight

# All of these are guesses, which the replays in docs/methods.md bear out.
# A tenth of all pairs have a level of their own, and the rest lie loosely about their peers'.
_PAIRS = Prior(0.2, 0.02, 2, 2, 0.1)
# However ordinary its history, a pair may have a level of its own.
_MIN_STANDING = 0.01
# A chance lull in a small product's other reports must not shrink what is expected.
_LULL_CASES = 3
_MIN_HISTORY_DAYS = 28
# A reaction's deaths are a second look at its cases, and a death gathers many terms.
_FATAL_PORTION = 1 / 4
# Paged cases are set aside for this long, so that more like them page again. Then they are what is known.
_PAGED_DAYS = 182
_QUARTER_DAYS = 98
_SERIES_STEP = -4 * UNDATED


class Window(NamedTuple):
    """The days in which a series stands out most: from `start` up to, but not, `end`."""

    start: int
    end: int
    observed: float
    expected: float
    p_value: float
    # The p-value as a multiple of its threshold. At most 1 is beyond chance.
    p_ratio: float
    basis: Basis

    @property
    def beyond_chance(self) -> bool:
        return self.p_ratio <= 1

    @property
    def merit(self) -> tuple[bool, float, float]:
        """Of the windows beyond chance, a wider one is better if most of what it adds is excess too."""
        return self.beyond_chance, self.beyond_chance * (self.observed - 2 * self.expected), -self.p_ratio

    def holds(self, days: Ints) -> Mask:
        return (days >= self.start) & (days < self.end)


class _Looks(NamedTuple):
    """Windows at which to look, with the days on which their histories begin."""

    series: Ints
    since: Ints
    start: Ints
    end: Ints
    # The p-value that it must reach.
    allowed: Floats


@dataclass(frozen=True)
class Exposure:
    """All the cases of one product that its series are drawn from."""

    # In order, with the number in each band before each place.
    day: Ints
    bands: Floats
    calendar: Calendar
    watched_from: int
    launched: int

    def between(self, start: Ints, end: Ints) -> Floats:
        """Looks by bands."""
        return np.asarray(self.bands[np.searchsorted(self.day, end)] - self.bands[np.searchsorted(self.day, start)])


@dataclass(frozen=True)
class ExcessTest:
    exposure: Exposure
    settings: DetectionSettings
    # The p-value that a quarter-long window must reach, in a series that is not grave.
    threshold: float
    # The same for the first page of a grave series against its peers.
    peer_threshold: float

    def __call__(self, series: Series) -> dict[int, Window]:
        """The best window of each series, by its number, that has one within the opening margin."""
        ends = np.unique((series.series * _SERIES_STEP + series.day + 1)[series.fresh & series.evidence])
        number = (ends - UNDATED) // _SERIES_STEP
        ends -= number * _SERIES_STEP
        sums = _Sums(series)
        found = self._near(sums, *self._against_history(series, sums, number, ends), "history")
        if series.peers:
            found += self._near(sums, *self._against_peers(series, sums, number, ends), "peers")
        # Worst first, so that each series is left with its best.
        return dict(sorted(found, key=lambda each: each[1].merit))

    def allowed(self, grave: Mask | bool, portion: Floats | float = 1) -> Floats:
        share = self.threshold * portion * np.where(grave, self.settings.grave_weight, 1)
        return np.asarray(np.minimum(share, self.settings.max_p))

    def _near(
        self, sums: "_Sums", looks: _Looks, expected: Floats, p_value: Floats, basis: Basis
    ) -> list[tuple[int, Window]]:
        ratio, observed = p_value / looks.allowed, sums.evidence(looks.series, looks.start, looks.end)
        columns = (looks.series, looks.start, looks.end, observed, expected, p_value, ratio)
        rows = zip(*(column[ratio <= self.settings.opening_margin].tolist() for column in columns), strict=True)
        return [(number, Window._make((*window, basis))) for number, *window in rows]

    def _against_history(
        self, series: Series, sums: "_Sums", number: Ints, ends: Ints
    ) -> tuple[_Looks, Floats, Floats]:
        exposure, settings = self.exposure, self.settings
        lengths = np.tile(7 * np.array(settings.window_weeks), len(ends))
        number, end = (np.repeat(each, len(settings.window_weeks)) for each in (number, ends))
        start = np.maximum(end - lengths, exposure.watched_from)
        since = np.maximum(start - 7 * settings.history_weeks, exposure.launched)
        # A short window gets more independent looks in a quarter, so each has less of the allowance.
        portion = np.minimum(lengths / _QUARTER_DAYS, 1) * np.where(series.fatal[number], _FATAL_PORTION, 1)
        looks = _Looks(number, since, start, end, self.allowed(series.grave[number], portion))
        looks = _where(looks, sums.evidence(number, start, end) >= settings.min_cases)
        looks = _where(looks, exposure.calendar.covered(looks.since, looks.start) >= _MIN_HISTORY_DAYS)
        number, since, start, end, _ = looks
        observed, history = sums.evidence(number, start, end), sums.history(looks)

        before, now = exposure.between(since, start), exposure.between(start, end)
        rest_before = np.maximum(before.sum(axis=1) - sums.entries(number, since, start), 1)
        rest = now.sum(axis=1) - sums.entries(number, start, end)
        days = np.maximum(exposure.calendar.covered(start, end), 1) / exposure.calendar.covered(since, start)
        # The window's exposure as a multiple of the history's: as time would have it, within what the volume allows.
        pace = np.clip(days, rest / rest_before, (rest + _LULL_CASES) / rest_before)
        level = history + (_PAIRS.alpha1 if series.peers else PRIOR_CASES)
        own = level * pace
        if not (peers := series.peers):
            return looks, own, tail(observed, own, level, settings.standing_overdispersion)

        share_now = (peers.share[number] * now).sum(axis=1) / now.sum(axis=1) * peers.wave(number, start, end)
        by_peers = (peers.share[number] * (before + now / now.sum(axis=1, keepdims=True))).sum(axis=1)
        by_peers *= peers.lull(number, since, start)
        # What a change of patients, or of coding, would bring by itself.
        shift = share_now * (before.sum(axis=1) + 1) / by_peers
        own *= np.maximum(shift / peers.wave(number, since, start), 1) ** 0.5
        # A rare reaction's share among peers is itself uncertain, which widens the prior.
        shape = widened(_PAIRS.alpha2, 1 / peers.known[number])
        ordinary = (shape + history) / (shape + by_peers) * share_now * now.sum(axis=1)
        standing = np.maximum(first_weight(np.round(history), by_peers, _PAIRS), _MIN_STANDING)
        p_own = tail(observed, own, level, settings.standing_overdispersion)
        p_ordinary = tail(observed, ordinary, shape + history, settings.overdispersion)
        return looks, standing * own + (1 - standing) * ordinary, standing * p_own + (1 - standing) * p_ordinary

    def _against_peers(self, series: Series, sums: "_Sums", number: Ints, ends: Ints) -> tuple[_Looks, Floats, Floats]:
        """All the grave cases since the baseline, or since the last page that is now history."""
        exposure, settings, peers = self.exposure, self.settings, series.peers
        assert peers
        start = np.maximum(
            sums.last_paged(number, ends - _PAGED_DAYS) + 1, max(exposure.watched_from, exposure.launched)
        )
        allowed = np.where(
            sums.last_paged(number, ends) > UNDATED, self.allowed(True), min(self.peer_threshold, settings.max_p)
        )
        looks = _Looks(number, np.full_like(start, exposure.launched), start, ends, allowed)
        # Deaths gather every term, so those of a mild one say nothing about it.
        tested = (series.grave & ~series.fatal)[number]
        looks = _where(looks, tested & (sums.evidence(number, start, ends) >= settings.min_cases))
        before, now = exposure.between(looks.since, looks.start).sum(axis=1), exposure.between(looks.start, looks.end)
        # Until the window outweighs the history, the history is the better guide.
        longer = now.sum(axis=1) > before
        looks, before, now = _where(looks, longer), before[longer], now[longer]
        number, _, start, end, _ = looks
        observed, history = sums.evidence(number, start, end), sums.history(looks)
        expected = (peers.share[number] * now).sum(axis=1) * peers.wave(number, start, end)
        # Given the product's other cases, the count is negative binomial, as the exact binomial test has it.
        share, others = (
            np.minimum(expected / now.sum(axis=1), 0.99),
            now.sum(axis=1) - sums.entries(number, start, end) + 1,
        )
        p_value = tail(
            observed,
            others * share / (1 - share),
            widened(others, 1 / peers.known[number]),
            settings.standing_overdispersion,
        )
        known = history >= settings.min_cases
        own = known * history * now.sum(axis=1) / np.maximum(before, 1)
        p_own = known * tail(observed, own + ~known, history + PRIOR_CASES, settings.standing_overdispersion)
        return looks, np.maximum(expected, own), np.maximum(p_value, p_own)


class _Sums:
    """Sums over each series' entries between two days."""

    def __init__(self, series: Series) -> None:
        self._keys = series.series * _SERIES_STEP + series.day
        self._evidence = running(series.weight * series.evidence)
        self._unpaged, self._paged = (running(series.weight * kept) for kept in (~series.paged, series.paged))
        self._last_paged = np.maximum.accumulate(
            np.append(2 * UNDATED, np.where(series.paged, self._keys, 2 * UNDATED))
        )

    def evidence(self, series: Ints, start: Ints, end: Ints) -> Floats:
        return self._sum(self._evidence, series, start, end) + 1e-9

    def entries(self, series: Ints, start: Ints, end: Ints) -> Ints:
        return self._place(series, end) - self._place(series, start)

    def history(self, looks: _Looks) -> Floats:
        settled = np.clip(looks.end - _PAGED_DAYS, looks.since, looks.start)
        paged = self._sum(self._paged, looks.series, looks.since, settled)
        return self._sum(self._unpaged, looks.series, looks.since, looks.start) + paged

    def last_paged(self, series: Ints, before: Ints) -> Ints:
        return np.maximum(self._last_paged[self._place(series, before)] - series * _SERIES_STEP, UNDATED)

    def _place(self, series: Ints, day: Ints) -> Ints:
        return np.searchsorted(self._keys, series * _SERIES_STEP + day)

    def _sum(self, sums: Floats, series: Ints, start: Ints, end: Ints) -> Floats:
        return sums[self._place(series, end)] - sums[self._place(series, start)]


def _where(looks: _Looks, kept: Mask) -> _Looks:
    return _Looks._make(column[kept] for column in looks)
