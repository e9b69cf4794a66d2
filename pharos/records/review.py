"""What people have done with a signal."""

from datetime import date, datetime
from enum import StrEnum

from pharos.records.base import Value


class State(StrEnum):
    NEW = "new"
    ACKNOWLEDGED = "acknowledged"
    UNDER_REVIEW = "under review"
    VALIDATED = "validated"
    NON_VALIDATED = "non-validated"
    REFUTED = "refuted"
    CLOSED = "closed"

    @property
    def ended(self) -> bool:
        return self in (State.NON_VALIDATED, State.REFUTED, State.CLOSED)


class Decision(Value):
    """A step in the review. `old` equals `state` when someone answers a new page about a signal in hand."""

    at: datetime
    actor: str
    old: State
    state: State
    reason: str


class Comment(Value):
    at: datetime
    actor: str
    text: str


class Review(Value):
    """The fields of a signal that people write, and a run leaves alone."""

    state: State = State.NEW
    owner: str | None = None
    due: date | None = None
    history: list[Decision] = []
    comments: list[Comment] = []
