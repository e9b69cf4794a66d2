"""Reasons that cost too much to find for every signal. They are added once a page is out, and kept until the next."""

from collections.abc import Iterator, Sequence

from pharos.agents.analyst.reasons import ANNOTATIONS
from pharos.agents.analyst.weighing import Weighed
from pharos.common.wording import figure
from pharos.evidence.similar import Similar, similar_signals
from pharos.home import Home
from pharos.llm import prose
from pharos.records.cases.selection import AnyOf
from pharos.records.figures import Reason
from pharos.records.signal import Signal
from pharos.screen.adjusted import AdjustedOdds, adjusted_odds
from pharos.store.dataset import Dataset


def annotate(home: Home, dataset: Dataset, leading: Sequence[tuple[Weighed, Signal]]) -> None:
    similar = similar_signals(home, [signal for _, signal in leading], reviewed=True)
    adjusted = adjusted_odds(dataset, [_names(weighed, signal) for weighed, signal in leading])
    for (weighed, signal), odds in zip(leading, adjusted, strict=True):
        found = [*_adjusted(odds, weighed, signal), *_similar(similar[signal.id]), *_prose(home, signal)]

        def change(stored: Signal, found: list[Reason] = found) -> None:
            stored.reasons = [reason for reason in stored.reasons if reason.code not in ANNOTATIONS] + found

        home.records.update(Signal, signal.id, change)


def _names(weighed: Weighed, signal: Signal) -> list[AnyOf]:
    co_drugs = [AnyOf("all_drugs", [drug]) for drug in weighed.co_drugs]
    return [weighed.pair.product.portfolio.names[signal.drug], signal.condition, *co_drugs]


def _adjusted(odds: AdjustedOdds | None, weighed: Weighed, signal: Signal) -> Iterator[Reason]:
    if signal.measures.ror and odds:
        yield Reason(
            code="adjusted_odds",
            bearing="context",
            text=f"Odds ratio adjusted for {', '.join(['age', 'sex', *weighed.co_drugs])}: {figure(odds.ratio)} "
            f"(95% interval {figure(odds.low)} to {figure(odds.high)}), on all cases up to {signal.cutoff}.",
            figures=odds._asdict(),
        )


def _similar(similar: Sequence[Similar]) -> Iterator[Reason]:
    if decided := [f"{each.drug} – {each.reaction} ({each.id}), {each.state}" for each in similar if each.decision]:
        yield Reason(code="similar", bearing="context", text=f"Similar signals: {'; '.join(decided[:3])}.")


def _prose(home: Home, signal: Signal) -> Iterator[Reason]:
    """With no model, the other reasons are the text."""
    sentences = [reason.text for reason in signal.reasons if reason.code not in ANNOTATIONS]
    changes = [reason.text for reason in signal.reasons if reason.code in ("rise", "volume")]
    evidence = {"product": signal.drug, "reaction": signal.reaction, "tier": signal.tier, "reasons": sentences}
    for agent, code, draft in (("sentinel", "commentary", changes), ("analyst", "assessment", sentences)):
        written = draft and prose.write(home, agent, evidence, " ".join(draft), aggregate=True, subject=signal.id)
        if written and written.model:
            text = f"Written by the language model {written.model}, on data up to {signal.cutoff}: {written.text}"
            yield Reason(code=code, bearing="context", text=text, figures={"model": written.model})
