"""The Weibull distribution of times to onset."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from pharos.statistics.arrays import interval

# The distribution has no room for zero.
SAME_DAY = 0.5
# Guesses: with less, the intervals mean little.
FEWEST_TIMES, FEWEST_DISTINCT = 10, 3


class Weibull(NamedTuple):
    """With 95% limits. The scale is in days."""

    shape: float
    shape_low: float
    shape_high: float
    scale: float
    scale_low: float
    scale_high: float

    def share_by(self, day: float) -> float:
        # Capped where the share is 1 anyway, since a steep curve would overflow.
        return -math.expm1(-math.exp(min(self.shape * math.log(day / self.scale), 5))) if day > 0 else 0


def fit_weibull(days: Sequence[int]) -> Weibull | None:
    """By maximum likelihood, with Wald limits on the logarithms. None for too few times."""
    if len(days) < FEWEST_TIMES or len(set(days)) < FEWEST_DISTINCT:
        return None
    logs, size = np.log(np.maximum(days, SAME_DAY)), len(days)
    shape = brentq(lambda k: softmax(k * logs) @ logs - logs.mean() - 1 / k, 1e-3, 1e9)
    log_scale = (logsumexp(shape * logs) - math.log(size)) / shape
    z = shape * (logs - log_scale)
    mixed = -shape * z @ np.exp(z)
    information = [[size + z**2 @ np.exp(z), mixed], [mixed, size * shape**2]]
    estimates = np.array([shape, math.exp(log_scale)])
    low, high = interval(estimates, np.diag(np.linalg.inv(information)))
    return Weibull(*np.column_stack([estimates, low, high]).ravel().tolist())
