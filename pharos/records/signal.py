"""A signal: one clinical story about one product in one source."""

import hashlib
from collections.abc import Collection
from datetime import date, datetime
from enum import StrEnum
from typing import ClassVar, Literal

from pydantic import computed_field

from pharos.records.base import Value
from pharos.records.delivery import Address, Carrier
from pharos.records.evidence import Listedness
from pharos.records.figures import Measures, Reason, Rise, Stage, Subgroup, Tier, Week

Level = Literal["term", "group"]

_BULK = (
    *("weekly", "course", "subgroups", "onset_days", "countries", "case_ids", "embedding"),
    *("terms", "reasons", "comments", "pending_audit"),
)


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


class Snapshot(Value):
    """How things stood when people last heard of a signal or ended it. Only a change from this is news."""

    tier: Tier
    cases: int
    deaths: int
    cutoff: date | None = None


class Page(Value):
    """A decision to wake someone."""

    at: datetime
    tier: Tier
    why_now: str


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


class Signal(Carrier):
    kind: ClassVar[str] = "signal"
    source: str
    drug: str
    level: Level
    reaction: str
    opened_at: datetime
    opened_as: Literal["rising", "standing", "designated"]

    # ANALYST's findings, renewed by each run with new data.
    changed_at: datetime
    cutoff: date
    data_cut: str
    tier: Tier
    measures: Measures
    rise: Rise | None = None
    # The stored terms that count towards it, and the other terms and groups that tell the same story.
    terms: list[str] = []
    related: list[str] = []
    serious_cases: int = 0
    deaths: int = 0
    reasons: list[Reason] = []
    # Why a rise was not paged.
    held_back: str | None = None
    priority: float = 0
    priority_text: str = ""
    weekly: list[Week] = []
    countries: dict[str, int] = {}
    course: list[Stage] = []
    subgroups: list[Subgroup] = []
    # Days from the start of therapy to the event, in order. Of more than 200, evenly spaced quantiles.
    onset_days: list[int] = []
    # Newest first.
    case_ids: list[str] = []
    # Changes when any of the cases does, which is when they must be read again.
    case_digest: str = ""
    # Lawyers' reports, cases whose reaction is the indication, and copies.
    explained_cases: int = 0
    listing: Listedness | None = None
    # Once it is paged, the reaction as a vector, for kNN queries in Elasticsearch.
    embedding: list[float] | None = None

    # The decisions to page, whatever became of the deliveries.
    paged: bool = False
    pages: list[Page] = []
    last_heard: Snapshot | None = None
    # The first page that nobody has answered, and when it is to be escalated.
    unanswered_since: datetime | None = None
    escalate_at: datetime | None = None

    # The review.
    state: State = State.NEW
    owner: str | None = None
    due: date | None = None
    history: list[Decision] = []
    comments: list[Comment] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def escalating(self) -> bool:
        return self.escalate_at is not None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ticket_open(self) -> bool:
        return not self.state.ended and self.ticket is not None

    @property
    def name(self) -> str:
        return f"{self.drug} – {self.reaction}"

    @property
    def ticket(self) -> str | None:
        return self.thread(Address("jira", ""))

    @property
    def revision(self) -> int:
        """Grows with each page and decision. A form keeps it, to learn that someone else got there first."""
        return len(self.pages) + len(self.history)

    @property
    def standing(self) -> Snapshot:
        cases = self.measures.cases - self.explained_cases
        return Snapshot(tier=self.tier, cases=cases, deaths=self.deaths, cutoff=self.cutoff)


def signal_id(source: str, drug: str, level: Level, reaction: str) -> str:
    """The same story has the same id on every engine and in every run."""
    return "S-" + hashlib.sha256("\n".join((source, drug, level, reaction)).encode()).hexdigest()[:10].upper()


def bulk(*, but: Collection[str] = ()) -> list[str]:
    """The fields to omit when there may be thousands of signals to read."""
    return [name for name in _BULK if name not in but]
