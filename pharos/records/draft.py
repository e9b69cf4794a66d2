"""One version of a drafted document, what people wrote in it, and its way to approval."""

import hashlib
import json
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from pharos.records.audit import Audited
from pharos.records.base import Record, Value
from pharos.records.link import CaseKey
from pharos.records.source import Period

Form = Literal["summary", "assessment", "medwatch", "cioms", "psur"]
CaseForm = Literal["medwatch", "cioms"]
SignatureMeaning = Literal["review", "approval"]
ReminderStep = Literal["chase", "escalate", "stall"]
AnswerKind = Literal["text", "unknown", "not applicable"]

FORM_NAMES: dict[Form, str] = {
    "summary": "Signal summary",
    "assessment": "Signal assessment",
    "medwatch": "MedWatch 3500A",
    "cioms": "CIOMS I",
    "psur": "PSUR/PBRER",
}


class DraftState(StrEnum):
    DRAFT = "draft"
    SUBMITTED = "submitted"
    STALLED = "stalled"
    APPROVED = "approved"
    # A later version was made before this one was approved.
    SUPERSEDED = "superseded"
    DISCARDED = "discarded"

    @property
    def waiting(self) -> bool:
        return self in (DraftState.SUBMITTED, DraftState.STALLED)

    @property
    def live(self) -> bool:
        """Whether a version in this state can still be written in or approved."""
        return self is DraftState.DRAFT or self.waiting


class Signature(Value):
    # As it is printed.
    name: str
    account: str | None = None
    at: datetime
    meaning: SignatureMeaning
    content_hash: str


class Rejection(Value):
    """Someone sent a report back, or discarded it."""

    at: datetime
    by: str
    reason: str


class Edit(Value):
    """One edit of a section. For `unknown` and `not applicable`, the text is the reason."""

    key: str
    title: str
    answer: AnswerKind
    text: str
    by: str
    at: datetime
    # A hash of the section's evidence at the time, and its main figures in words.
    basis: str
    figures: str = ""
    # The boxes of a form that the writer ticked or unticked. In formats 1 and 2 their names are in the text instead.
    ticks: dict[str, bool] | None = None

    @property
    def empty(self) -> bool:
        """Whether this edit clears the section."""
        return not (self.text or self.ticks)


class Draft(Audited):
    """The id is the series and the version, as in `R-1A2B3C4D5E-v2`.

    No write changes a version's `content`. Its `edits` grow until it is submitted or signed.
    """

    kind: ClassVar[str] = "report"
    # Shared by all versions of one form about one subject.
    series: str
    version: int
    form: Form
    # Never holds patient-level data, so that it can go into a message.
    title: str
    source: str
    # What the document is about. A PSUR's period ends with its data lock point.
    drug: str | None = None
    signal_id: str | None = None
    case_id: str | None = None
    period: Period | None = None
    cutoff: date | None = None
    data_cut: str
    # For an assessment: where each source's change log stood.
    positions: dict[str, int] = {}
    created_at: datetime
    created_by: str
    # The time and data cut of the last redraft that gave the same content, if there was one.
    checked_at: datetime | None = None
    checked_cut: str = ""

    # A `pharos.documents.description.Document`, stored as JSON text so that the hashed bytes cannot change.
    content: str = ""
    # All edits, including those of earlier versions, oldest first. Listings omit this field and `content`.
    edits: list[Edit] = []
    content_hash: str
    # Only those who may read cases may read such a report.
    patient_level: bool = False

    # For lists: how many sections are empty, how many have changed figures, and who wrote in the document.
    gaps: int = 0
    moved: int = 0
    writers: list[str] = []
    # The people who drafted it or wrote in it since it was last approved. Text that was carried over does not count.
    workers: list[str] = []
    # The earlier report whose text it began with.
    carried_from: str | None = None

    state: DraftState = DraftState.DRAFT
    submitted_at: datetime | None = None
    # This and the `returned` fields are copied to the next version, so that it waits for the same people.
    submitted_by: str | None = None
    reminded: ReminderStep | None = None
    # Who replaced the submitted version before it was answered.
    withdrawn_by: str | None = None
    # Why an approver sent it back, until it is submitted again.
    returned: str | None = None
    returned_by: str | None = None
    returned_at: datetime | None = None
    # True until its writers have been told that it was sent back.
    return_untold: bool = False
    # Each time that it was sent back since the last approval, oldest first.
    send_backs: list[Rejection] = []
    discarded: Rejection | None = None
    signatures: list[Signature] = []

    @model_validator(mode="after")
    def _fill_in_older_formats(self) -> Self:
        """Format 1 has a PSUR's period only in its title. Formats 1 and 2 keep only the last sending back."""
        if self.form == "psur" and not self.period and (days := re.search(r"(\S+) to (\S+)$", self.title)):
            self.period = Period(start=date.fromisoformat(days[1]), end=date.fromisoformat(days[2]))
        if self.returned and not self.send_backs:
            at, by = self.returned_at or self.created_at, self.returned_by or "an approver"
            self.send_backs = [Rejection(at=at, by=by, reason=self.returned)]
        return self

    @property
    def caption(self) -> str:
        """The title for those who may read the report. It names the case, and so never goes into a message."""
        if not self.case_id:
            return self.title
        return f"{FORM_NAMES[self.form]}: case {self.case_id}" + (f", {self.drug}" if self.drug else "")

    @property
    def data_to(self) -> date | None:
        return self.period.end if self.period else self.cutoff

    @property
    def sealed(self) -> bool:
        """Whether this version is frozen, so that a further edit starts the next one."""
        return bool(self.submitted_at or self.signatures) or self.state != DraftState.DRAFT

    @property
    def authors(self) -> list[str]:
        """The people responsible for it: its submitter, and its `workers` or, if there are none, its `writers`."""
        return sorted({*(self.workers or self.writers), *([self.submitted_by.lower()] if self.submitted_by else [])})


class LaterDeaths(Record):
    """Deaths since the signed assessment with this id: those that a run has `seen`, and those `told` to the owner."""

    kind: ClassVar[str] = "later_deaths"
    seen: list[CaseKey] = []
    told: list[CaseKey] = []


def content_hash(content: str, edits: Sequence[Edit] = ()) -> str:
    return hashlib.sha256("\n".join([content, *map(_hashed, edits)]).encode()).hexdigest()


def _hashed(edit: Edit) -> str:
    """Only the listed fields are hashed, so that adding a field does not invalidate old signatures."""
    at = edit.at.astimezone(UTC).isoformat()
    fields = [edit.key, edit.title, edit.answer, edit.text, edit.by, at, edit.basis, edit.figures]
    return json.dumps(fields if edit.ticks is None else [*fields, sorted(edit.ticks.items())])
