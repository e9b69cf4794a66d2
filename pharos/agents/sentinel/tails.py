"""The chance of a count at least as high as the one observed."""

import numpy as np
from scipy.special import betainc, betaln

from pharos.statistics.arrays import Floats


def widened(shape: Floats | float, variation: Floats | float) -> Floats:
    """The shape of a gamma distribution, once multiplied by noise with this squared coefficient of variation."""
    return np.asarray(1 / (1 / shape + variation * (1 + 1 / shape)))


def tail(observed: Floats, mean: Floats, evidence: Floats, overdispersion: float) -> Floats:
    """P(X >= observed), where X is negative binomial: its mean rests on `evidence` cases, and itself wanders."""
    found, high = np.ones(len(observed)), observed > 1.5 * mean
    shape = widened(evidence[high], overdispersion)
    found[high] = betainc(observed[high], shape, mean[high] / (mean[high] + shape))
    return found


def beta_binomial_tail(observed: int, among: int, share: float, likeness: float) -> float:
    """As `scipy.stats.betabinom`, whose import takes half a second."""
    k, a, b = np.arange(observed, among + 1), likeness * share, likeness * (1 - share)
    ways = -betaln(k + 1, among - k + 1) - np.log(among + 1)
    return float(np.exp(ways + betaln(k + a, among - k + b) - betaln(a, b)).sum())
