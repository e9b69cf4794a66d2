"""One version of a drafted document, and its way to approval."""

import hashlib
from datetime import date, datetime
from enum import StrEnum
from typing import ClassVar, Literal

from pharos.records.audit import Audited
from pharos.records.base import Value

Form = Literal["summary", "assessment", "medwatch", "cioms", "psur"]
Meaning = Literal["review", "approval"]
Reminder = Literal["chase", "escalate", "stall"]


class DraftState(StrEnum):
    DRAFT = "draft"
    SUBMITTED = "submitted"
    STALLED = "stalled"
    APPROVED = "approved"
    # A later version was submitted while this one waited.
    SUPERSEDED = "superseded"

    @property
    def waiting(self) -> bool:
        return self in (DraftState.SUBMITTED, DraftState.STALLED)


class Signature(Value):
    name: str
    at: datetime
    meaning: Meaning
    content_hash: str


class Draft(Audited):
    """The id is the series and the version, as in `R-1A2B3C4D5E-v2`. No write changes a version's content."""

    kind: ClassVar[str] = "report"
    # Shared by all versions of one form about one subject.
    series: str
    version: int
    form: Form
    # Never holds patient-level data, so that it can go into a message.
    title: str
    source: str
    # The product, and the signal, where the document is about one.
    drug: str | None = None
    signal_id: str | None = None
    cutoff: date | None = None
    data_cut: str
    created_at: datetime
    created_by: str

    # A `pharos.documents.description.Document` as JSON text, which keeps the hashed bytes as they are. Lists omit it.
    content: str = ""
    content_hash: str
    # Only those who may read cases may read such a report.
    patient_level: bool = False

    state: DraftState = DraftState.DRAFT
    submitted_at: datetime | None = None
    submitted_by: str | None = None
    reminded: Reminder | None = None
    # Why an approver last sent it back.
    returned: str | None = None
    signatures: list[Signature] = []


def content_hash(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()
