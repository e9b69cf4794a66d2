"""Tier and page are two questions: how strong a pair is, and whether it is news."""

from dataclasses import replace

from scipy.special import pdtrc

from pharos.agents.analyst.explanations import serious_rise_in
from pharos.agents.analyst.pair import Pair
from pharos.agents.sentinel.rise import RiseTest, Windows
from pharos.common.wording import counted, figure
from pharos.records.figures import Measures, Tier
from pharos.records.signal import Signal, Snapshot
from pharos.settings import Settings
from pharos.settings.detection import DetectionSettings
from pharos.statistics.tiers import tiers
from pharos.vocabulary.reactions import Vocabulary

_EXPLANATIONS = {
    "lawyers": "lawyers' reports",
    "indication": "cases in which it is what the product was given for",
    "copies": "copies of one case",
}
_DEATHS_P = 0.01


def tier_of(pair: Pair, measures: Measures, overall: Tier, settings: Settings) -> Tier:
    """A rise that a long history dilutes is tiered on its window. One with no ratio to go by is HIGH."""
    look = pair.look if pair.risen else pair.rise
    if not look or look.doubt > 1:
        return overall
    if measures.prr is None:
        return Tier.HIGH
    return max(overall, tiers([pair.rise_prr or 0], [look.cases], settings.tiers)[0], key=lambda tier: tier.rank)


def why_held_back(pair: Pair, tier: Tier, vocabulary: Vocabulary, settings: DetectionSettings) -> str | None:
    """Why a rise that is strong enough to page does not. None if it does, or is not that strong."""
    if not pair.risen:
        if pair.rise and pair.rise.doubt <= 1:
            serious = pair.product.serious[pair.recent(pair.unexplained)]
            return f"Only {serious.sum()} of its {len(serious)} recent cases are serious."
        if pair.seen and pair.seen.doubt <= 1 and pair.explained:
            return f"The rise disappears without {' and '.join(_EXPLANATIONS[name] for name in pair.explained)}."
        return None
    if tier.rank < Tier.HIGH.rank:
        return f"It is rising, but its tier is only {tier}."
    if _deaths_rise(pair):
        return None
    if vocabulary.is_non_medical(pair.reaction.name):
        return "It is not a medical event."
    if _as_labelled(pair, settings):
        return "It is on the label, and neither rising sharply nor graver than the label says."
    return None


def why_now(pair: Pair, signal: Signal, test: RiseTest) -> str | None:
    """The news in a signal, if there is any to wake someone for."""
    if pair.lead:
        return None
    change = _change(signal.last_heard, signal.standing, test.settings) if signal.last_heard else None
    if signal.paged or signal.state.ended:
        return change
    if not pair.news:
        return None
    if signal.last_heard and not change and not _risen_since(pair, signal.last_heard, test):
        # The baseline's summary told of this rise.
        return None
    assert signal.rise
    return (
        f"{counted(signal.rise.cases, 'case')} from {signal.rise.start} to {signal.rise.end}, "
        f"where {figure(signal.rise.expected)} were expected."
    )


def _change(then: Snapshot, now: Snapshot, settings: DetectionSettings) -> str | None:
    changes = []
    if now.tier.rank > then.tier.rank and now.tier.rank >= Tier.HIGH.rank:
        changes.append(f"The tier rose from {then.tier} to {now.tier}.")
    if now.deaths and not then.deaths:
        changes.append("A first death was reported." if now.deaths == 1 else f"{now.deaths} deaths are the first.")
    if now.cases >= max(then.cases * settings.repage_ratio, settings.min_cases):
        changes.append(f"Cases went from {then.cases:,} to {now.cases:,}.")
    return " ".join(changes) or None


def _risen_since(pair: Pair, heard: Snapshot, test: RiseTest) -> bool:
    calendar = test.windows.calendar
    after = calendar.week_of(heard.cutoff) + 1 if heard.cutoff else 0
    later = replace(test, windows=Windows(calendar, after + 1, test.settings, first_start=after))
    return serious_rise_in(pair, pair.unexplained, later) is not None


def _deaths_rise(pair: Pair) -> bool:
    assert pair.look
    rows, died = pair.unexplained, pair.product.died
    earlier = rows[~pair.look.holds(pair.product.week[rows])]
    usual = (died[earlier].sum() + died.mean() + 0.01) / (len(earlier) + 1)
    deaths = died[pair.recent(rows)].sum()
    return bool(deaths >= 2 and pdtrc(deaths - 1, usual * pair.look.expected) < _DEATHS_P)


def _as_labelled(pair: Pair, settings: DetectionSettings) -> bool:
    assert pair.look
    if not pair.listing or pair.listing.status != "listed":
        return False
    graver = pair.product.died[pair.recent(pair.unexplained)].any() and not pair.listing.fatal
    # A launch's labelled reactions all outrun the background; that is what the label foretold.
    sharp = pair.look.cases >= settings.listed_ratio * pair.look.expected and not pair.look.launch
    return not (graver or sharp)
