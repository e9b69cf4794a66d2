"""The reasons that follow from a pair's counts and names."""

from collections.abc import Iterator

from pharos.agents.analyst.pair import Pair
from pharos.common.wording import counted, figure, some
from pharos.records.figures import Reason, Tier
from pharos.records.run import VolumeSpike
from pharos.records.signal import Signal, signal_id
from pharos.vocabulary.reactions import Vocabulary


def count_reasons(pair: Pair, signal: Signal, spike: VolumeSpike | None, vocabulary: Vocabulary) -> Iterator[Reason]:
    if signal.held_back:
        yield Reason(code="held_back", bearing="against", text=f"Not paged. {signal.held_back}")
    yield from _rise(pair, signal, spike)
    yield _strength(signal)
    yield from _story(pair, signal)
    yield from _names(pair, vocabulary)
    yield from _label(signal)


def _rise(pair: Pair, signal: Signal, spike: VolumeSpike | None) -> Iterator[Reason]:
    if not (rise := signal.rise) or not pair.look:
        return
    stands = pair.look is not pair.seen
    left_out = len(pair.recent(pair.rows)) > rise.cases
    which = " of the group's rarer terms" * bool(pair.part) + " that nothing explains" * (stands and left_out)
    basis = "other drugs (the product has no history yet)" if pair.look.launch else "its history and the background"
    p_value = f"= {rise.p_value:.0e}" if rise.p_value > 1e-12 else "< 1e-12"
    yield Reason(
        code="rise",
        bearing="for" if stands else "context",
        text=f"{counted(rise.cases, 'case')}{which} from {rise.start} to "
        f"{rise.end}, where {figure(rise.expected)} were expected from {basis} (p {p_value})."
        + (f" PRR in that window: {figure(rise.prr)}." if rise.prr and stands else "")
        + " That is short of what it takes to page." * (stands and not pair.risen and not signal.held_back),
        figures=rise.model_dump(mode="json"),
    )
    if spike and rise.start <= spike.end:
        fold = f", {figure(spike.cases / spike.expected)} times its baseline" if spike.expected else ", from none"
        yield Reason(
            code="volume",
            bearing="context",
            text=f"The product had {spike.cases:,} reports of all kinds in the week to {spike.end}{fold}.",
            figures={"cases": spike.cases, "expected": spike.expected},
        )


def _strength(signal: Signal) -> Reason:
    m = signal.measures
    text = f"{m.cases:,} of the product's {counted(m.drug_cases, 'case')}"
    if not m.cases:
        return Reason(code="strength", bearing="against", text="No case has this reaction any more.")
    if m.prr is None or m.prr_low is None or m.prr_high is None or m.expected is None or m.ic025 is None:
        text += ". There is no ratio: the source has too few other cases to compare with, or no background."
        return Reason(code="strength", bearing="context", text=text, figures={"cases": m.cases})
    return Reason(
        code="strength",
        bearing="for" if signal.tier.rank >= Tier.HIGH.rank else "context",
        text=f"{text}, against {figure(m.expected)} expected: PRR {figure(m.prr)} (95% interval {figure(m.prr_low)} "
        f"to {figure(m.prr_high)}), IC025 {m.ic025:.1f}. Tier {signal.tier}.",
        figures={"cases": m.cases, "expected": m.expected, "prr": m.prr, "ic025": m.ic025},
    )


def _story(pair: Pair, signal: Signal) -> Iterator[Reason]:
    if pair.lead:
        lead = signal_id(signal.source, signal.drug, *pair.lead.reaction)
        text = f"Its rise is part of the story of {pair.lead.reaction.name} ({lead})."
        yield Reason(code="story", bearing="context", text=text, figures={"signal": lead})
    elif signal.related:
        yield Reason(code="story", bearing="context", text=f"The same story also shows as {some(signal.related)}.")


def _names(pair: Pair, vocabulary: Vocabulary) -> Iterator[Reason]:
    names = [each.reaction.name for each in (pair, *pair.related) if each.reaction.level == "term"]
    if designated := [name for name in names if name in vocabulary.designated]:
        text = f"Designated medical event: {some(designated)}. It is listed from its first case."
        yield Reason(code="designated", bearing="for", text=text)
    elif pair.reaction.name in vocabulary.grave:
        yield Reason(code="grave", bearing="for", text="It is a grave condition.")
    if vocabulary.is_non_medical(pair.reaction.name):
        text = "It describes how the product was used, made or worked, not a medical event."
        yield Reason(code="non_medical", bearing="against", text=text)


def _label(signal: Signal) -> Iterator[Reason]:
    if not (listing := signal.listing):
        return
    if listing.status == "listed":
        where = f", under {listing.section}" if listing.section else ""
        yield Reason(code="label", bearing="against", text=f"It is on the label{where}.")
    elif listing.status == "not listed":
        yield Reason(code="label", bearing="for", text="It is not on the label.")
    else:
        yield Reason(code="label", bearing="context", text="Whether it is on the label is unknown.")
