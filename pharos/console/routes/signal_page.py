"""A signal's evidence: its page, its charts, the cases behind its counts, and signals like it."""

from typing import Any, get_args

from fastapi import APIRouter, Response

from pharos.accounts.rights import Right
from pharos.accounts.users import reviewers
from pharos.console import counts
from pharos.console.charts import SignalChart, signal_picture
from pharos.console.context import CaseReader, Desk, Viewer
from pharos.console.pages import page
from pharos.console.pagination import PageNumber
from pharos.console.routes.signals import CLOSINGS
from pharos.evidence import literature
from pharos.evidence.figure_queries import FigureQuery, figure_queries
from pharos.evidence.similar import similar_signals
from pharos.records.review import ActionKind, State
from pharos.records.signal import CurrentSignal
from pharos.review import decisions
from pharos.review.attachments import MAX_BYTES, attachments
from pharos.review.history import history
from pharos.review.series import reviewed_series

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
        **_review_panels(desk, signal),
        reports=desk.reports.find(signal=signal.id),
        search=literature.for_signal(desk.home, signal),
    )


@router.get("/signals/{signal_id}/charts/{name}.svg")
def signal_chart(desk: Viewer, signal_id: str, name: SignalChart, narrow: bool = False, source: str = "") -> Response:
    signal = desk.current(signal_id, brief=name != "onset").seen_in(source)
    return signal_picture(signal, name).response(narrow)


@router.get("/signals/{signal_id}/counts/{count}")
def counted_cases(
    desk: CaseReader, signal_id: str, count: counts.CountName, number: PageNumber = 1, source: str = ""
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


def _review_panels(desk: Desk, signal: CurrentSignal) -> dict[str, Any]:
    reads, decides = desk.who.may(Right.READ_CASES), desk.who.may(Right.DECIDE)
    attached = attachments(desk.home.records, signal.id) if reads else []
    # A validated signal is closed with its outcome, and an acknowledgement has its own button.
    hidden = (State.ACKNOWLEDGED, State.REFUTED, *([State.CLOSED] if signal.validated else []))
    return {
        "choices": [state for state in decisions.choices(signal) if state not in hidden],
        "closings": list(CLOSINGS) if decisions.takes_outcome(signal) else [],
        "reviewers": reviewers(desk.home, signal.drug) if decides else [],
        "events": history(signal, attached),
        "attached": [each for each in attached if not each.removed],
        "series": reviewed_series(desk.home, signal) if reads else None,
        "action_kinds": list(ActionKind),
        "most_megabytes": MAX_BYTES >> 20,
    }
