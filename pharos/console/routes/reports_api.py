"""Reports in the JSON API. A signature needs a password, and so has no route here."""

from datetime import date, datetime
from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, ConfigDict, Field

from pharos.accounts.rights import Right
from pharos.console.context import Approver, Desk, Viewer, Writer
from pharos.console.pagination import PageNumber, Paging
from pharos.console.routes.reports import DraftRequest, drafted, report_file
from pharos.console.schemas import Paged, Schema, paged
from pharos.documents import store
from pharos.documents.outdated import outdated
from pharos.documents.waiting import NextStep
from pharos.documents.writing import SectionChanges, SectionEntry
from pharos.records.draft import DraftState, Edit, Form, Rejection, Signature
from pharos.records.source import Period

api = APIRouter(prefix="/api/v1/reports", tags=["v1"])
_SIZE = 200


class ReportRow(Schema):
    id: str
    form: Form
    title: str
    source: str
    drug: str | None
    signal_id: str | None
    case_id: str | None
    period: Period | None
    cutoff: date | None
    state: DraftState
    created_at: datetime
    created_by: str
    content_hash: str
    patient_level: bool
    signatures: list[Signature]


class SectionRow(Schema):
    key: str
    title: str
    prompt: str
    conclusion: bool
    state: str = Field(
        description="gap, optional, written, unknown, not applicable, or moved: its figures have changed."
    )
    boxes: dict[str, bool] = Field(description="On a form: each box, and whether it is ticked.")
    figures: str
    written: Edit | None
    history: list[Edit]


class ReportWhole(ReportRow):
    # These two are empty for a viewer: an approver's reason may name a case.
    returned: str | None
    send_backs: list[Rejection]
    writers: list[str]
    revision: int = 0
    outdated: str | None = Field(None, description="Why it should be drafted again, if it should.")
    since: str | None = Field(None, description="For a signed assessment, the patients who have come since.")
    warnings: list[str] = Field([], description="For its writer. They are not printed.")
    sections: list[SectionRow] = []


class WaitingRow(Schema):
    report: ReportRow
    task: NextStep
    note: str
    since: datetime


class Writing(BaseModel):
    """It is saved whole or not at all."""

    model_config = ConfigDict(extra="forbid")

    sections: dict[str, SectionEntry] = Field(
        {}, description="By key. For unknown or not applicable, the text is the reason."
    )
    confirm: list[str] = Field([], description="The keys of moved sections whose text still holds.")
    rest: SectionEntry | None = Field(None, description="For every section that is still empty, conclusions aside.")
    confirm_rest: bool = Field(False, description="Confirm every moved section, conclusions aside.")
    seen: int | None = Field(
        None, ge=0, description="The `revision` that you read; 409 if your sections changed since."
    )


@api.get("", response_model=Paged[ReportRow])
def find_reports(
    desk: Viewer, signal_id: str = "", q: Annotated[str, Query(max_length=200)] = "", number: PageNumber = 1
) -> object:
    """Newest first. `q` is words to look for. A viewer is shown none that holds a case or written text."""
    found = desk.reports.find(q, signal=signal_id)
    paging = Paging(len(found), number, _SIZE)
    return paged(paging, paging.of(found))


@api.post("")
def draft_report(desk: Writer, wanted: DraftRequest) -> ReportWhole:
    """Gives the current version, which is a new one only if the content has changed."""
    return _read(desk, drafted(desk, wanted).id)


@api.get("/waiting", response_model=list[WaitingRow])
def waiting_reports(desk: Writer) -> object:
    """What waits for the token's account: to approve, revise, confirm, complete or submit."""
    return desk.reports.waiting()


@api.get("/{report_id}")
def read_report(desk: Viewer, report_id: str) -> ReportWhole:
    return _read(desk, report_id)


api.get("/{report_id}/file", name="download_report")(report_file)


@api.post("/{report_id}/sections")
def write_report(desk: Writer, report_id: str, body: Writing) -> ReportWhole:
    """Gives the live version, which is a new one if the last had been submitted or signed."""
    changes = SectionChanges(body.sections, body.confirm, body.rest, body.confirm_rest)
    return _read(desk, desk.reports.save(report_id, changes, body.seen).id)


@api.post("/{report_id}/redraft")
def redraft_report(desk: Writer, report_id: str) -> ReportWhole:
    """From today's data and reviews. The text stays, and a submission is withdrawn."""
    return _read(desk, desk.reports.redraft(report_id).id)


@api.post("/{report_id}/submit")
def submit_for_approval(desk: Writer, report_id: str) -> ReportRow:
    return ReportRow.model_validate(desk.reports.submit(report_id))


@api.post("/{report_id}/return")
def send_report_back(desk: Approver, report_id: str, reason: Annotated[str, Body(embed=True)]) -> ReportRow:
    return ReportRow.model_validate(desk.reports.send_back(report_id, reason))


@api.post("/{report_id}/discard")
def discard_report(desk: Writer, report_id: str, reason: Annotated[str, Body(embed=True)] = "") -> ReportRow:
    """The version that was last approved counts again."""
    return ReportRow.model_validate(desk.reports.discard(report_id, reason))


def _read(desk: Desk, report_id: str) -> ReportWhole:
    report = desk.reports.read(report_id, "json")
    whole = ReportWhole.model_validate(report)
    whole.revision, whole.outdated = len(report.edits), outdated(desk.home, report)
    whole.since = since.text if (since := desk.reports.since(report.id)) else None
    whole.warnings = store.document_of(report).warnings
    whole.sections = [SectionRow.model_validate(section) for section in store.sections_of(report)]
    if not desk.who.may(Right.READ_CASES):
        whole.returned, whole.send_backs = None, []
    return whole
