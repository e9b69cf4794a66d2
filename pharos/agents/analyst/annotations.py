"""Reasons that cost too much to find at each reading. They are added once a page is out, and kept until the next."""

from collections.abc import Iterator, Sequence

from pharos.common.wording import figure
from pharos.evidence.similar import Similar, similar_signals
from pharos.home import Home
from pharos.llm import prose
from pharos.records.cases.selection import AnyOf
from pharos.records.figures import Reason
from pharos.records.signal import CurrentSignal, Signal
from pharos.screen.adjusted import AdjustedOdds, adjusted_odds
from pharos.store.dataset import Dataset


def annotate(home: Home, dataset: Dataset, signals: Sequence[CurrentSignal]) -> None:
    """They are changed in memory too."""
    similar, seen = similar_signals(home, signals, reviewed=True), [s.seen_in(dataset.source.id) for s in signals]
    adjusted = adjusted_odds(dataset, [_names(home, dataset, signal) for signal in seen])
    for signal, here, odds in zip(signals, seen, adjusted, strict=True):
        signal.reasons = [reason for reason in signal.reasons if reason not in signal.annotations]
        signal.annotations = found = [*_adjusted(odds, here), *_similar(similar[signal.id]), *_prose(home, signal)]
        signal.reasons += found

        def change(stored: Signal, found: list[Reason] = found) -> None:
            stored.annotations = found

        home.records.update(Signal, signal.id, change)


def _names(home: Home, dataset: Dataset, signal: CurrentSignal) -> list[AnyOf]:
    co_drugs = [AnyOf("all_drugs", [drug]) for drug in signal.co_drugs]
    return [dataset.product(home.settings.product(signal.drug)), signal.condition, *co_drugs]


def _adjusted(odds: AdjustedOdds | None, signal: CurrentSignal) -> Iterator[Reason]:
    if signal.measures.ror and odds:
        adjusted_for = ", ".join(["age", "sex", *signal.co_drugs])
        yield Reason(
            code="adjusted_odds",
            bearing="context",
            text=f"Odds ratio adjusted for {adjusted_for}: {figure(odds.ratio)} (95% interval {figure(odds.low)} to "
            f"{figure(odds.high)}), on all cases of source {signal.source} up to {signal.cutoff}.",
            figures=odds._asdict()
            | {"adjusted_for": adjusted_for, "source": signal.source, "until": str(signal.cutoff)},
        )


def _similar(similar: Sequence[Similar]) -> Iterator[Reason]:
    if decided := [f"{each.drug} – {each.reaction} ({each.id}), {each.state}" for each in similar if each.decision]:
        yield Reason(code="similar", bearing="context", text=f"Similar signals: {'; '.join(decided[:3])}.")


def _prose(home: Home, signal: CurrentSignal) -> Iterator[Reason]:
    """With no model, the other reasons are the text."""
    sentences = [reason.text for reason in signal.reasons]
    changes = [reason.text for reason in signal.reasons if reason.code in ("rise", "volume")]
    evidence = {"product": signal.drug, "reaction": signal.reaction, "tier": signal.tier, "reasons": sentences}
    for agent, code, draft in (("sentinel", "commentary", changes), ("analyst", "assessment", sentences)):
        written = draft and prose.write(home, agent, evidence, " ".join(draft), aggregate=True, subject=signal.id)
        if written and written.model:
            text = f"Written by the language model {written.model}, on data up to {signal.cutoff}: {written.text}"
            yield Reason(code=code, bearing="context", text=text, figures={"model": written.model})
