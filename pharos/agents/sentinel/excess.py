"""SENTINEL's tests: more cases in a window than a series' history, other products or other lots lead one to expect.

They use the totals alone. docs/methods.md gives the formulas, with a worked example.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from pharos.agents.sentinel import constants
from pharos.agents.sentinel.calendar import QUARTER_DAYS, Calendar
from pharos.agents.sentinel.series import Series
from pharos.agents.sentinel.subjects import ANY_REACTION, FIRST_LOT
from pharos.agents.sentinel.totals import (
    BANDS,
    DRAWN_FROM,
    FIRST_DAY,
    LAST_DAY,
    WHOLE_SOURCE,
    Population,
    Totals,
    series_number,
)
from pharos.common.arrays import Ints, Mask
from pharos.records.figures import Basis
from pharos.settings.detection import DetectionSettings
from pharos.statistics.arrays import Floats
from pharos.statistics.ebgm import first_weight

BASES: tuple[Basis, ...] = ("history", "peers", "lots")
PRIOR_CASES = 1 / 2
"""Jeffreys' prior for a rate: a count of none still allows some."""


def widened(shape: ArrayLike, variation: ArrayLike) -> Floats:
    """The shape of a gamma distribution, once multiplied by noise with this squared coefficient of variation."""
    spread = 1 / np.asarray(shape)
    return np.asarray(1 / (spread + np.asarray(variation) * (1 + spread)))


def tail(observed: ArrayLike, mean: ArrayLike, shape: ArrayLike) -> Floats:
    """P(X >= observed), where X is negative binomial."""
    mean = np.asarray(mean)
    return np.asarray(betainc(np.maximum(observed, 1e-9), shape, mean / (mean + np.asarray(shape))))


@dataclass(frozen=True)
class Windows:
    """Days from `start` up to, but not, `end` of some series, with what is expected in each.

    The count is negative binomial: about the series' own earlier level with probability `own`, and else about others'.
    """

    series: Ints
    start: Ints
    end: Ints
    observed: Floats
    # The p-value that it must reach.
    allowed: Floats
    # A place in `BASES`.
    basis: Ints
    own: Floats
    own_mean: Floats
    own_shape: Floats
    others_mean: Floats
    others_shape: Floats

    def __getitem__(self, kept: Any) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[kept] for each in fields(self)})

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    @property
    def expected(self) -> Floats:
        return self.own * self.own_mean + (1 - self.own) * self.others_mean

    @property
    def usual(self) -> Floats:
        """What is expected of a pair that is like its peers or, without peers, like its history."""
        return np.where(self.others_mean > 0, np.minimum(self.others_mean, self.expected), self.expected)

    def p_values(self, observed: Floats) -> Floats:
        own = tail(observed, self.own_mean, self.own_shape)
        others = tail(observed, self.others_mean, self.others_shape)
        return self.own * own + (1 - self.own) * others


@dataclass(frozen=True)
class ExcessTests:
    totals: Totals
    calendar: Calendar
    settings: DetectionSettings
    # False for a source that was collected around its own products.
    has_background: bool
    # By product: the first day that can be in a window, and the first that can be in a history.
    watched_from: Ints
    launched: Ints

    def windows(self, series: Series, number: Ints, end: Ints) -> Windows:
        """Those that end on these days of these series, and come within the opening margin."""
        settings, lengths = self.settings, 7 * np.array(self.settings.window_weeks)
        earliest = np.maximum(self.watched_from, self.launched)[series.product]
        threshold, has_peers = self._thresholds(series), self._has_peers(series)

        each, length = np.repeat(np.arange(len(end)), len(lengths)), np.tile(lengths, len(end))
        # A short window is looked at more often, so each look has less of the allowance.
        allowed = threshold[number[each]] * np.minimum(length / QUARTER_DAYS, 1) / len(lengths)
        start = np.maximum(end[each] - length, earliest[number[each]])
        recent = self._with_enough(series, number[each], start, end[each], allowed)
        is_lot = series.subject[recent.series] >= FIRST_LOT
        found = [self._against_history(series, recent[~is_lot], has_peers), *self._against_lots(series, recent[is_lot])]

        # Deaths gather every term, so those with a given term are not compared with other products'.
        compared = (
            has_peers & series.grave & ((series.population != Population.FATAL) | (series.subject == ANY_REACTION))
        )
        number, end = number[compared[number]], end[compared[number]]
        start = np.maximum(end - reach(settings), earliest[number])
        found.append(self._against_peers(series, self._with_enough(series, number, start, end, threshold[number])))

        windows = Windows.joined(found)
        windows = windows[windows.observed > windows.expected]
        return windows[windows.p_values(windows.observed) <= settings.opening_margin * windows.allowed]

    def _thresholds(self, series: Series) -> Floats:
        """Each product has an equal share of `alpha`. Its reactions grow about as the square root of its cases."""
        products, settings = np.arange(len(self.watched_from)), self.settings
        reactions = 2 * np.sqrt(self._volume(products, Population.SERIOUS) + 1)
        share = settings.alpha / max(len(products) - 1, constants.LEAST_PRODUCTS) / reactions[series.product]
        # The cases of deaths and of lots are tested under their reactions too.
        second_look = (series.population == Population.FATAL) | (series.subject >= FIRST_LOT)
        share /= np.where(second_look, constants.STRICTER, 1)
        return np.asarray(share / np.where(series.grave, 1, settings.grave_weight))

    def _has_peers(self, series: Series) -> Mask:
        among = DRAWN_FROM[series.population]
        others = self._volume(WHOLE_SOURCE, among) - self._volume(series.product, among)
        compared = (series.population != Population.REPORTS) & (series.subject < FIRST_LOT)
        return np.asarray(compared & (others >= constants.LEAST_PEERS) & self.has_background)

    def _with_enough(self, series: Series, number: Ints, start: Ints, end: Ints, allowed: Floats) -> Windows:
        observed, none = series.count(self.totals, number, start, end), np.zeros(len(number))
        allowed, unset = np.minimum(allowed, self.settings.max_p), (none, none, none + 1, none, none + 1)
        windows = Windows(number, start, end, observed, allowed, np.zeros_like(number), *unset)
        return windows[observed >= self.settings.min_cases]

    def _against_history(self, series: Series, windows: Windows, has_peers: Mask) -> Windows:
        first = windows.start - 7 * self.settings.history_weeks
        since = np.maximum(first, self.launched[series.product[windows.series]])
        # Without peers, a launch has nothing else to be compared with than the days in which it had no case.
        days = self.calendar.covered(np.where(has_peers[windows.series], since, first), windows.start)
        long_enough = days >= constants.LEAST_HISTORY_DAYS
        windows, since, days = windows[long_enough], since[long_enough], days[long_enough]
        number, start, end = windows.series, windows.start, windows.end
        history = series.count(self.totals, number, since, start)
        before, now = self._patients(series, number, since, start), self._patients(series, number, start, end)
        by_time = np.maximum(self.calendar.covered(start, end), 1) / days
        others = now.sum(axis=1) - windows.observed
        growth = pace(by_time, before.sum(axis=1) - history, others)
        # Without peers, nothing else keeps the prior's half a case from being a large share of a tiny history.
        by_volume = np.where(has_peers[number], np.inf, others / constants.LEAST_HISTORY_CASES)
        # A wave of other reports does not raise what is expected of a designated event that the product has not had.
        by_volume = np.where(series.designated[number], np.minimum(by_volume, 1), by_volume)
        unseen = np.minimum(growth, np.maximum(by_time, by_volume))
        prior = np.where(has_peers[number], constants.PAIRS.alpha1, PRIOR_CASES)
        level = history + prior
        shape = widened(level, self.settings.standing_overdispersion)
        windows = replace(
            windows, own=np.ones(len(number)), own_mean=history * growth + prior * unseen, own_shape=shape
        )
        kept = has_peers[number]
        compared = self._with_peers(series, windows[kept], since[kept], history[kept], before[kept], now[kept])
        return Windows.joined([windows[~kept], compared])

    def _with_peers(
        self, series: Series, windows: Windows, since: Ints, history: Floats, before: Floats, now: Floats
    ) -> Windows:
        """A short history says little, so the pair is more likely an ordinary one that is like its peers."""
        share, known, mix = self._peers(series, windows, now)
        # A history without the reaction says less if others surely had little of it too, as before a term existed.
        seen, usual = self._among_peers(series, windows.series, share, since, windows.start - QUARTER_DAYS + 1)
        predicted = (share * (before + mix)).sum(axis=1) * np.minimum((np.sqrt(seen) + 1) ** 2 / usual, 1)
        shape = widened(constants.PAIRS.alpha2, 1 / known)
        expected = (share * mix).sum(axis=1) * np.maximum(now.sum(axis=1), windows.observed)
        return replace(
            windows,
            own=first_weight(np.round(history), predicted, constants.PAIRS),
            others_mean=expected * self._surge(series, windows, share) * (shape + history) / (shape + predicted),
            others_shape=widened(shape + history, self.settings.overdispersion),
        )

    def _against_peers(self, series: Series, windows: Windows) -> Windows:
        """A new product's harm is there from its first reports, and never rises above its own history."""
        launched = self.launched[series.product[windows.series]]
        before = self._patients(series, windows.series, launched, windows.start).sum(axis=1)
        now = self._patients(series, windows.series, windows.start, windows.end)
        # Once most of its cases came before the window, its history is the better guide.
        young = now.sum(axis=1) > before
        windows, launched, before, now = windows[young], launched[young], before[young], now[young]
        share, known, mix = self._peers(series, windows, now)
        usual, variation = (
            (share * mix).sum(axis=1) * self._surge(series, windows, share),
            self.settings.standing_overdispersion,
        )
        history = series.count(self.totals, windows.series, launched, windows.start)
        return replace(
            _given_the_rest(windows, usual, now.sum(axis=1), widened(known, variation)),
            basis=np.full_like(windows.basis, BASES.index("peers")),
            own=(history >= self.settings.min_cases) / 2,
            own_mean=history * now.sum(axis=1) / np.maximum(before, 1),
            own_shape=widened(history + PRIOR_CASES, variation),
        )

    def _against_lots(self, series: Series, windows: Windows) -> Iterator[Windows]:
        """A lot's doses are unknown. It stands out if its reports are graver than others', or outnumber the usual."""
        if not len(windows.series):
            return
        windows = replace(windows, basis=np.full_like(windows.basis, BASES.index("lots")))
        product, lot, population = (
            each[windows.series] for each in (series.product, series.subject, series.population)
        )
        start, end, bands = windows.start, windows.end, np.arange(BANDS)
        reports = self.totals.count(
            series_number(product[:, None], lot[:, None], Population.REPORTS, bands), start[:, None], end[:, None]
        )
        grave, everyone = (self._by_age(product, each) for each in (population, Population.REPORTS))
        mix = _mix(reports)
        share, known = _shares(grave - mix * windows.observed[:, None], everyone - reports, mix)
        yield _given_the_rest(
            windows, (share * mix).sum(axis=1), reports.sum(axis=1), widened(known, constants.LOT_OVERDISPERSION)
        )

        since = np.maximum(start - 7 * self.settings.history_weeks, self.launched[product])
        before, days = self._volume(product, population, since, start), self.calendar.covered(since, start)
        others = self._volume(product, population, start, end) - windows.observed
        usual = np.maximum(before * (end - start) / np.maximum(days, 1), others)
        shape = widened(before + PRIOR_CASES, constants.LOT_OVERDISPERSION)
        yield replace(windows, others_mean=usual, others_shape=shape)[before >= self.settings.min_cases]

    def _peers(self, series: Series, windows: Windows, now: Floats) -> tuple[Floats, Floats, Floats]:
        """The series' share of other products' cases by age, the cases that it rests on, and the window's ages."""
        number, place = np.unique(windows.series, return_inverse=True)
        cases = series.by_age(self.totals, number, WHOLE_SOURCE) - series.by_age(self.totals, number)
        among = DRAWN_FROM[series.population[number]]
        others = self._by_age(WHOLE_SOURCE, among) - self._by_age(series.product[number], among)
        mix = _mix(now)
        return *_shares(cases[place], others[place], mix), mix

    def _surge(self, series: Series, windows: Windows, share: Floats) -> Floats:
        """By how much it has surely risen in other products in the window's quarters, as when coding changes."""
        seen, usual = self._among_peers(series, windows.series, share, windows.start, windows.end)
        return np.asarray(np.maximum((seen - np.sqrt(seen)) / usual, 1))

    def _among_peers(
        self, series: Series, number: Ints, share: Floats, start: Ints, end: Ints
    ) -> tuple[Floats, Floats]:
        """Other products' cases of each series in the quarters of these days, and how many its shares predict."""
        start, end = start // QUARTER_DAYS * QUARTER_DAYS, -(-end // QUARTER_DAYS) * QUARTER_DAYS
        anywhere, own = (series.count(self.totals, number, start, end, product) for product in (WHOLE_SOURCE, None))
        among = DRAWN_FROM[series.population[number]]
        everyone, patients = (self._by_age(each, among, start, end) for each in (WHOLE_SOURCE, series.product[number]))
        return (anywhere - own).clip(0), np.maximum((share * (everyone - patients).clip(0)).sum(axis=1), 1e-9)

    def _patients(self, series: Series, number: Ints, start: Ints, end: Ints) -> Floats:
        """By age, the product's cases that the series are drawn from. Deaths are drawn from the serious ones."""
        return self._by_age(series.product[number], DRAWN_FROM[series.population[number]], start, end)

    def _by_age(
        self, product: ArrayLike, population: ArrayLike, start: ArrayLike = FIRST_DAY, end: ArrayLike = LAST_DAY
    ) -> Floats:
        product, population, start, end = (np.asarray(each)[..., None] for each in (product, population, start, end))
        return self.totals.count(series_number(product, ANY_REACTION, population, np.arange(BANDS)), start, end)

    def _volume(
        self, product: ArrayLike, population: ArrayLike, start: ArrayLike = FIRST_DAY, end: ArrayLike = LAST_DAY
    ) -> Floats:
        return self.totals.count(series_number(product, ANY_REACTION, population), start, end)


def reach(settings: DetectionSettings) -> int:
    """How many days back a test can look."""
    return 7 * (max(settings.window_weeks) + settings.history_weeks)


def pace(by_time: ArrayLike, others_before: ArrayLike, others_now: ArrayLike) -> Floats:
    """A window as a multiple of its history: by their days, within what the product's other cases allow.

    So growth and batches cancel out, and yet a chance lull in a small product does not shrink what is expected.
    """
    before, now = np.maximum(others_before, 1), np.maximum(others_now, 0)
    return np.asarray(np.clip(by_time, now / before, (now + constants.LULL_CASES) / before))


def _mix(cases: Floats) -> Floats:
    """Each age band's share. Follow-ups can add to a series in days that have no case of their own."""
    return np.asarray((cases + 1e-6) / (cases + 1e-6).sum(axis=1, keepdims=True))


def _shares(cases: Floats, among: Floats, mix: Floats) -> tuple[Floats, Floats]:
    """The series' share in each age band, and an effective number of cases behind its average over the bands.

    `cases` are the series' and `among` are all cases, by band. `mix` weighs the bands. Each band's share is shrunk
    towards the overall share, so that a small band does not give zero.
    """
    cases, among, prior = cases.clip(0), among.clip(0), constants.BAND_PRIOR_CASES
    overall = (cases.sum(axis=1, keepdims=True) + 1 / 2) / (among.sum(axis=1, keepdims=True) + 1)
    # Half a case more, spread over those who are like these patients.
    alike = 1 / (mix / (among + prior)).sum(axis=1, keepdims=True)
    share = np.minimum((cases + prior * overall) / (among + prior) + 1 / 2 / (alike + 1), 1)
    return share, (share * mix).sum(axis=1) ** 2 / (share / (among + prior) * mix**2).sum(axis=1)


def _given_the_rest(windows: Windows, share: Floats, among: Floats, known: Floats) -> Windows:
    """Given how many of the cases are not in the series, its count is negative binomial, as in the exact test."""
    rest, share = np.maximum(among - windows.observed, 0) + 1, np.minimum(share, 0.99)
    return replace(windows, others_mean=rest * share / (1 - share), others_shape=widened(rest, 1 / known))
