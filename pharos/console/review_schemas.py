"""What the JSON API takes and gives for the work on signals."""

from datetime import date, datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from pharos.console.schemas import Reply
from pharos.records.case_review import Causality, Judgement
from pharos.records.periodic_review import Answer, Disposition, Extent, SignOff
from pharos.records.review import ActionKind, Conclusion, Origin, State
from pharos.review.decisions import Ruling
from pharos.review.periodic.reading import Line


class Request(BaseModel):
    # A misspelt field would otherwise be dropped without a word.
    model_config = ConfigDict(extra="forbid")


class Raised(Request):
    product: str
    reaction: str
    origin: Origin
    reason: str
    reference: str = Field("", description="The authority's procedure number, or the article's citation.")
    case_ids: list[str] = []
    source: str | None = Field(None, description="By default, the one with most cases of the pair.")
    group: bool = False


class Decided(BaseModel):
    state: State
    reason: str = ""
    outcome: Conclusion | None = Field(None, description="With the state `closed`.")
    important: bool | None = Field(None, description="Needed for a potential or identified risk.")

    @property
    def ruling(self) -> Ruling:
        return Ruling(self.state, self.reason, self.outcome, self.important)


class DecidedOne(Decided):
    seen: int | None = Field(None, description="The `revision` that you read; 409 if it has moved on.")


class DecidedMany(Decided, Request):
    ids: list[str] = []
    all_of: str | None = Field(None, description="A product: its open signals, less unanswered pages and deaths.")


class Assigned(BaseModel):
    owner: str = Field(description="Empty for nobody.")
    due: date | None = None
    clear_due: bool = False


class NewAction(Request):
    text: str
    owner: str
    due: date
    kind: ActionKind = ActionKind.OTHER


class Judged(Request):
    case_id: str
    source: str | None = None
    category: Causality | None = None
    excluded: str | None = Field(None, description="The reason, instead of a category.")
    comment: str = ""


class MemberRow(Reply):
    source: str
    case_id: str
    basis: str
    status: str
    judgement: Judgement | None


class AttachmentRow(Reply):
    id: str
    name: str
    url: str | None
    size: int
    sha256: str | None
    at: datetime
    actor: str


class ReviewRow(Reply):
    id: str
    drug: str
    number: int
    due: date
    opened_at: datetime
    opened_by: str
    counted_at: datetime
    since: date | None
    extents: list[Extent]
    pairs: int
    answered: int
    sign_off: SignOff | None


class StandingRow(Reply):
    drug: str
    due: date | None
    open: ReviewRow | None
    last_signed: ReviewRow | None


class PairRow(Reply):
    source: str
    reaction: str
    new: dict[str, int]
    total: dict[str, int]
    follow_ups: int
    flags: list[str]
    listing: str
    prr: float | None
    tier: str
    last_disposition: Disposition | None
    last_comment: str
    proposal: Disposition | None
    answer: Answer | None
    signal: str | None

    @classmethod
    def of(cls, line: Line) -> Self:
        now = {"proposal": line.proposal, "answer": line.answer, "signal": line.link and line.link.id}
        return cls.model_validate(vars(line.pair) | now)
