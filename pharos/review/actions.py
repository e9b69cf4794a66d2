"""Actions on a signal, and the emerging safety issue whose notification is one of them."""

from datetime import date, timedelta
from typing import Annotated

from pydantic import Field, JsonValue
from pydantic.dataclasses import dataclass
from pydantic.json_schema import SkipJsonSchema

from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.common.staleness import check_unchanged
from pharos.home import Home
from pharos.records.review import Action, ActionKind, Completion, EmergingIssue, Reassignment
from pharos.records.signal import Signal, bulk
from pharos.review.changes import STRICT, Change, Day, SeenStamp, checked, checked_due, checked_owner, log, one_of
from pharos.store.engines.repository import Repository

# GVP IX.C.2.
NOTICE_WORKING_DAYS = 3
_SATURDAY = 5
_NOTIFY = "Report this emerging safety issue in writing."
# The API takes the action's number from the URL, so its schema leaves it out.
_Number = SkipJsonSchema[int]


def open_actions(records: Repository) -> list[tuple[Signal, Action]]:
    """The soonest due first. The signals are read without their series, and cannot be saved."""
    signals = records.scan(Signal, omit=bulk(), actions_open=True)
    found = [(signal, action) for signal in signals for action in signal.actions if action.done is None]
    return sorted(found, key=lambda pair: (pair[1].due, pair[0].id, pair[1].number))


@dataclass(frozen=True, config=STRICT)
class AddAction(Change):
    """Add an action. Its owner is chased until it is finished, also after the signal is closed."""

    text: str
    owner: str
    due: Day
    kind: Annotated[ActionKind, one_of(ActionKind, "kind of action")] = ActionKind.OTHER

    def apply(self, home: Home, signal: Signal, actor: str) -> None:
        text, due = checked(self.text, needed="Say what is to be done."), checked_due(self.due, home.clock().date())
        _add(home, signal, actor, self.kind, text, checked_owner(home, self.owner, signal.drug), due)


@dataclass(frozen=True, config=STRICT)
class ReassignAction(Change):
    """Give an action another owner or due date. What is not given stays as it is."""

    number: _Number = 0
    owner: str | None = None
    due: Day | None = None
    seen: SeenStamp = None

    def check(self, signal: Signal) -> None:
        action = _still_open(signal, self.number)
        check_unchanged(self.seen, action.owner, action.due, what="this action")

    def apply(self, home: Home, signal: Signal, actor: str) -> None:
        action = _still_open(signal, self.number)
        old, old_owner, old_due = _facts(action), action.owner, action.due
        if self.owner and self.owner != action.owner:
            action.owner = checked_owner(home, self.owner, signal.drug)
        if self.due and self.due != action.due:
            if signal.emerging and signal.emerging.action == self.number:
                raise UsageError("The deadline of an emerging safety issue cannot be moved.")
            action.due = checked_due(self.due, home.clock().date())
        if _facts(action) != old:
            action.reassignments.append(
                Reassignment(
                    at=home.clock(),
                    actor=actor,
                    old_owner=old_owner,
                    old_due=old_due,
                    owner=action.owner,
                    due=action.due,
                )
            )
            log(home, signal, actor, "action reassigned", _facts(action), old)


@dataclass(frozen=True, config=STRICT)
class FinishAction(Change):
    """Record that an action is done, or will not be."""

    number: _Number = 0
    note: str = ""
    cancel: Annotated[bool, Field(description="It will not be done; the note says why.")] = False

    def apply(self, home: Home, signal: Signal, actor: str) -> None:
        note = checked(self.note, needed="Say why the action is cancelled." if self.cancel else "")
        action = _still_open(signal, self.number)
        action.done = Completion(at=home.clock(), actor=actor, note=note, cancelled=self.cancel)
        log(home, signal, actor, "action cancelled" if self.cancel else "action finished", _facts(action))


@dataclass(frozen=True, config=STRICT)
class DeclareEmerging(Change):
    """Declare an emerging safety issue. This adds the action of notifying the authorities within three working days."""

    reason: str
    owner: Annotated[str | None, Field(description="Who notifies them. By default, you.")] = None

    def check(self, signal: Signal) -> None:
        if (earlier := signal.emerging) and signal.notification_owed:
            raise Conflict(f"{earlier.actor} has declared it already. The notification is due on {earlier.due}.")

    def apply(self, home: Home, signal: Signal, actor: str) -> None:
        reason = checked(self.reason, needed="Say why this is an emerging safety issue.")
        due = working_days_after(home.clock().date(), NOTICE_WORKING_DAYS)
        log(home, signal, actor, "emerging issue declared", {"due": due.isoformat()})
        name = checked_owner(home, self.owner, signal.drug) if self.owner else actor
        action = _add(home, signal, actor, ActionKind.NOTIFY_AUTHORITIES, _NOTIFY, name, due)
        signal.earlier_emerging = signal.declarations
        signal.emerging = EmergingIssue(at=home.clock(), actor=actor, reason=reason, due=due, action=action.number)


def working_days_after(day: date, count: int) -> date:
    """Monday to Friday. Public holidays differ by country and count as working days, so the date is never late."""
    while count:
        day += timedelta(days=1)
        count -= day.weekday() < _SATURDAY
    return day


def _add(home: Home, signal: Signal, actor: str, kind: ActionKind, text: str, owner: str, due: date) -> Action:
    number = len(signal.actions) + 1
    action = Action(at=home.clock(), actor=actor, number=number, kind=kind, text=text, owner=owner, due=due)
    signal.actions.append(action)
    log(home, signal, actor, "action added", _facts(action))
    return action


def _still_open(signal: Signal, number: int) -> Action:
    if not 1 <= number <= len(signal.actions):
        raise NotFound(f"{signal.id} has no action {number}.")
    action = signal.actions[number - 1]
    if done := action.done:
        raise Conflict(f"Action {number} was {done.word} by {done.actor} on {done.at:%Y-%m-%d}.")
    return action


def _facts(action: Action) -> dict[str, JsonValue]:
    return action.model_dump(mode="json", include={"number", "kind", "owner", "due"})
