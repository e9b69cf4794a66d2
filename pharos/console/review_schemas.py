"""What the JSON API takes and gives for the work on signals."""

from datetime import date, datetime
from typing import Self

from pharos.console.schemas import Reply
from pharos.records.case_review import Judgement
from pharos.records.periodic_review import Answer, Disposition, Extent, SignOff
from pharos.review.periodic.reading import Line


class MemberRow(Reply):
    source: str
    case_id: str
    basis: str
    status: str
    judgement: Judgement | None
    counted_as: tuple[str, str] | None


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
