"""The reasons that follow from a pair's counts and names."""

from collections.abc import Iterator

from pharos.agents.analyst.findings import Finding
from pharos.agents.analyst.pairs import Pair
from pharos.agents.sentinel.calendar import day_date
from pharos.agents.sentinel.portfolio import FATAL, Portfolio
from pharos.common.wording import counted, figure, some
from pharos.records.figures import BASES, Reason, Tier
from pharos.records.run import VolumeSpike
from pharos.records.signal import Signal


def count_reasons(pair: Pair, signal: Signal, spike: VolumeSpike | None) -> Iterator[Reason]:
    if signal.held_back:
        yield Reason(code="held_back", bearing="against", text=f"Not paged. {signal.held_back}")
    yield from _rise(signal, spike)
    yield _strength(signal)
    if uncoded := len(signal.narrative_case_ids):
        text = f"The narratives of {counted(uncoded, 'more serious case')} affirm it, though it is not coded in them."
        yield Reason(code="narratives", bearing="for", text=text, figures={"cases": uncoded})
    if signal.related:
        yield Reason(code="story", bearing="context", text=f"Its cases also stand out under {some(signal.related)}.")
    yield from _names(pair, signal)
    yield from _label(signal)


def why_now(finding: Finding, portfolio: Portfolio) -> str:
    cases, deaths, window = len(finding.rows), int((portfolio.gravity[finding.rows] == FATAL).sum()), finding.window
    what = (
        counted(cases, "death")
        if deaths == cases
        else counted(cases, "serious case") + f" ({deaths:,} fatal)" * bool(deaths)
    )
    return (
        f"{what} since {day_date(finding.first_day)} that no page has told of, "
        f"where {figure(window.expected)} were expected from {BASES[window.basis]}."
    )


def _rise(signal: Signal, spike: VolumeSpike | None) -> Iterator[Reason]:
    if not (rise := signal.rise):
        return
    p_value = f"= {rise.p_value:.0e}" if rise.p_value > 1e-12 else "< 1e-12"
    uncoded = len(set(signal.rise_case_ids).intersection(signal.narrative_case_ids))
    cases = counted(rise.cases, "new case") + f" ({uncoded:,} by the narrative alone)" * bool(uncoded)
    yield Reason(
        code="rise",
        bearing="context" if signal.held_back else "for",
        text=f"{cases} from {rise.start} to {rise.end}, where {figure(rise.expected)} were "
        f"expected from {rise.basis_text} (p {p_value})."
        + " That is short of what it takes to page."
        * (not rise.beyond_chance),
        figures=rise.model_dump(mode="json", exclude={"beyond_chance"}),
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
        return Reason(code="strength", bearing="context", text="No case is coded with this reaction.")
    if m.prr is None or m.prr_low is None or m.prr_high is None or m.expected is None or m.ic025 is None:
        why = (
            "a lot has none"
            if signal.level == "lot"
            else "the source has too few other cases to compare with, or no background"
        )
        return Reason(
            code="strength", bearing="context", text=f"{text}. There is no ratio: {why}.", figures={"cases": m.cases}
        )
    return Reason(
        code="strength",
        bearing="for" if signal.tier.rank >= Tier.HIGH.rank else "context",
        text=f"{text}, against {figure(m.expected)} expected at its share of all cases: PRR {figure(m.prr)} "
        f"(95% interval {figure(m.prr_low)} to {figure(m.prr_high)}), IC025 {m.ic025:.1f}. Tier {signal.tier}.",
        figures={"cases": m.cases, "expected": m.expected, "prr": m.prr, "ic025": m.ic025},
    )


def _names(pair: Pair, signal: Signal) -> Iterator[Reason]:
    vocabulary, name = pair.product.portfolio.reactions.vocabulary, pair.reaction.name
    if signal.opened_as == "targeted":
        yield Reason(code="targeted", bearing="for", text="It is a targeted event for this product.")
    if designated := [each for each in (name, *signal.related) if each in vocabulary.designated]:
        text = f"Designated medical event: {some(designated)}."
        yield Reason(code="designated", bearing="for", text=text)
    elif name in vocabulary.grave:
        yield Reason(code="grave", bearing="for", text="It is a grave condition.")
    elif pair.number is not None and signal.level != "deaths" and pair.product.background.grave[pair.number]:
        yield Reason(code="grave", bearing="for", text="In this source its cases are serious or fatal unusually often.")
    if vocabulary.is_non_medical(name):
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
