"""Fitting the shrinker's two-gamma prior by maximum likelihood."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, expit, gammaln, logit

from pharos.statistics.arrays import Floats, distinct
from pharos.statistics.ebgm import Prior

MIN_PAIRS = 100
MAX_SHAPE = 100
"""A narrower component would be all but a point, and would give its pairs intervals of no width."""

_STEP = 1 / 32
_BLOCK = 4_000_000
_STARTS = (Prior(0.2, 0.1, 2, 4, 1 / 3), Prior(0.5, 0.05, 1, 1, 0.05), Prior(2, 0.3, 20, 20, 0.02))
# The search is over each component's log shape and log mean, and the logit of p.
_LOWER = np.array([np.log(1e-3), np.log(1e-4)] * 2 + [logit(1e-7)])
_UPPER = np.array([np.log(MAX_SHAPE), np.log(1e6)] * 2 + [-logit(1e-7)])


class FitFailed(Exception):
    """The data give no prior. The message says why."""


class Cells(NamedTuple):
    """Drug-reaction cells: `weight` of them have `n` cases where `e` were expected."""

    n: Floats
    e: Floats
    weight: Floats


def squash(n: Floats, e: Floats, weight: Floats | None = None, step: float = _STEP) -> Cells:
    """Merge cells with one count and nearly one expectation. The result does not depend on their order."""
    if not len(n):
        return Cells(n, e, np.zeros(0))
    counts, place = distinct(n)
    bins = _bins(e, step)
    width = np.ptp(bins) + 1
    weights = np.bincount(place * width + bins - bins.min(), weight).astype(np.float64)
    keys = np.flatnonzero(weights)
    return Cells(counts[keys // width], np.exp((keys % width + bins.min()) * step), weights[keys])


def with_empty_cells(observed: Cells, drug_shares: Floats, reaction_cases: Floats) -> Cells:
    """Add the cells of the whole table in which nothing was reported.

    The margins have a row for each drug or reaction and a column for each stratum, so that a cell's expected count is
    the product of two rows. Equal rows are multiplied once.
    """
    drugs, drug_weights = np.unique(drug_shares, axis=0, return_counts=True)
    reactions, reaction_weights = np.unique(reaction_cases, axis=0, return_counts=True)
    parts = [Cells(observed.n * 0, observed.e, -observed.weight)]
    for rows in np.array_split(np.arange(len(drugs)), len(drugs) * len(reactions) // _BLOCK + 1):
        e = (drugs[rows] @ reactions.T).ravel()
        weight, possible = np.outer(drug_weights[rows], reaction_weights).ravel(), e > 0
        if possible.any():
            bins = _bins(e[possible], _STEP)
            weights = np.bincount(bins - bins.min(), weight[possible]).astype(np.float64)
            parts.append(Cells(weights * 0, np.exp((np.arange(len(weights)) + bins.min()) * _STEP), weights))
    empty = squash(*_joined(*parts))
    return _joined(observed, Cells(*(column[empty.weight > 0] for column in empty)))


def negative_log_likelihood(prior: Prior, cells: Cells) -> float:
    """Without empty cells, each component is conditioned on at least one case."""
    return _Likelihood(cells)(_to_search(prior))[0]


def fit(cells: Cells) -> Prior:
    """The most likely prior, with the component of higher mean first. Raises `FitFailed` rather than guess."""
    pairs = int(cells.weight[cells.n > 0].sum())
    if pairs < MIN_PAIRS:
        raise FitFailed(f"fitting its prior needs {MIN_PAIRS} reported pairs, and there are {pairs}")
    rough = _Likelihood(squash(*cells, step=1 / 4))
    _, start = min((_descend(rough, _to_search(start), 1e-9) for start in _STARTS), key=lambda found: found[0])
    likelihood = _Likelihood(cells)
    _, point = _descend(likelihood, start, 1e-15)
    _check(point, likelihood(point)[1] / pairs)
    alpha1, mean1, alpha2, mean2 = map(float, np.exp(point[:4]))
    first, second, p = (alpha1, alpha1 / mean1), (alpha2, alpha2 / mean2), float(expit(point[4]))
    return Prior(*first, *second, p) if mean1 >= mean2 else Prior(*second, *first, 1 - p)


def _check(point: Floats, gradient: Floats) -> None:
    at_lower, at_upper = point < _LOWER + 1e-6, point > _UPPER - 1e-6
    if at_lower[[0, 2]].any() or at_upper[[1, 3]].any():
        raise FitFailed("the likelihood of its prior has no maximum on these counts")
    if not np.all(np.abs(gradient[~(at_lower | at_upper)]) < 1e-4):
        raise FitFailed("the fit of its prior did not converge")


def _descend(likelihood: "_Likelihood", start: Floats, tolerance: float) -> tuple[float, Floats]:
    # Most commands find their prior already kept, and need not wait for this import.
    from scipy.optimize import Bounds, minimize

    options = {"ftol": tolerance, "gtol": 1e-7, "maxiter": 500, "maxcor": 20}
    found = minimize(likelihood, start, jac=True, method="L-BFGS-B", bounds=Bounds(_LOWER, _UPPER), options=options)
    return float(found.fun), found.x


def _to_search(prior: Prior) -> Floats:
    means = prior.alpha1 / prior.beta1, prior.alpha2 / prior.beta2
    return np.array([*np.log([prior.alpha1, means[0], prior.alpha2, means[1]]), logit(prior.p)])


def _joined(*parts: Cells) -> Cells:
    return Cells(*map(np.concatenate, zip(*parts, strict=True)))


def _bins(e: Floats, step: float) -> NDArray[np.intp]:
    return np.asarray(np.rint(np.log(e) / step), np.intp)


class _Likelihood:
    """The negative log-likelihood at a point of the search, and its gradient."""

    def __init__(self, cells: Cells) -> None:
        self.n, self.e, self.weight = cells
        self.counts, self.place = distinct(cells.n)
        self.truncated = bool(cells.n.min() > 0)
        self.constant = cells.n * np.log(cells.e) - gammaln(cells.n + 1)

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        first, *first_slopes = self._component(*np.exp(point[0:2]))
        second, *second_slopes = self._component(*np.exp(point[2:4]))
        first, second = first - np.logaddexp(0, -point[4]), second - np.logaddexp(0, point[4])
        both = np.logaddexp(first, second)
        in_first = self.weight * np.exp(first - both)
        in_second = self.weight - in_first
        gradient = [
            *((in_first * slope).sum() for slope in first_slopes),
            *((in_second * slope).sum() for slope in second_slopes),
            in_first.sum() - self.weight.sum() * expit(point[4]),
        ]
        return -float((self.weight * (both + self.constant)).sum()), -np.array(gradient)

    def _component(self, alpha: float, mean: float) -> tuple[Floats, Floats, Floats]:
        """A negative binomial's log probability, and its slopes in the log shape and the log mean."""
        beta = alpha / mean
        log_growth, share = np.log1p(self.e / beta), self.e / (beta + self.e)
        by_count = gammaln(alpha + self.counts) - gammaln(alpha) - self.counts * np.log(beta)
        value = by_count[self.place] - (alpha + self.n) * log_growth
        by_alpha = alpha * ((digamma(alpha + self.counts) - digamma(alpha))[self.place] - log_growth)
        by_beta = (alpha + self.n) * share - self.n
        if self.truncated:
            reported = -np.expm1(-alpha * log_growth)
            odds_of_none = (1 - reported) / reported
            value -= np.log(reported)
            by_alpha -= odds_of_none * alpha * log_growth
            by_beta += odds_of_none * alpha * share
        return value, by_alpha + by_beta, -by_beta
