"""A signal's tier, and the one number that orders the queue. The points are judgement, not fitted."""

from collections.abc import Collection, Sequence
from statistics import fmean

import numpy as np
from scipy.special import gammaincinv

from pharos.agents.analyst.details import Details, explanations_of
from pharos.agents.analyst.reasons.case_reasons import case_reasons
from pharos.agents.analyst.reasons.count_reasons import count_reasons
from pharos.home import Home
from pharos.records.figures import Reason, Tier
from pharos.records.review import Origin
from pharos.records.signal import Figures, Signal, SignalLevel, UnpagedFinding
from pharos.statistics.tiers import tiers
from pharos.vocabulary.reactions import Vocabulary

SAMPLE = 200
"""Priority goes by this many of a signal's newest cases."""
# A case counts whole for each of this many suspects.
_FEW_SUSPECTS = 3
_TIER = {Tier.CRITICAL: 15, Tier.HIGH: 10, Tier.MONITORING: 4, Tier.NONE: 0}
_BY_REASON = {
    ("designated", "for"): ("designated event", 15),
    ("targeted", "for"): ("targeted event", 20),
    ("grave", "for"): ("grave condition", 10),
    ("rechallenge", "for"): ("rechallenge", 5),
    ("non_medical", "against"): ("not a medical event", -30),
    ("alike", "against"): ("like patients", -10),
    ("sender", "against"): ("one batch", -5),
    ("label", "against"): ("on the label", -15),
}


def score_cases(figures: Figures, cases: Sequence[Details], terms: Collection[str], vocabulary: Vocabulary) -> None:
    """Set `own_share` and `case_points` from the signal's cases, which are newest first."""
    figures.own_share, figures.case_points = 1, {}
    if not (cases := cases[:SAMPLE]):
        return
    explained = explanations_of(cases, terms, vocabulary)
    own = fmean(case.weight * min(_FEW_SUSPECTS / max(len(case.suspect_drugs), 1), 1) ** 0.5 for case in cases)
    points = {
        **_points(list(case_reasons(cases, explained, ()))),
        "many suspects and terms": -round(25 * (1 - own)),
        "explained cases": -round(40 * fmean(map(bool, explained))),
    }
    figures.own_share, figures.case_points = round(own, 3), {name: value for name, value in points.items() if value}


def rate(home: Home, signal: Signal, figures: Figures, grave: Collection[tuple[SignalLevel, str]]) -> None:
    """Set what follows from the counts and from the signal's findings: rise, tier, reasons and priority."""
    found, counts = signal.finding_in(figures.source, figures.cutoff), figures.measures
    figures.rise = found.rise if found else None
    figures.held_back = found.held_back if isinstance(found, UnpagedFinding) else None
    if signal.level in ("deaths", "lot"):
        figures.terms = found.terms if found else []
    if counts.expected is None:
        figures.tier = _tier_without_ratio(home, signal, figures)
    else:
        (figures.tier,) = tiers([counts.prr or 0], [counts.cases], home.settings.tiers)
    figures.reasons = list(count_reasons(signal, figures, home.vocabulary, grave))
    figures.priority, figures.priority_text = _priority(signal, figures)


def _tier_without_ratio(home: Home, signal: Signal, figures: Figures) -> Tier:
    """HIGH for an excess, and for a death in a few serious cases or a designated event. Else by any serious case."""
    marked = signal.reaction in home.vocabulary.designated or signal.opened_as == "targeted"
    enough = marked or figures.serious_cases >= home.settings.tiers.high_cases
    if (figures.rise and figures.rise.beyond_chance and not figures.held_back) or (enough and figures.deaths):
        return Tier.HIGH
    return Tier.MONITORING if figures.serious_cases or (enough and figures.measures.cases) else Tier.NONE


def _priority(signal: Signal, figures: Figures) -> tuple[float, str]:
    cases, rise = max(figures.measures.cases, 1), figures.rise
    points = {
        "raised by a person": 40 * (signal.origin is not Origin.DETECTION),
        "emerging issue": 60 * signal.notification_owed,
        "paged": 20 * bool(signal.paged and rise),
        "rising": 0 if not rise else 30 if rise.beyond_chance and not figures.held_back else 10,
        f"tier {figures.tier}": _TIER[figures.tier],
        "strength": _strength(figures),
        "serious": round(5 * figures.serious_cases / cases),
        # The share, not the number: any frequent reaction has some deaths.
        "deaths": round(3 + 12 * figures.deaths / (cases + 2)) if figures.deaths else 0,
        **_points(figures.reasons),
        **(figures.case_points or {}),
    }
    return sum(points.values()), ", ".join(f"{name} {value:+d}" for name, value in points.items() if value)


def _points(reasons: Sequence[Reason]) -> dict[str, int]:
    return dict(_BY_REASON[key] for reason in reasons if (key := (reason.code, reason.bearing)) in _BY_REASON)


def _strength(figures: Figures) -> int:
    """By the exact lower 95% limit of observed over expected or, with no ratio, by the number of serious cases."""
    serious, expected = figures.serious_cases, figures.measures.expected
    if expected is None:
        # Such an event is rare enough for one case to be many.
        marked = any(reason.code in ("designated", "targeted") for reason in figures.reasons)
        return 12 if marked and serious else min(round(2 * np.log2(max(serious, 1))), 12)
    own = figures.own_share * figures.measures.cases
    low = float(gammaincinv(own, 0.025)) / expected if own else 0
    return min(round(5 * np.log2(max(low, 1))), 25)
