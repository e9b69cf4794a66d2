"""The test for a rise: more cases in a window than the pair's history and the background, together, predict."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from pharos.agents.sentinel.calendar import Calendar, Ints, Mask
from pharos.settings.detection import DetectionSettings
from pharos.statistics.arrays import Floats
from pharos.statistics.ebgm import Prior, first_weight

# Jeffreys' prior for a Poisson rate: a history with no case still allows some.
_PRIOR_CASES = 0.5
# The share of serious cases is shrunk to the product's, with this weight. The floor is for grave reactions to
# products whose other reports are mild.
_SERIOUS_PRIOR_CASES = 10
_MIN_SERIOUS_SHARE = 0.5
# A chance lull in a small product's other reports must not shrink what is expected.
_LULL_CASES = 3
# A history must be about as long as its window. The shortfall lets one quarter be the history of the next.
_MIN_HISTORY_WEEKS = 4
_SHORTFALL_WEEKS = 2
_QUARTER_WEEKS = 14
# However ordinary its history, a pair may have a level of its own.
_MIN_STANDING = 0.01
_WAVE_CASES = 5
# Every product has some reactions of its own, and at a launch they all outrun the background.
_LAUNCH_HURDLE = 0.01
_FREQUENT = 10
_ENOUGH_PAIRS = 30


@dataclass(frozen=True)
class Series:
    """Weekly counts for some pairs of one product: pairs by weeks."""

    cases: Ints
    serious: Ints
    # The product's cases without the reaction, which measure its volume.
    rest: Ints
    # The reaction's cases without the product.
    elsewhere: Ints
    # By week alone: all cases without the product.
    all_elsewhere: Ints
    serious_share: float
    # By pair alone: it is a grave condition or a designated event.
    grave: Mask


class Look(NamedTuple):
    """The window in which a pair stands out most. It holds the weeks from `start` up to, but not, `end`."""

    start: int
    end: int
    cases: int
    expected: float
    p_value: float
    # The p-value as a multiple of its threshold. At most 1 is a rise.
    doubt: float
    launch: bool

    def overlaps(self, other: "Look") -> bool:
        return self.start < other.end and other.start < self.end

    def holds(self, weeks: Ints) -> Mask:
        return (weeks >= self.start) & (weeks < self.end)


class Windows:
    """The same grid of whole weeks, however often PHAROS runs."""

    def __init__(self, calendar: Calendar, first_end: int, settings: DetectionSettings, first_start: int = 0) -> None:
        self.calendar = calendar
        lengths = np.array(settings.window_weeks)
        ends, length = (a.ravel() for a in np.meshgrid(np.arange(max(first_end, 1), calendar.size + 1), lengths))
        starts = np.maximum(ends - length, 0)
        since = np.maximum(starts - settings.history_weeks, 0)
        covered = _running(calendar.covered)
        usable = covered[starts] - covered[since] >= np.maximum(length - _SHORTFALL_WEEKS, _MIN_HISTORY_WEEKS)
        usable &= (calendar.covered[ends - 1] > 0) & (starts >= first_start)
        self.start, self.end, self.since = starts[usable], ends[usable], since[usable]
        # A window is looked at as it fills, but against what is expected once its last week is whole.
        self.filled = np.ones(calendar.size)
        self.filled[-1] = 7 / (calendar.cutoff.weekday() + 1)


class Overdispersion(NamedTuple):
    """How much a pair's share wanders from one quarter to the next: a squared coefficient of variation."""

    ordinary: float
    standing: float


class _Sums(NamedTuple):
    """For each look, a count over the window's history and over the window."""

    before: Floats
    now: Floats


@dataclass(frozen=True)
class RiseTest:
    windows: Windows
    settings: DetectionSettings
    # The p-value that a quarter-long window must reach, for a pair that is not grave.
    threshold: float
    overdispersion: Overdispersion
    # How the source's pairs are spread about their background. None where it has none.
    prior: Prior | None

    def __call__(self, series: Series, *, serious: bool = False) -> dict[int, Look]:
        """The best look at each pair, by its row, that has one within the opening margin.

        With `serious`, it is the serious cases that must have risen.
        """
        w, tested = self.windows, _running(series.serious if serious else series.cases)
        observed = tested[:, w.end] - tested[:, w.start]
        pair, window = np.nonzero(observed >= self.settings.min_cases)
        observed, since, start, end = observed[pair, window], w.since[window], w.start[window], w.end[window]

        def summed(weekly: Ints | Floats) -> _Sums:
            sums = np.broadcast_to(_running(weekly), tested.shape)
            return _Sums(sums[pair, start] - sums[pair, since], sums[pair, end] - sums[pair, start])

        cases, rest, time = summed(series.cases), summed(series.rest * w.filled), summed(w.calendar.covered * w.filled)
        elsewhere, all_elsewhere = summed(series.elsewhere), summed(series.all_elsewhere)
        thinning = np.ones(len(pair))
        if serious:
            usual = max(series.serious_share, _MIN_SERIOUS_SHARE) * _SERIOUS_PRIOR_CASES
            thinning = (summed(series.serious).before + usual) / (cases.before + _SERIOUS_PRIOR_CASES)

        # The window's exposure as a multiple of the history's: as time would have it, within what the volume allows.
        rest_before = np.maximum(rest.before, 1)
        pace = np.clip(time.now / time.before, rest.now / rest_before, (rest.now + _LULL_CASES) / rest_before)
        evidence = cases.before + _PRIOR_CASES
        expected = evidence * pace
        p_value = _tail(observed, expected * thinning, evidence, self.overdispersion.standing)

        known = elsewhere.before + elsewhere.now + _PRIOR_CASES
        share = known / (all_elsewhere.before + all_elsewhere.now + 1)
        # A wave in all drugs, such as a new term brings, is no rise in this one.
        wave = np.maximum((elsewhere.now + _WAVE_CASES) / (share * all_elsewhere.now + _WAVE_CASES), 1)
        if prior := self.prior:
            by_background = share * (cases.before + rest_before)
            standing = np.maximum(first_weight(cases.before, by_background, prior), _MIN_STANDING)
            # A rare reaction's background is itself uncertain, which widens the prior.
            shape = _widened(prior.alpha2, 1 / known)
            ordinary = (shape + cases.before) / (shape * prior.beta2 / prior.alpha2 + by_background)
            ordinary *= by_background * pace * wave
            p_ordinary = _tail(observed, ordinary * thinning, shape + cases.before, self.overdispersion.ordinary)
            p_value = standing * p_value + (1 - standing) * p_ordinary
            expected = standing * expected + (1 - standing) * ordinary

        # A launch has no history to go by, so the background stands in for it.
        launch = (cases.before == 0) & (rest_before < self.settings.launch_cases) & (end - start <= _QUARTER_WEEKS)
        launch &= (time.before >= _QUARTER_WEEKS - 2) & (rest.now > 2 * rest_before * time.now / time.before)
        by_share = share * wave * (cases.now + rest.now)
        p_launch = _tail(observed * launch, by_share * thinning, known, self.overdispersion.standing) / _LAUNCH_HURDLE
        launch &= p_launch < p_value
        p_value, expected = np.where(launch, p_launch * _LAUNCH_HURDLE, p_value), np.where(launch, by_share, expected)

        # A short window gets more independent looks in a quarter, so each has less of the allowance.
        allowed = self.threshold * np.minimum((end - start) / _QUARTER_WEEKS, 1)
        allowed *= np.where(series.grave[pair], self.settings.grave_weight, 1)
        doubt = np.where(launch, p_launch, p_value) / np.minimum(allowed, self.settings.max_p)
        near = np.flatnonzero(doubt <= self.settings.opening_margin)
        # Worst first, so that each pair is left with its best.
        near = near[np.argsort(-doubt[near], kind="stable")]
        columns = (start, end, cases.now.astype(np.int64), expected, p_value, doubt, launch)
        looks = map(Look, *(column[near].tolist() for column in columns))
        return dict(zip(pair[near].tolist(), looks, strict=True))


def threshold(portfolio: Iterable[Series], settings: DetectionSettings) -> float:
    """The quarter's alpha, shared among all pairs and window lengths. Grave pairs get more."""
    shares = sum(np.where(series.grave, settings.grave_weight, 1).sum() for series in portfolio)
    return float(min(settings.alpha / max(shares * len(settings.window_weeks), 1), settings.max_p))


def estimate_overdispersion(portfolio: Iterable[Series], settings: DetectionSettings) -> Overdispersion:
    """From how the shares of frequent pairs moved between the last quarter and the time before.

    Medians keep real rises out of it.
    """
    found = [np.empty((3, 0))]
    for series in portfolio:
        (before, now), (rest_before, rest), (elsewhere, _) = (
            (weekly[:, :-_QUARTER_WEEKS].sum(axis=1), weekly[:, -_QUARTER_WEEKS:].sum(axis=1))
            for weekly in (series.cases, series.rest, series.elsewhere)
        )
        expected = before * rest / np.maximum(rest_before, 1)
        standing = before * series.all_elsewhere[:-_QUARTER_WEEKS].sum() >= 2 * elsewhere * (before + rest_before)
        used = np.minimum(expected, before) >= _FREQUENT
        move = np.log((now[used] + _PRIOR_CASES) / expected[used])
        found.append(np.stack([move, 1 / expected[used] + 1 / before[used], standing[used]]))
    moves, noise, standing = np.hstack(found)

    def beyond_poisson(among: Mask, floor: float) -> float:
        if among.sum() < _ENOUGH_PAIRS:
            return floor
        spread = 1.4826 * np.median(np.abs(moves[among] - np.median(moves[among])))
        return max(floor, float(np.expm1(spread**2 - np.median(noise[among]))))

    return Overdispersion(
        beyond_poisson(standing == 0, settings.min_overdispersion),
        beyond_poisson(standing == 1, settings.min_standing_overdispersion),
    )


def _widened(shape: Floats | float, variation: Floats | float) -> Floats:
    """The shape of a gamma distribution, once multiplied by noise with this squared coefficient of variation."""
    return np.asarray(1 / (1 / shape + variation * (1 + 1 / shape)))


def _tail(observed: Floats, mean: Floats, evidence: Floats, overdispersion: float) -> Floats:
    """P(X >= observed), where X is negative binomial: its mean rests on `evidence` cases, and itself wanders."""
    tail, high = np.ones(len(observed)), observed > 1.5 * mean
    shape = _widened(evidence[high], overdispersion)
    tail[high] = betainc(observed[high], shape, mean[high] / (mean[high] + shape))
    return tail


def _running(weekly: Ints | Floats) -> Floats:
    """Sums of the weeks before each week, and of them all."""
    sums = np.zeros((*weekly.shape[:-1], weekly.shape[-1] + 1))
    np.cumsum(weekly, axis=-1, out=sums[..., 1:])
    return sums
