"""The gamma-Poisson shrinker's posterior (DuMouchel 1999): EBGM, EB05 and EB95 under a given prior."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, expit, gammainc, gammaincinv, gammaln, logit

from pharos.statistics.arrays import Floats, distinct, floats

_LEVELS = np.array([[0.05], [0.95]])
# The grid on which limits are interpolated, in ln E, and the relative error past which they are solved instead.
_STEP = 1 / 256
_TOLERANCE = 1e-9


class Prior(NamedTuple):
    """p Gamma(alpha1, rate beta1) + (1 - p) Gamma(alpha2, rate beta2)."""

    alpha1: float
    beta1: float
    alpha2: float
    beta2: float
    p: float


def shrink(cases: ArrayLike, expected: ArrayLike, prior: Prior) -> dict[str, Floats]:
    """`ebgm`, `eb05` and `eb95` for each pair."""
    n, e = floats(cases, expected)
    counts, place = distinct(n)
    weight = first_weight(n, e, prior)
    first = digamma(prior.alpha1 + counts)[place] - np.log(prior.beta1 + e)
    second = digamma(prior.alpha2 + counts)[place] - np.log(prior.beta2 + e)
    low, high = np.exp(_log_limits(n, e, prior))
    return {"ebgm": np.exp(second + weight * (first - second)), "eb05": low, "eb95": high}


def first_weight(n: Floats, e: Floats, prior: Prior) -> Floats:
    """The posterior probability of the first component."""
    counts, place = distinct(n)

    def log_marginal(alpha: float, beta: float) -> Floats:
        """Less the terms that both components share."""
        constant = gammaln(alpha + counts) - gammaln(alpha) + alpha * np.log(beta)
        return np.asarray(constant[place] - (alpha + n) * np.log(beta + e))

    odds = logit(prior.p) + log_marginal(prior.alpha1, prior.beta1) - log_marginal(prior.alpha2, prior.beta2)
    return np.asarray(expit(odds))


def _log_limits(n: Floats, e: Floats, prior: Prior) -> Floats:
    """Millions of pairs share a few counts, and for one count the limits are smooth in ln E.

    So a count with more pairs than grid points is solved on the grid. The rest are solved one by one.
    """
    limits = np.full((2, len(n)), np.nan)
    counts, place = distinct(n)
    for crowded in np.flatnonzero(np.bincount(place) > 1000):
        rows = np.flatnonzero((place == crowded) & (e > 0))
        position = np.log(e[rows]) / _STEP
        if len(rows) and len(rows) > np.ptp(position):
            limits[:, rows] = _interpolated(counts[crowded], position, prior)
    rest = np.flatnonzero(np.isnan(limits).any(axis=0))
    limits[:, rest] = _solved(n[rest], e[rest], prior)
    return limits


def _interpolated(count: float, position: Floats, prior: Prior) -> Floats:
    """By the cubic through the four nearest grid points. NaN where the fourth differences show it to be too rough."""
    below = np.floor(position)
    nodes = np.arange(below.min() - 2, below.max() + 4)
    cell, t = (below - below.min()).astype(np.intp), position - below
    limits = np.empty((2, len(position)))
    on_grid = _solved(np.full(len(nodes), count), np.exp(nodes * _STEP), prior)
    for limit, y in zip(limits, on_grid, strict=True):
        before, start, end, after = y[1:-4], y[2:-3], y[3:-2], y[4:-1]
        fourth = np.abs(np.diff(y, 4))
        rough = np.maximum(fourth[:-1], fourth[1:]) * 3 / 128 > _TOLERANCE
        square = (before + end) / 2 - start
        cube = (after - before) / 6 + (start - end) / 2
        linear = end - start - square - cube
        limit[:] = np.where(rough, np.nan, start)[cell] + t * (linear[cell] + t * (square[cell] + t * cube[cell]))
    return limits


def _solved(n: Floats, e: Floats, prior: Prior) -> Floats:
    """Newton's method on the logarithm, kept between the two components' own quantiles by bisection."""
    counts, place = distinct(n)
    alphas, betas = np.array([[prior.alpha1], [prior.alpha2]]), np.array([[prior.beta1], [prior.beta2]])
    weight = first_weight(n, e, prior)
    weights, shapes, log_rates = np.stack([weight, 1 - weight]), alphas + n, np.log(betas + e)
    log_gammas = gammaln(alphas + counts)[:, place]
    limits = np.empty((2, len(n)))
    for limit, level in zip(limits, _LEVELS, strict=True):
        # With a tiny shape and no case, a quantile underflows.
        own = np.log(np.maximum(gammaincinv(alphas + counts, level), 1e-300))[:, place] - log_rates
        limit[:] = (weights * own).sum(axis=0)
        rows, low, high = np.arange(len(n)), own.min(axis=0), own.max(axis=0)
        for step in range(100):
            x, shape, share = limit[rows], shapes[:, rows], weights[:, rows]
            log_scaled = x + log_rates[:, rows]
            scaled = np.exp(log_scaled)
            excess = (share * gammainc(shape, scaled)).sum(axis=0) - level
            slope = (share * np.exp(shape * log_scaled - scaled - log_gammas[:, rows])).sum(axis=0)
            low, high = np.where(excess < 0, x, low), np.where(excess < 0, high, x)
            with np.errstate(all="ignore"):
                newton = x - excess / slope
            trusted = (newton >= low) & (newton <= high) & (step < 30)
            limit[rows] = np.where(trusted, newton, (low + high) / 2)
            # Newton's error after a step is about the square of that step.
            unsettled = np.abs(limit[rows] - x) > np.where(trusted, 1e-8, 1e-13)
            rows, low, high = rows[unsettled], low[unsettled], high[unsettled]
            if not len(rows):
                break
    return limits
