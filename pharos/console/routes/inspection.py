"""The trail of a signal or a document, for an inspector."""

from fastapi import APIRouter, Response

from pharos.console.context import CaseReader
from pharos.console.pages import download
from pharos.documents.render import MEDIA_TYPES, FileFormat
from pharos.operations import trail

router = APIRouter()
api = APIRouter(prefix="/api/v1", tags=["v1"])


@router.get("/signals/{signal_id}/trail.{format}")
@api.get("/signals/{signal_id}/trail.{format}")
def signal_trail(desk: CaseReader, signal_id: str, format: FileFormat) -> Response:
    """Every step, who took it, and how long each stage took."""
    signal = desk.current(signal_id)
    file = trail.signal_trail(desk.home, signal, format, desk.who.name)
    return download(file, f"{signal.id}-trail.{format}", MEDIA_TYPES[format])


@router.get("/reports/{report_id}/trail.{format}")
@api.get("/reports/{report_id}/trail.{format}")
def report_trail(desk: CaseReader, report_id: str, format: FileFormat) -> Response:
    """The same for all versions of a document, with everything that was written in it."""
    report = desk.reports.get(report_id)
    file = trail.report_trail(desk.home, report, format, desk.who.name)
    return download(file, f"{report.series}-trail.{format}", MEDIA_TYPES[format])
