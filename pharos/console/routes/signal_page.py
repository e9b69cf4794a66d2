"""A signal's evidence: its page, its charts, the cases behind its counts, and signals like it."""

from typing import get_args

from fastapi import APIRouter, Response

from pharos.accounts.rights import Right
from pharos.console import counts
from pharos.console.charts import SignalChart, signal_picture
from pharos.console.context import CaseReader, Desk, Viewer
from pharos.console.pages import page
from pharos.console.pagination import PageNumber
from pharos.console.review_panels import signal_panels
from pharos.evidence import literature
from pharos.evidence.figure_queries import FigureQuery, figure_queries
from pharos.evidence.similar import similar_signals
from pharos.records.signal import CurrentSignal

router = APIRouter()


@router.get("/signals/{signal_id}")
def signal_page(desk: Viewer, signal_id: str, source: str = "") -> Response:
    signal = desk.current(signal_id).seen_in(source)
    return page(
        desk.request,
        "signal",
        signal=signal,
        caveats=desk.caveats(signal),
        pictures={name: signal_picture(signal, name) for name in get_args(SignalChart)},
        queries=_queries(desk, signal),
        **signal_panels(desk, signal),
        reports=desk.reports.find(signal=signal.id),
        search=literature.for_signal(desk.home, signal),
    )


@router.get("/signals/{signal_id}/charts/{name}.svg")
def signal_chart(desk: Viewer, signal_id: str, name: SignalChart, narrow: bool = False, source: str = "") -> Response:
    signal = desk.current(signal_id, brief=name != "onset").seen_in(source)
    return signal_picture(signal, name).response(narrow)


@router.get("/signals/{signal_id}/counts/{count}")
def counted_cases(
    desk: CaseReader, signal_id: str, count: counts.Count, number: PageNumber = 1, source: str = ""
) -> Response:
    signal = desk.current(signal_id, brief=True).seen_in(source)
    paging, cases = counts.cases(desk, signal, count, number)
    return page(
        desk.request, "counted", signal=signal, count=count, paging=paging, cases=cases, caveats=desk.caveats(signal)
    )


@router.get("/signals/{signal_id}/similar")
def similar(desk: Viewer, signal_id: str) -> Response:
    signal = desk.current(signal_id, brief=True)
    found = similar_signals(desk.home, [signal], sees=desk.who.sees)
    return page(desk.request, "similar", signal=signal, similar=found[signal.id])


def _queries(desk: Desk, signal: CurrentSignal) -> dict[str, FigureQuery]:
    if not (desk.home.settings.elasticsearch.chosen and signal.data_cut):
        return {}
    dataset, case_ids = desk.dataset(signal.source), desk.who.may(Right.READ_CASES)
    return figure_queries(dataset, desk.home.settings, signal, case_ids=case_ids)
