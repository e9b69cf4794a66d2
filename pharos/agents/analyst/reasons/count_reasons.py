"""The reasons that follow from a signal's counts, names and findings."""

from collections.abc import Collection, Iterator

from pharos.common.wording import counted, figure, some
from pharos.records.figures import Reason, Rise, Tier
from pharos.records.run import VolumeSpike
from pharos.records.signal import Evidence, Figures, Signal, SignalLevel
from pharos.vocabulary.reactions import Vocabulary


def count_reasons(
    signal: Signal, figures: Figures, vocabulary: Vocabulary, grave: Collection[tuple[SignalLevel, str]]
) -> Iterator[Reason]:
    if figures.held_back:
        yield Reason(
            code="held_back",
            bearing="against",
            text=f"Not paged. {figures.held_back}",
            figures={"why": figures.held_back},
        )
    yield from _findings(signal, figures)
    yield _strength(signal, figures)
    if isinstance(figures, Evidence) and (uncoded := len(figures.narrative_case_ids)):
        text = f"The narratives of {counted(uncoded, 'more serious case')} affirm it, though it is not coded in them."
        yield Reason(code="narratives", bearing="for", text=text, figures={"cases": uncoded})
    if signal.related:
        text = f"Reported in the same cases: {some(signal.related)}."
        yield Reason(code="story", bearing="context", text=text, figures={"terms": some(signal.related)})
    yield from _names(signal, vocabulary, grave)
    yield from _label(figures)


def seriousness_reasons(evidence: Evidence, unstated: int) -> Iterator[Reason]:
    """`unstated` counts the cases that do not say whether they are serious."""
    size, serious, deaths = evidence.measures.cases, evidence.serious_cases, evidence.deaths
    if not size:
        return
    text = f"Serious in {serious:,} of {counted(size, 'case')}"
    text += f" (counting {unstated:,} that do not say)" * bool(unstated)
    if not (stated := not unstated or unstated + deaths < size):
        text = f"Seriousness is not given in {unstated:,} of {counted(size, 'case')}"
    if deaths or (evidence.records_outcomes and not evidence.narrative_deaths):
        text += f", with {counted(deaths, 'death') if deaths else 'no death'}"
    if uncoded := evidence.narrative_deaths:
        text += f". The cases that have it only in the narrative include {counted(uncoded, 'death')}"
    if not evidence.records_outcomes:
        text += ". The source records no outcomes, so only a death that is coded as a reaction is known"
    counts = {"serious": serious, "deaths": deaths, "of": size, "unstated": unstated, "narrative_deaths": uncoded}
    yield Reason(
        code="seriousness",
        bearing="for" if deaths or uncoded or (stated and 2 * serious >= size) else "against" if stated else "context",
        text=f"{text}.",
        figures={**counts, "records_outcomes": int(evidence.records_outcomes), "stated": int(stated)},
    )


def volume_reason(spike: VolumeSpike | None, rise: Rise) -> Reason | None:
    if not spike or spike.end < rise.start:
        return None
    fold = f", {figure(spike.cases / spike.expected)} times its baseline" if spike.expected else ", from none"
    return Reason(
        code="volume",
        bearing="context",
        text=f"The product had {spike.cases:,} reports of all kinds in the week to {spike.end}{fold}.",
        figures={"cases": spike.cases, "expected": spike.expected, "end": str(spike.end)},
    )


def _findings(signal: Signal, figures: Figures) -> Iterator[Reason]:
    if not ((found := signal.finding_in(figures.source, figures.cutoff)) and (rise := found.rise)):
        return
    uncoded, noun = found.from_narratives, "case"
    if isinstance(figures, Evidence):
        uncoded = len(set(figures.rise_case_ids).intersection(figures.narrative_case_ids))
        noun = figures.rise_counts.removesuffix("s")
    p_value = f"= {rise.p_value:.0e}" if rise.p_value > 1e-12 else "< 1e-12"
    cases = counted(rise.cases, f"new {noun}") + f" ({uncoded:,} by the narrative alone)" * bool(uncoded)
    yield Reason(
        code="rise",
        bearing="context" if figures.held_back else "for",
        text=f"{cases} from {rise.start} to {rise.end}, where {figure(rise.expected)} were "
        f"expected from {rise.basis_text} (p {p_value})."
        + " That is short of what it takes to page."
        * (not rise.beyond_chance),
        figures=rise.model_dump(mode="json", exclude={"beyond_chance"}),
    )
    if found.volume:
        yield found.volume
    for later in signal.unpaged_findings:
        if later.source == figures.source and later.at > found.at and later.rise and later.held_back:
            cases = counted(later.rise.cases, "case")
            yield Reason(
                code="later_rise",
                bearing="context",
                text=f"On {later.at.date()}, a rise of {cases} did not page. {later.held_back}",
                figures={"cases": later.rise.cases, "on": str(later.at.date()), "why": later.held_back},
            )


def _strength(signal: Signal, figures: Figures) -> Reason:
    m = figures.measures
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
        bearing="for" if figures.tier.rank >= Tier.HIGH.rank else "context",
        text=f"{text}, against {figure(m.expected)} expected at its share of all cases: PRR {figure(m.prr)} "
        f"(95% interval {figure(m.prr_low)} to {figure(m.prr_high)}), IC025 {m.ic025:.1f}. Tier {figures.tier}.",
        figures={"cases": m.cases, "expected": m.expected, "prr": m.prr, "ic025": m.ic025},
    )


def _names(signal: Signal, vocabulary: Vocabulary, grave: Collection[tuple[SignalLevel, str]]) -> Iterator[Reason]:
    name = signal.reaction
    if signal.opened_as == "targeted":
        yield Reason(code="targeted", bearing="for", text="It is a targeted event for this product.")
    if name in vocabulary.designated:
        yield Reason(code="designated", bearing="for", text="It is a designated medical event.")
    elif designated := [each for each in signal.related if each in vocabulary.designated]:
        yield Reason(code="designated", bearing="for", text=f"Its cases have a designated event: {some(designated)}.")
    elif name in vocabulary.grave:
        yield Reason(code="grave", bearing="for", text="It is a grave condition.")
    elif signal.level != "deaths" and (signal.level, name) in grave:
        text = "In this source its cases are serious or fatal unusually often."
        yield Reason(code="grave", bearing="for", text=text, figures={"learned": 1})
    if vocabulary.is_non_medical(name):
        text = "It describes how the product was used, made or worked, not a medical event."
        yield Reason(code="non_medical", bearing="against", text=text)


def _label(figures: Figures) -> Iterator[Reason]:
    if not (listing := figures.listing):
        return
    if listing.status == "listed":
        where = f", under {listing.section}" if listing.section else ""
        yield Reason(code="label", bearing="against", text=f"It is on the label{where}.")
    elif listing.status == "not listed":
        yield Reason(code="label", bearing="for", text="It is not on the label.")
    else:
        yield Reason(code="label", bearing="context", text="Whether it is on the label is unknown.")
