"""A signal: one clinical story about one product in one source."""

import hashlib
from collections.abc import Collection, Iterable
from datetime import date, datetime
from statistics import median
from typing import ClassVar, Literal

from pydantic import computed_field

from pharos.records.base import Value
from pharos.records.cases.selection import AnyOf
from pharos.records.delivery import Address, Carrier
from pharos.records.evidence import Listedness
from pharos.records.figures import Measures, Reason, Rise, Stage, Subgroup, Tier, Week
from pharos.records.review import Review

Level = Literal["term", "group"]
SignalLevel = Literal[Level, "deaths", "lot"]
"""Besides reactions, a product has two series that need no term: all its deaths, and each lot's serious cases."""

OpenedAs = Literal["rising", "standing", "designated", "targeted", "cluster", "raised"]

_BULK = (
    *("weekly", "course", "subgroups", "onset_days", "countries", "case_ids", "rise_case_ids"),
    "narrative_case_ids",
    *("terms", "reasons", "comments", "assignments", "raisings", "pending_audit", "paged_cases"),
)


class Page(Value):
    """A decision to wake someone."""

    at: datetime
    tier: Tier
    why_now: str
    # The terms that it names as its finding.
    terms: list[str] = []
    # The cases that no earlier page had told of; the deaths among them; and those that only a narrative puts there.
    cases: int = 0
    deaths: int = 0
    from_narratives: int = 0
    # Products that the cases cannot tell apart share one page. Each has its own signal, whose page has the same `key`.
    co_suspects: list[str] = []
    key: str = ""


class Signal(Carrier, Review):
    kind: ClassVar[str] = "signal"
    source: str
    drug: str
    level: SignalLevel
    reaction: str
    opened_at: datetime
    opened_as: OpenedAs

    # ANALYST's findings, renewed when new cases touch it or when it is read.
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
    # Days from the start of therapy to the event, in order.
    onset_days: list[int] = []
    # Newest first.
    case_ids: list[str] = []
    rise_case_ids: list[str] = []
    # Serious cases whose narrative affirms the reaction, though it is not coded. No count or ratio includes them.
    narrative_case_ids: list[str] = []
    # Changes when any of the cases does, which is when they must be read again.
    case_digest: str = ""
    # Lawyers' and late reports, cases whose reaction is the indication, and copies.
    explained_cases: int = 0
    listing: Listedness | None = None

    # The decisions to page, whatever became of the deliveries.
    paged: bool = False
    pages: list[Page] = []
    # The cases that its pages told of, and whether each was fatal by then.
    paged_cases: dict[str, bool] = {}
    # The first page that nobody has answered, and when it is to be escalated.
    unanswered_since: datetime | None = None
    escalate_at: datetime | None = None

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
    def condition(self) -> AnyOf:
        """Picks its cases from the product's."""
        return condition_of(self.level, self.terms, self.case_ids)

    @property
    def ticket(self) -> str | None:
        return self.thread(Address("jira", ""))

    @property
    def revision(self) -> int:
        """Grows with each page and decision. A form keeps it, to learn that someone else got there first."""
        return len(self.pages) + len(self.history)

    @property
    def median_onset(self) -> float | None:
        """In days, among the cases that give both dates."""
        return median(self.onset_days) if self.onset_days else None


def condition_of(level: SignalLevel, terms: Iterable[str], case_ids: Iterable[str]) -> AnyOf:
    if level == "deaths":
        return AnyOf("outcomes", ["DE"])
    return AnyOf("case_id", case_ids) if level == "lot" else AnyOf("terms", terms)


def signal_id(source: str, drug: str, level: SignalLevel, reaction: str) -> str:
    """The same story has the same id on every engine and in every run."""
    return "S-" + hashlib.sha256("\n".join((source, drug, level, reaction)).encode()).hexdigest()[:10].upper()


def bulk(*, but: Collection[str] = ()) -> list[str]:
    """The fields to omit when there may be thousands of signals to read."""
    return [name for name in _BULK if name not in but]
