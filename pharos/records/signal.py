"""A signal: a product and a reaction, with one history of decisions, and figures source by source."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime, timedelta
from statistics import median
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, computed_field, field_serializer

from pharos.records.base import Record, Value
from pharos.records.cases.selection import AnyOf
from pharos.records.delivery import Address, Carrier
from pharos.records.evidence import Listedness
from pharos.records.figures import Measures, Reason, Rise, Stage, Subgroup, Tier, Week
from pharos.records.review import Review

Level = Literal["term", "group"]
SignalLevel = Literal[Level, "deaths", "lot"]
"""Besides reactions, a product has two series that need no term: all its deaths, and each lot's serious cases."""

OpenedAs = Literal["rising", "standing", "designated", "targeted", "cluster", "raised"]

MERGER = "PHAROS"
"""The name under which a merged signal is reopened if its parts had different states."""

_BULK = ("terms", "reasons", "annotations", "last_weeks", "comments", "assignments", "raisings", "pending_audit")
# How long a rise stays on a signal after its last case.
_RISE_LASTS = timedelta(weeks=28)
_NO_CASES = Measures.model_construct(cases=0, drug_cases=0, reaction_cases=0, total_cases=0)


class Subject(NamedTuple):
    """What a signal is about."""

    drug: str
    level: SignalLevel
    reaction: str


class Figures(Value):
    """A signal's figures in one source, as of `cutoff`. Without a `data_cut`, nothing has been counted yet."""

    source: str
    # For a source without dates, `dated` is False and `cutoff` is the day of the count. Show `data_to` instead.
    cutoff: date
    dated: bool = True
    data_cut: str = ""
    # In the source's change log.
    position: int | None = None
    tier: Tier = Tier.NONE
    measures: Measures = Field(default_factory=lambda: _NO_CASES)
    serious_cases: int = 0
    deaths: int = 0
    # The terms that count towards it. Deaths and lots have those that their rise named.
    terms: list[str] = []
    rise: Rise | None = None
    # Why the rise did not page.
    held_back: str | None = None
    listing: Listedness | None = None
    reasons: list[Reason] = []
    priority: float = 0
    priority_text: str = ""
    # Cases in each of the `queue_weeks`. None for a week that the source does not cover.
    last_weeks: list[int | None] = []
    # Computed from its newest cases. `own_share` is their mean weight, which is lower for a case with many drugs and
    # terms.
    # `case_points` are their priority points, and None until they have been read.
    own_share: float = 1
    case_points: dict[str, int] | None = None

    @property
    def data_to(self) -> date | None:
        """The last day that the data covers. None if the source has no dates, or the signal has no source."""
        return self.cutoff if self.dated and self.source else None

    @property
    def extent(self) -> str:
        """`data_to` in words, to follow the source's name."""
        return f"up to {self.cutoff}" if self.data_to else "undated"

    @property
    def states_seriousness(self) -> bool:
        """Whether any case but a death says if it is serious. If none does, `serious_cases` counts all cases."""
        return all(reason.figures.get("stated", True) for reason in self.reasons if reason.code == "seriousness")

    @property
    def recent_weeks(self) -> list[Week]:
        """`last_weeks`, for a chart."""
        weeks = zip(queue_weeks(self.cutoff), self.last_weeks, strict=False)
        return [Week(monday, cases, 0) for monday, cases in weeks if cases is not None]


class Evidence(Figures):
    """All that one source's present cases say about a signal. It is computed when asked for, and never stored."""

    weekly: list[Week] = []
    countries: dict[str, int] = {}
    course: list[Stage] = []
    subgroups: list[Subgroup] = []
    # Days from the start of therapy to the event, in order.
    onset_days: list[int] = []
    # Newest first.
    case_ids: list[str] = []
    # How many patients those cases are, after removing duplicates and the cases that reviewers excluded.
    patients: int | None = None
    rise_case_ids: list[str] = []
    # Which cases the rise counts, and how many other cases of the same days were in another page.
    rise_counts: Literal["deaths", "serious cases", "cases"] = "cases"
    rise_paged_elsewhere: int = 0
    # Serious cases whose narrative affirms the reaction, though it is not coded. No count or ratio includes them.
    narrative_case_ids: list[str] = []
    narrative_deaths: int = 0
    # If the source records none, `deaths` has only the cases that are coded with a term such as Death.
    records_outcomes: bool = True
    # Lawyers' and late reports, and cases whose reaction is the indication.
    explained_cases: int = 0
    # The other drugs that most of its cases have.
    co_drugs: list[str] = []
    # The cases of its pages, and whether each was fatal by then.
    paged_cases: dict[str, bool] = {}

    @field_serializer("cutoff")
    def _no_date_if_undated(self, cutoff: date) -> date | None:
        return cutoff if self.dated else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def case_digest(self) -> str:
        return hashlib.sha256("\n".join(self.case_ids).encode()).hexdigest()[:16]

    @property
    def median_onset(self) -> float | None:
        """The median days to onset, among the cases that give both dates."""
        return median(self.onset_days) if self.onset_days else None


class RecordedExcess(Value):
    """What a signal keeps of an excess of cases in one source."""

    at: datetime
    source: str = ""
    rise: Rise | None = None
    # Its terms, its deaths, and how many of its cases have the reaction only in their narrative.
    terms: list[str] = []
    deaths: int = 0
    from_narratives: int = 0
    # The product's spike of reports of all kinds at the time, if it had one.
    volume: Reason | None = None


class UnpagedFinding(RecordedExcess):
    # Why it did not page, though it was beyond chance.
    held_back: str | None = None


class Page(RecordedExcess):
    """An alert that someone must answer, with the figures that it was sent with."""

    tier: Tier
    why_now: str
    cases: int = 0
    # Products that the cases cannot tell apart share one page. Each has its own signal, whose page has the same `key`.
    co_suspects: list[str] = []
    key: str = ""
    # In the source's change log.
    position: int | None = None
    figures: Figures | None = None
    # As `Evidence.patients`.
    patients: int | None = None
    weekly: list[Week] = []
    # What people had last decided, without their reason.
    earlier_decision: str | None = None


class RiseCases(Record):
    """The cases of a signal's unpaged finding in one source. The id is the signal's and the source's."""

    kind: ClassVar[str] = "rise_cases"
    case_ids: list[str] = []


class Merged(Value):
    """A signal that became part of another, as it stood then."""

    id: str
    at: datetime
    source: str
    standing: str
    owner: str | None = None
    ticket: str | None = None


class Signal(Carrier, Review, Figures):
    """A stored signal. The figures at its top level are those last published for one source: see `set_figures`."""

    kind: ClassVar[str] = "signal"
    drug: str
    level: SignalLevel
    reaction: str
    opened_at: datetime
    opened_as: OpenedAs
    changed_at: datetime
    other_sources: Sequence[Figures] = ()
    # Terms and groups that are reported in the same cases, and so have no signal of their own. They are no synonyms.
    related: list[str] = []
    merged: list[Merged] = []

    # Set when ANALYST decides to page, whether or not the messages arrive.
    paged: bool = False
    pages: list[Page] = []
    # The latest of each source.
    unpaged_findings: list[UnpagedFinding] = []
    # Reasons that were added after its last page, each with its date.
    annotations: list[Reason] = []
    # The first page that nobody has answered, and when it is to be escalated.
    unanswered_since: datetime | None = None
    escalate_at: datetime | None = None
    # Later rises in the wave that its page began, not yet sent: a sentence for each, by signal and source.
    wave_updates: dict[str, str] = {}
    wave_told_at: datetime | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def subject_key(self) -> str:
        """The key for finding a signal by subject. Its id will not do, as that depends on how it was opened."""
        return signal_id(*self.subject)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def escalating(self) -> bool:
        return self.escalate_at is not None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ticket_open(self) -> bool:
        return not self.state.ended and self.ticket is not None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def wave_waiting(self) -> bool:
        return bool(self.wave_updates)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def has_merged(self) -> bool:
        return bool(self.merged)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def page_keys(self) -> list[str]:
        return [page.key for page in self.pages]

    @property
    def subject(self) -> Subject:
        return Subject(self.drug, self.level, self.reaction)

    @property
    def name(self) -> str:
        return f"{self.drug} – {self.reaction}"

    @property
    def ids(self) -> list[str]:
        """Every id under which the audit log may know it."""
        return [self.id, *(each.id for each in self.merged)]

    @property
    def disagreement(self) -> str | None:
        """A note on how its merged signals disagreed. It is None again once someone has decided."""
        return self.history[-1].reason if self.history and self.history[-1].actor == MERGER else None

    @property
    def ticket(self) -> str | None:
        return self.thread(Address("jira", ""))

    @property
    def revision(self) -> int:
        """Grows with each page and decision. A form sends it back, so that a conflicting change is detected."""
        return len(self.pages) + len(self.history)

    @property
    def badge(self) -> Tier:
        """The tier that people see. If the pair's own tier is NONE, it is that of the last page."""
        return self.pages[-1].tier if self.pages and self.tier is Tier.NONE else self.tier

    @property
    def by_source(self) -> Sequence[Figures]:
        """The figures of each source that has the product, its own first."""
        return [figures_only(self), *self.other_sources] if self.source else []

    def figures_in(self, source: str) -> Figures | None:
        return next((each for each in self.by_source if each.source == source), None)

    def seen_in(self, source: str) -> Self:
        """A copy for display, with that source's figures as its own."""
        if source == self.source or not (figures := self.figures_in(source)):
            return self
        others = [each for each in self.by_source if each.source != source]
        return self.model_copy(update={**dict(figures), "other_sources": others})

    def finding_in(self, source: str, cutoff: date) -> Page | UnpagedFinding | None:
        """The recent rise to show for this source: that of the last page, or else the unpaged one."""
        found: list[Page | UnpagedFinding] = [*reversed(self.pages), *self.unpaged_findings]
        return next((f for f in found if f.source == source and f.rise and cutoff - f.rise.end <= _RISE_LASTS), None)

    def set_figures(self, figures: Sequence[Figures]) -> None:
        """Put one source's figures at the top level: the one that last paged or was named, else the most urgent."""
        named = [*filter(None, [r.source for r in self.raisings] + [page.source for page in self.pages])][-1:]

        def urgency(each: Figures) -> tuple[object, ...]:
            counts, has_cases = each.measures, bool(each.measures.cases or each.rise)
            chosen = each.source in named
            return has_cases, chosen, each.priority, counts.cases, counts.drug_cases, each.source == self.source

        first, *others = sorted(sorted(figures, key=lambda each: each.source), key=urgency, reverse=True)
        self.other_sources = [each for each in others if each.measures.drug_cases or each.rise]
        highest = max([first, *self.other_sources], key=lambda each: each.priority)
        vars(self).update(dict(first), priority=highest.priority, priority_text=highest.priority_text)


class CurrentSignal(Signal, Evidence):
    """A signal with the evidence of the present cases. It cannot be saved."""

    other_sources: Sequence[Evidence] = ()

    @property
    def by_source(self) -> Sequence[Evidence]:
        return [Evidence.model_construct(**_fields(Evidence, self)), *self.other_sources] if self.source else []

    @property
    def condition(self) -> AnyOf:
        """The condition that selects its cases among the product's, in its main source."""
        return condition_of(self.level, self.terms, self.case_ids)


def queue_weeks(cutoff: date) -> list[date]:
    """The Mondays of the weeks that the queue shows."""
    return [cutoff - timedelta(days=cutoff.weekday(), weeks=n) for n in reversed(range(26))]


def figures_only(evidence: Figures) -> Figures:
    """The part of the evidence that may be stored."""
    return Figures.model_construct(**_fields(Figures, evidence))


def condition_of(level: SignalLevel, terms: Iterable[str], case_ids: Iterable[str]) -> AnyOf:
    if level == "deaths":
        return AnyOf("outcomes", ["DE"])
    return AnyOf("case_id", case_ids) if level == "lot" else AnyOf("terms", terms)


def signal_id(drug: str, level: SignalLevel, reaction: str, source: str = "") -> str:
    """The id of a new signal, the same on every engine. A run passes the `source` in which it found the signal."""
    parts = (source, drug, level, reaction) if source else (drug, level, reaction)
    return "S-" + hashlib.sha256("\n".join(parts).encode()).hexdigest()[:10].upper()


def bulk(*, but: Collection[str] = ()) -> list[str]:
    """The fields to omit when there may be thousands of signals to read."""
    return [name for name in _BULK if name not in but]


def all_but(names: Collection[str]) -> list[str]:
    """The fields to omit so as to read only these."""
    return [name for name in (*Signal.model_fields, *Signal.model_computed_fields) if name not in names]


def _fields(model: type[Figures], whole: Figures) -> dict[str, Any]:
    return {name: vars(whole)[name] for name in model.model_fields}
