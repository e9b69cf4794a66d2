"""Which stored signals a run must weigh again. The others are renewed when they are read."""

from collections.abc import Sequence

import numpy as np

from pharos.agents.analyst.pairs import ProductCases
from pharos.agents.sentinel.calendar import Mask
from pharos.agents.sentinel.reactions import Reaction
from pharos.records.signal import Signal
from pharos.settings.tiers import TierSettings
from pharos.statistics.disproportion import measures
from pharos.statistics.tiers import tier_ranks

# Guesses: the move of a margin that matters, and how many signals cost too little to leave any out.
_MOVED = 0.05
_FEW_SIGNALS = 200


def outdated(
    product: ProductCases, signals: Sequence[Signal], touched: Mask, in_all: int, data_cut: str, tiers: TierSettings
) -> list[Reaction]:
    """Those whose own cases or tier changed, or whose background has moved. `in_all` counts the source's signals."""
    reactions, background = product.portfolio.reactions, product.background
    names = [Reaction(signal.level, signal.reaction) for signal in signals]
    if in_all <= _FEW_SIGNALS or not signals:
        return [name for name, s in zip(names, signals, strict=True) if s.data_cut != data_cut or touched.any()]
    numbers = np.array([reactions.number.get(name, -1) for name in names])
    then = np.array([(m.cases, m.drug_cases, m.reaction_cases, m.total_cases) for m in (s.measures for s in signals)]).T
    now = np.array(
        np.broadcast_arrays(
            product.counts[numbers], len(product.rows), background.cases[numbers], background.total_cases
        )
    )
    stale = (numbers < 0) | touched[numbers] | (now[0] != then[0]) | (np.abs(now - then) > _MOVED * then).any(axis=0)
    if product.rated:
        stale |= tier_ranks(measures(*now)["prr"], now[0], tiers) != [signal.tier.rank for signal in signals]
    return [name for name, is_stale in zip(names, stale.tolist(), strict=True) if is_stale]
