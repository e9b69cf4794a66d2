"""What people have done with a signal."""

from datetime import date, datetime
from enum import StrEnum

from pydantic import computed_field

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


class Origin(StrEnum):
    """What first drew attention to a signal."""

    DETECTION = "detection"
    REGULATOR = "regulator"
    LITERATURE = "literature"
    CASE = "case"
    STUDY = "study"
    PERIODIC_REVIEW = "periodic review"
    OTHER = "other"

    @classmethod
    def of_people(cls) -> list["Origin"]:
        return [origin for origin in cls if origin is not cls.DETECTION]


class Conclusion(StrEnum):
    """The outcomes of a validated signal's evaluation (GVP Annex I)."""

    REFUTED = "refuted"
    POTENTIAL_RISK = "potential risk"
    IDENTIFIED_RISK = "identified risk"


class ActionKind(StrEnum):
    """After GVP IX.C.7. A message names an action by its kind alone, since its text may name a case."""

    MORE_DATA = "more data"
    PSUR_REVIEW = "PSUR review"
    LABEL_VARIATION = "label variation"
    RISK_PLAN_UPDATE = "risk plan update"
    EDUCATIONAL_MATERIAL = "educational material"
    PRESCRIBER_LETTER = "prescriber letter"
    STUDY = "study"
    NOTIFY_AUTHORITIES = "notify authorities"
    OTHER = "other"


class Step(Value):
    """Who did something, and when. The free text of any step is patient-level."""

    at: datetime
    actor: str


class Decision(Step):
    """A step from the `old` state to `state`. They are equal for acknowledging a new page of a signal under review."""

    old: State
    state: State
    reason: str
    outcome: Conclusion | None = None
    # Of a risk: whether it bears on the benefit-risk balance or on public health.
    important: bool | None = None

    @property
    def conclusion(self) -> Conclusion | None:
        return Conclusion.REFUTED if self.state is State.REFUTED else self.outcome

    @property
    def verdict(self) -> str:
        """The decision in words, as in "closed as an important identified risk"."""
        if self.outcome in (None, Conclusion.REFUTED):
            return self.state
        risk = f"important {self.outcome}" if self.important else str(self.outcome)
        return f"{self.state} as {'an' if risk.startswith('i') else 'a'} {risk}"


class SignalComment(Step):
    text: str


class Assignment(Step):
    owner: str | None
    due: date | None


class Raising(Step):
    """A person's reason to open a signal, or to add to one that was open already."""

    origin: Origin
    reason: str
    # The authority's procedure number, or the article's citation.
    reference: str = ""
    # The source that they named, and the cases that it rests on there.
    # They join the reviewed series, however they are coded.
    source: str = ""
    case_ids: list[str] = []


class Completion(Step):
    note: str = ""
    cancelled: bool = False

    @property
    def word(self) -> str:
        return "cancelled" if self.cancelled else "finished"


class Reassignment(Step):
    """A change of an action's owner or due date."""

    old_owner: str
    old_due: date
    owner: str
    due: date


class Action(Step):
    """Something to be done about a signal. It stays open even if the signal is closed."""

    number: int
    kind: ActionKind
    text: str
    owner: str
    due: date
    done: Completion | None = None
    reassignments: list[Reassignment] = []

    def overdue(self, today: date) -> bool:
        return self.done is None and self.due < today

    @property
    def standing(self) -> str:
        return f"{self.done.word} by {self.done.actor}" if self.done else f"with {self.owner}, due {self.due}"


class EmergingIssue(Step):
    """A declaration under GVP IX.C.2. `action` is the number of the action to notify the authorities by `due`."""

    reason: str
    due: date
    action: int


class Review(Value):
    """The fields of a signal that people write, and a run leaves alone."""

    state: State = State.NEW
    owner: str | None = None
    due: date | None = None
    history: list[Decision] = []
    comments: list[SignalComment] = []
    assignments: list[Assignment] = []
    origin: Origin = Origin.DETECTION
    raisings: list[Raising] = []
    actions: list[Action] = []
    # The latest declaration, and those before it.
    emerging: EmergingIssue | None = None
    earlier_emerging: list[EmergingIssue] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Conclusion | None:
        return self.ending.conclusion if self.ending else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def important(self) -> bool | None:
        return self.ending.important if self.ending else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def actions_open(self) -> bool:
        return any(action.done is None for action in self.actions)

    @property
    def ending(self) -> Decision | None:
        """The decision that ended the signal, or None while it is open."""
        if not self.state.ended:
            return None
        return next((step for step in reversed(self.history) if step.outcome or step.old is not step.state), None)

    @property
    def validated(self) -> bool:
        """Whether it has been validated, and not dismissed since."""
        verdicts = [step.state for step in self.history if step.state in (State.VALIDATED, State.NON_VALIDATED)]
        return verdicts[-1:] == [State.VALIDATED]

    @property
    def declarations(self) -> list[EmergingIssue]:
        """Each time that it was declared an emerging safety issue, oldest first."""
        return [*self.earlier_emerging, self.emerging] if self.emerging else []

    def emerging_issue_of(self, action: Action) -> EmergingIssue | None:
        """The emerging issue, if this is the action to notify the authorities of it."""
        return self.emerging if self.emerging and self.emerging.action == action.number else None

    @property
    def notification_owed(self) -> bool:
        """Whether it is an emerging safety issue of which the authorities have yet to be told."""
        return self.emerging is not None and self.actions[self.emerging.action - 1].done is None
