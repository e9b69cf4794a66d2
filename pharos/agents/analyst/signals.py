"""From findings to signals and their pages."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from pharos.agents.analyst import reading
from pharos.agents.analyst.queue_figures import SourceFigures
from pharos.agents.analyst.reasons.count_reasons import volume_reason
from pharos.agents.analyst.storing import headline, log, set_published, store_signals
from pharos.agents.analyst.weighing import weigh
from pharos.home import Home
from pharos.records.base import Record
from pharos.records.figures import Tier
from pharos.records.finding import Finding, PagedCase
from pharos.records.review import State
from pharos.records.run import Outcome, VolumeSpike
from pharos.records.signal import Page, RiseCases, Signal, Subject, UnpagedFinding, all_but, figures_only, signal_id
from pharos.records.source import Source
from pharos.review.changes import find_signals, new_signal, signal_by_id
from pharos.store.dataset import Dataset


def publish(
    home: Home,
    dataset: Dataset,
    findings: Sequence[Finding],
    *,
    spikes: Sequence[VolumeSpike] = (),
    store: bool = True,
) -> list[Outcome]:
    """Open or update the signal of each of one source's findings, and store its page with its deliveries.

    If `dataset.everything` has a last day, stored signals are left out of account.
    """
    if not findings:
        return []
    found = {_subject(each): each for each in sorted(findings, key=lambda each: (each.pages, not each.wave))}
    stored = {} if dataset.everything.until else find_signals(home, found)
    waves = _waves(home, found, stored)
    paging = {s: f for s, f in found.items() if f.pages and s not in waves and _is_news(home, f, stored.get(s))}
    source, now, by_drug = SourceFigures(home, dataset), home.clock(), {spike.drug: spike for spike in spikes}
    unpaged = [subject for subject, each in found.items() if subject in waves or not each.pages]
    figures = source.figures(unpaged, stored, lambda *_: False, ebgm=False)
    readings = {
        subject: reading.read(
            home, dataset, home.settings.product(each.drug), *subject[1:], dataset.everything, paging=each.cases
        )
        for subject, each in paging.items()
    }

    def change(subject: Subject, signal: Signal | None, id: str) -> Outcome:
        finding, opened, signal = found[subject], signal is None, signal or new_signal(home, subject, "rising", id)
        signal.related = sorted({*signal.related, *finding.related} - {signal.reaction})
        kept = finding.model_dump(include={"source", "rise", "terms", "deaths", "from_narratives"})
        kept |= {"at": now, "volume": volume_reason(by_drug.get(finding.drug), finding.rise)}
        if subject in paging:
            outcome = _page(home, dataset, signal, finding, kept, readings[subject], opened)
            if store and outcome.page:
                home.records.save_all(_rows(dataset, signal, finding, outcome.page))
            return outcome
        held_back = finding.held_back
        if subject in waves:
            held_back = f"It is part of a wave of reports, and is told under the page of {waves[subject].reaction}."
        was_held = any(each.held_back for each in signal.by_source if each.source == finding.source)
        others = [each for each in signal.unpaged_findings if each.source != finding.source]
        signal.unpaged_findings = [*others, UnpagedFinding(**kept, held_back=held_back)]
        if store:
            _keep_cases(home, signal, finding)
        outcome = set_published(home, signal, [(figures[subject], source.grave)], opened=opened)
        if held_back and not was_held:
            log(home, signal, "page held back", None, held_back)
        return outcome

    outcomes = store_signals(home, dataset.source.id, [*paging, *unpaged], stored, change, store=store)
    if store:
        _add_to_waves(home, waves, found, {each.signal.subject: each.signal for each in outcomes})
    return outcomes


class _PageKeys(Record):
    kind = Signal.kind
    page_keys: list[str] = []


def paged_cases(home: Home, source: str, **where: str | Sequence[str]) -> list[PagedCase]:
    """Those that count. A run that died between storing the rows and the page has left some that do not."""
    rows = list(home.records.scan(PagedCase, (), **where, source=source))
    ids = sorted({row.signal_id for row in rows})
    signals = home.records.scan(_PageKeys, all_but(_PageKeys.model_fields), id=ids) if ids else ()
    pages = {(signal.id, key) for signal in signals for key in signal.page_keys}
    undone = home.records.require(Source, source).undone if rows else []
    return [row for row in rows if (row.signal_id, row.page) in pages and row.position not in undone]


def _subject(finding: Finding) -> Subject:
    return Subject(finding.drug, finding.level, finding.reaction)


def _is_news(home: Home, finding: Finding, signal: Signal | None) -> bool:
    """A run that is made again may find what it has paged already."""
    if not (signal and signal.pages and finding.cases):
        return True
    told = {(row.case_id, row.fatal) for row in paged_cases(home, finding.source, signal_id=signal.id)}
    return any((case_id, True) not in told and (case_id, fatal) not in told for case_id, fatal in finding.cases.items())


def _page(
    home: Home,
    dataset: Dataset,
    signal: Signal,
    finding: Finding,
    kept: dict[str, Any],
    read: reading.Reading,
    opened: bool,
) -> Outcome:
    product = home.settings.product(signal.drug)
    page = Page(
        **kept,
        tier=Tier.HIGH,
        why_now=finding.why_now,
        cases=finding.rise.cases,
        co_suspects=finding.co_suspects,
        key=_page_key(dataset, finding, kept["at"]),
        position=read.evidence.position,
        earlier_decision=_earlier_decision(signal),
    )
    signal.paged, signal.pages, signal.changed_at = True, [*signal.pages, page], page.at
    evidence = weigh(home, signal, product, read, list(finding.cases))
    page.tier, page.weekly = max(evidence.tier, Tier.HIGH, key=lambda tier: tier.rank), evidence.weekly
    page.figures, page.patients = figures_only(evidence), evidence.patients
    outcome = set_published(home, signal, [(page.figures, read.grave)], opened=opened)
    page.figures.terms, page.figures.last_weeks = [], []
    log(home, signal, "page decided", None, {"why": page.why_now, "data_cut": evidence.data_cut, **headline(evidence)})
    if signal.state.ended:
        log(home, signal, "signal reopened", signal.state.value, State.NEW.value)
        signal.state = State.NEW
    return Outcome(signal=signal, opened=opened, changed=outcome.changed, page=page)


def _page_key(dataset: Dataset, finding: Finding, at: datetime) -> str:
    """The same for co-suspects, and another for a run that is made again."""
    drugs = sorted({finding.drug, *finding.co_suspects})
    parts = (finding.source, dataset.source.data_cut, at.isoformat(), finding.level, finding.reaction, *drugs)
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _earlier_decision(signal: Signal) -> str | None:
    """Without its reason, which may name a case."""
    judged = (step for step in reversed(signal.history) if step.state.ended or step.state is State.VALIDATED)
    step = signal.ending or next((step for step in judged if step.outcome or step.old is not step.state), None)
    return f"Earlier it was {step.verdict} by {step.actor} on {step.at.date()}." if step else None


def _rows(dataset: Dataset, signal: Signal, finding: Finding, page: Page) -> list[PagedCase]:
    row = partial(PagedCase, source=finding.source, drug=signal.drug, signal_id=signal.id, page=page.key)
    positions = dict(
        zip(*dataset.cases(list(finding.cases), ["case_id", "position"]).to_pydict().values(), strict=True)
    )
    return [
        row(id=f"{signal.id}/{page.key}/{id}", case_id=id, fatal=fatal, position=positions.get(id))
        for id, fatal in finding.cases.items()
    ]


def _keep_cases(home: Home, signal: Signal, finding: Finding) -> None:
    id = f"{signal.id}/{finding.source}"
    kept = home.records.get(RiseCases, id) or RiseCases(id=id)
    kept.case_ids = list(finding.cases)
    home.records.save(kept)


def _waves(home: Home, found: Mapping[Subject, Finding], stored: Mapping[Subject, Signal]) -> dict[Subject, Subject]:
    """For each finding in a wave, whose page began it. One that names no paged signal is left to page by itself."""
    tonight = {signal_id(*subject): subject for subject, each in found.items() if each.pages and not each.wave}
    named = {each.wave: signal_by_id(home, each.wave) for each in found.values() if each.wave}
    first = tonight | {id: signal.subject for id, signal in named.items() if signal and signal.paged}
    first |= {stored[subject].id: subject for subject in tonight.values() if subject in stored}
    return {subject: first[each.wave] for subject, each in found.items() if each.wave and each.wave in first}


def _add_to_waves(
    home: Home, waves: Mapping[Subject, Subject], found: Mapping[Subject, Finding], signals: Mapping[Subject, Signal]
) -> None:
    """HERALD tells them, at most once a week. Of each signal's rises in one source, the latest is told."""

    def add(updates: dict[str, str], signal: Signal) -> None:
        signal.wave_updates |= updates

    for first, signal in find_signals(home, set(waves.values())).items():
        updates = {
            f"{signals[subject].id} in {found[subject].source}": f"{signals[subject].name}: {found[subject].why_now}"
            for subject in waves
            if waves[subject] == first
        }
        home.records.update(Signal, signal.id, partial(add, updates))
