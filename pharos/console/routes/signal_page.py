"""A signal's evidence: its page, its charts, and signals like it."""

from typing import get_args

from fastapi import APIRouter, Response

from pharos.console.charts import SignalChart, signal_picture
from pharos.console.context import Viewer
from pharos.console.pages import page
from pharos.console.review_panels import signal_panels
from pharos.evidence import literature
from pharos.evidence.similar import similar_signals

router = APIRouter()


@router.get("/signals/{signal_id}")
def signal_page(desk: Viewer, signal_id: str) -> Response:
    signal = desk.signal(signal_id)
    return page(
        desk.request,
        "signal",
        signal=signal,
        pictures={name: signal_picture(signal, name) for name in get_args(SignalChart)},
        **signal_panels(desk, signal),
        reports=desk.reports(signal_id=signal.id),
        search=literature.for_signal(desk.home, signal),
    )


@router.get("/signals/{signal_id}/charts/{name}.svg")
def signal_chart(desk: Viewer, signal_id: str, name: SignalChart, narrow: bool = False) -> Response:
    return signal_picture(desk.signal(signal_id), name).response(narrow)


@router.get("/signals/{signal_id}/similar")
def similar(desk: Viewer, signal_id: str) -> Response:
    signal = desk.signal(signal_id)
    found = similar_signals(desk.home, [signal], sees=desk.who.sees)
    return page(desk.request, "similar", signal=signal, similar=found[signal.id])
