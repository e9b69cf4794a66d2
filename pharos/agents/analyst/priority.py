"""The one number that orders the queue, and the sum that it comes from."""

from pharos.agents.analyst.pair import Pair
from pharos.records.figures import Tier
from pharos.records.signal import Signal

_TIER = {Tier.CRITICAL: 20, Tier.HIGH: 12, Tier.MONITORING: 4, Tier.NONE: 0}
_BY_REASON = {
    ("designated", "for"): ("designated event", 15),
    ("grave", "for"): ("grave condition", 10),
    ("rechallenge", "for"): ("rechallenge", 5),
    ("other_source", "for"): ("other source", 5),
    ("non_medical", "against"): ("not a medical event", -30),
    ("co_drug", "against"): ("co-reported drug", -10),
    ("crowded", "against"): ("many drugs", -10),
    ("alike", "against"): ("like patients", -10),
    ("sender", "against"): ("one batch", -5),
    ("label", "against"): ("on the label", -15),
}


def priority(pair: Pair, signal: Signal) -> tuple[float, str]:
    cases = max(signal.measures.cases, 1)
    rising = pair.rise or pair.serious_rise
    points = {
        f"tier {signal.tier}": _TIER[signal.tier],
        "rising": 40 if pair.risen else 10 if rising else 0,
        "strength": min(max(round(3 * (signal.measures.ic025 or 0)), 0), 15),
        "serious": round(5 * signal.serious_cases / cases),
        # The share, not the number: any frequent reaction has some deaths.
        "deaths": round(3 + 12 * signal.deaths / (cases + 2)) if signal.deaths else 0,
        **dict(_BY_REASON[key] for reason in signal.reasons if (key := (reason.code, reason.bearing)) in _BY_REASON),
        "explained cases": -round(40 * signal.explained_cases / cases),
        "part of another signal": -40 if pair.lead else 0,
    }
    return sum(points.values()), ", ".join(f"{name} {value:+d}" for name, value in points.items() if value)
