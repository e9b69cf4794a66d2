"""What the JSON API answers with. Each lists its fields, so that one added to a record is not exposed by accident."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Generic, Self, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from pharos.accounts.rights import Right
from pharos.console.context import Desk
from pharos.console.pagination import Paging
from pharos.records.evidence import Listedness
from pharos.records.figures import Measures, Reason, Rise, Stage, Subgroup, Tier, Week
from pharos.records.review import (
    Action,
    Assignment,
    Conclusion,
    Decision,
    EmergingIssue,
    Origin,
    Raising,
    SignalComment,
    State,
)
from pharos.records.signal import Page, Signal, SignalLevel

T = TypeVar("T")


class Schema(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Paged(Schema, Generic[T]):
    total: int
    page: int
    pages: int
    items: list[T]
    # Why figures are missing or may mislead.
    notes: list[str] = []


def paged(paging: Paging, items: object, **more: object) -> dict[str, object]:
    return {"total": paging.total, "page": paging.number, "pages": paging.pages, "items": items, **more}


# Null for a source without dates.
_DATA_TO = AliasChoices("data_to", "cutoff")


class SourceFiguresRow(Schema):
    source: str
    cutoff: date | None = Field(validation_alias=_DATA_TO)
    tier: Tier
    measures: Measures
    serious_cases: int
    deaths: int
    rise: Rise | None
    held_back: str | None


class SignalRow(Schema):
    """Its figures are those of `source`."""

    id: str
    source: str
    drug: str
    level: SignalLevel
    reaction: str
    tier: Tier
    state: State
    paged: bool
    priority: float
    owner: str | None
    due: date | None
    opened_at: datetime
    unanswered_since: datetime | None
    cutoff: date | None = Field(validation_alias=_DATA_TO)
    data_cut: str
    measures: Measures
    rise: Rise | None
    serious_cases: int
    deaths: int
    held_back: str | None
    reasons: list[Reason]
    listing: Listedness | None
    origin: Origin
    outcome: Conclusion | None
    important: bool | None
    by_source: list[SourceFiguresRow]
    current: bool = Field(
        False, description="False if data has come in since `cutoff`, and the figures may have moved."
    )

    @classmethod
    def each(cls, desk: Desk, signals: Iterable[Signal]) -> list[Self]:
        return [cls.model_validate(one).model_copy(update={"current": desk.is_current(one)}) for one in signals]


class SignalWhole(SignalRow):
    revision: int
    terms: list[str]
    related: list[str]
    weekly: list[Week]
    countries: dict[str, int]
    course: list[Stage]
    subgroups: list[Subgroup]
    median_onset: float | None
    narrative_cases: int = 0
    disagreement: str | None
    notes: list[str] = []
    pages: list[Page]
    # Null for a viewer: what people write may name a case.
    history: list[Decision] | None
    comments: list[SignalComment] | None
    raisings: list[Raising] | None
    assignments: list[Assignment] | None
    actions: list[Action] | None
    emerging: EmergingIssue | None

    @classmethod
    def shown(cls, desk: Desk, signal_id: str) -> Self:
        """With current figures, as on the signal's page."""
        signal = desk.current(signal_id)
        about = {"current": desk.is_current(signal), "notes": desk.caveats(signal)}
        written = ("history", "comments", "raisings", "assignments", "actions", "emerging")
        hidden = dict.fromkeys(() if desk.who.may(Right.READ_CASES) else written)
        narrated = {"narrative_cases": len(signal.narrative_case_ids)}
        return cls.model_validate(signal).model_copy(update=about | narrated | hidden)


class ScreenRow(Measures):
    drug: str
    reaction: str
    tier: Tier
    source: str
    # The drugs of a class, or the ingredient that a brand stands for.
    counted_as: str | None = None


class CaseRow(Schema):
    case_id: str
    report_date: date | None
    age_years: float | None
    sex: str | None
    country: str | None
    reporter: str | None
    outcomes: list[str]
    suspect_drugs: list[str]
    terms: list[str]


class SourceRow(Schema):
    id: str
    cases: int
    cutoff: date | None
    data_cut: str


class StatusRow(Schema):
    sources: list[SourceRow]
    problems: list[str]
