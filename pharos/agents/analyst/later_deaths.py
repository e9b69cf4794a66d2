"""Telling a signal's owner of deaths that its signed assessment does not cover."""

from dataclasses import replace

from pharos.agents.analyst.weighing import current
from pharos.agents.herald.bulletins import post
from pharos.agents.herald.messages import title
from pharos.agents.herald.routes import Router
from pharos.common.wording import counted
from pharos.documents import store
from pharos.documents.since import since_signed
from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.records.draft import Draft, DraftState, LaterDeaths
from pharos.records.link import CaseKey
from pharos.records.message import Message
from pharos.records.signal import Signal
from pharos.review.changes import signal_by_id
from pharos.store.dataset import Dataset


def tell_of_later_deaths(home: Home, dataset: Dataset) -> None:
    """For a source that has changed. Each death is told once, by a message that names no case."""
    signed = store.reports(home, DraftState.APPROVED, form="assessment")
    for report in {each.signal_id: each for each in sorted(signed, key=lambda each: each.created_at)}.values():
        if not (report.signal_id and (signal := signal_by_id(home, report.signal_id))):
            continue
        known = home.records.get(LaterDeaths, report.id) or LaterDeaths(id=report.id)
        if not (unseen := _fatal_since(home, dataset, report, signal).difference(known.seen)):
            continue
        deaths = since_signed(home, report, current(home, signal)).deaths
        if untold := [cases for cases in deaths if cases.isdisjoint(known.told)]:
            _post(Router(home), report, signal, untold)
        known.seen, known.told = sorted({*known.seen, *unseen}), sorted(set(known.told).union(*deaths))
        home.records.save(known)


def _fatal_since(home: Home, dataset: Dataset, report: Draft, signal: Signal) -> set[CaseKey]:
    """A cheap first look, since working out a signal's patients every night would not be."""
    source, product = dataset.source.id, dataset.product(home.settings.product(signal.drug))
    cases = replace(dataset.everything, changed_after=report.positions.get(source))
    cases = cases.where(product, AnyOf("outcomes", ["DE"]))
    if signal.level == "term" or (signal.level == "group" and signal.reaction in home.vocabulary.groups):
        cases = cases.where(dataset.reaction(signal.reaction, "term" if signal.level == "term" else "group"))
    return {(source, case_id) for case_id in dataset.find(cases, ["case_id"])[0].to_pylist()}


def _post(router: Router, report: Draft, signal: Signal, deaths: list[set[CaseKey]]) -> None:
    data = f"the data to {report.cutoff}" if report.cutoff else "earlier data"
    message = Message(
        subject=f"{counted(len(deaths), 'new death')} since the signed assessment: {title(signal)}",
        lead=f"Assessment {report.id} of {signal.id} was signed on {data}, and does not cover "
        f"{'this death' if len(deaths) == 1 else 'these deaths'}. Check whether its conclusion still holds.",
        link=f"{router.wording.link(signal)}/cases",
    )
    to = router.accounts([signal.owner] if signal.owner else [], signal.drug)
    post(router, "later deaths", f"{report.id} {sorted(map(sorted, deaths))}", message, to, signal.drug)
