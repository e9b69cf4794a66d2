"""How strong a disproportion is."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pharos.records.figures import Tier
from pharos.settings.statistics import TierSettings
from pharos.statistics.arrays import floats


def tiers(prr: ArrayLike, cases: ArrayLike, settings: TierSettings) -> NDArray[np.object_]:
    """Each pair's `Tier`. A pair without a PRR has `Tier.NONE`."""
    return np.array(list(Tier), object)[tier_ranks(prr, cases, settings)]


def tier_ranks(prr: ArrayLike, cases: ArrayLike, settings: TierSettings) -> NDArray[np.int8]:
    """As `tiers`, but each tier's `rank`."""
    ratio, count = floats(prr, cases)
    rules = {
        Tier.CRITICAL: (ratio >= settings.critical_prr) & (count >= settings.critical_cases),
        Tier.HIGH: (ratio >= settings.high_prr) & (count >= settings.high_cases),
        Tier.MONITORING: ratio > settings.monitoring_prr,
    }
    return np.select(list(rules.values()), [np.int8(tier.rank) for tier in rules], np.int8(Tier.NONE.rank))
