"""The one number that orders the queue, and the sum that it comes from. The points are judgement, not fitted."""

import numpy as np
from scipy.special import gammaincinv

from pharos.agents.analyst.pairs import Pair
from pharos.records.figures import Tier
from pharos.records.review import Origin
from pharos.records.signal import Signal

# A case counts whole for each of this many suspects.
_FEW_SUSPECTS = 3
_TIER = {Tier.CRITICAL: 15, Tier.HIGH: 10, Tier.MONITORING: 4, Tier.NONE: 0}
_BY_REASON = {
    ("designated", "for"): ("designated event", 15),
    ("targeted", "for"): ("targeted event", 20),
    ("grave", "for"): ("grave condition", 10),
    ("rechallenge", "for"): ("rechallenge", 5),
    ("other_source", "for"): ("other source", 5),
    ("non_medical", "against"): ("not a medical event", -30),
    ("co_drug", "against"): ("co-reported drug", -10),
    ("alike", "against"): ("like patients", -10),
    ("sender", "against"): ("one batch", -5),
    ("label", "against"): ("on the label", -15),
}


def priority(pair: Pair, signal: Signal) -> tuple[float, str]:
    cases, rise = max(signal.measures.cases, 1), signal.rise
    portfolio = pair.product.portfolio
    # How much of its cases is this product's.
    own = float(
        portfolio.weight[pair.rows] @ np.sqrt(np.minimum(_FEW_SUSPECTS / portfolio.suspects[pair.rows].clip(1), 1))
    )
    points = {
        "raised by a person": 40 * (signal.origin is not Origin.DETECTION),
        "emerging issue": 60 * signal.notification_owed,
        "paged": 20 * bool(signal.paged and rise),
        "rising": 0 if not rise else 30 if rise.beyond_chance and not signal.held_back else 10,
        f"tier {signal.tier}": _TIER[signal.tier],
        "strength": _strength(own, signal),
        "serious": round(5 * signal.serious_cases / cases),
        # The share, not the number: any frequent reaction has some deaths.
        "deaths": round(3 + 12 * signal.deaths / (cases + 2)) if signal.deaths else 0,
        **dict(_BY_REASON[key] for reason in signal.reasons if (key := (reason.code, reason.bearing)) in _BY_REASON),
        "many suspects and terms": -round(25 * (1 - own / cases)) if signal.measures.cases else 0,
        "explained cases": -round(40 * signal.explained_cases / cases),
    }
    return sum(points.values()), ", ".join(f"{name} {value:+d}" for name, value in points.items() if value)


def _strength(own: float, signal: Signal) -> int:
    """By the exact lower 95% limit of observed over expected or, with no ratio, by the number of serious cases."""
    if signal.measures.expected is None:
        # Such an event is rare enough for one case to be many.
        marked = any(reason.code in ("designated", "targeted") for reason in signal.reasons)
        return 12 if marked and signal.serious_cases else min(round(2 * np.log2(max(signal.serious_cases, 1))), 12)
    low = float(gammaincinv(own, 0.025)) / signal.measures.expected if own else 0
    return min(round(5 * np.log2(max(low, 1))), 25)
