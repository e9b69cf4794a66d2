"""Actions on a signal, and the emerging safety issue whose notification is one of them."""

from datetime import date, timedelta

from pydantic import JsonValue

from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.common.staleness import check_unchanged
from pharos.home import Home
from pharos.records.review import Action, ActionKind, Completion, EmergingIssue, Reassignment
from pharos.records.signal import Signal, bulk
from pharos.review.changes import change_signal, checked, checked_due, checked_owner, log
from pharos.store.engines.repository import Repository

# GVP IX.C.2.
NOTICE_WORKING_DAYS = 3
_SATURDAY = 5
_NOTIFY = "Report this emerging safety issue in writing."


def open_actions(records: Repository) -> list[tuple[Signal, Action]]:
    """The soonest due first. The signals are read without their series, and cannot be saved."""
    signals = records.scan(Signal, omit=bulk(), actions_open=True)
    found = [(signal, action) for signal in signals for action in signal.actions if action.done is None]
    return sorted(found, key=lambda pair: (pair[1].due, pair[0].id, pair[1].number))


def add_action(
    home: Home, signal_id: str, text: str, actor: str, *, owner: str, due: date, kind: ActionKind = ActionKind.OTHER
) -> Signal:
    text, due = checked(text, needed="Say what is to be done."), checked_due(due, home.clock().date())

    def change(signal: Signal) -> None:
        _add(home, signal, actor, kind, text, checked_owner(home, owner, signal.drug), due)

    return change_signal(home, signal_id, change)


def reassign_action(
    home: Home,
    signal_id: str,
    number: int,
    actor: str,
    *,
    owner: str | None = None,
    due: date | None = None,
    seen: str | None = None,
) -> Signal:
    """Changes what is given. `seen` is the stamp of the owner and date that the person was looking at."""

    def change(signal: Signal) -> None:
        action = _still_open(signal, number)
        check_unchanged(seen, action.owner, action.due, what="this action")
        old, old_owner, old_due = _facts(action), action.owner, action.due
        if owner and owner != action.owner:
            action.owner = checked_owner(home, owner, signal.drug)
        if due and due != action.due:
            if signal.emerging and signal.emerging.action == number:
                raise UsageError("The deadline of an emerging safety issue cannot be moved.")
            action.due = checked_due(due, home.clock().date())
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

    return change_signal(home, signal_id, change)


def finish_action(
    home: Home, signal_id: str, number: int, actor: str, note: str = "", *, cancel: bool = False
) -> Signal:
    note = checked(note, needed="Say why the action is cancelled." if cancel else "")

    def change(signal: Signal) -> None:
        action = _still_open(signal, number)
        action.done = Completion(at=home.clock(), actor=actor, note=note, cancelled=cancel)
        log(home, signal, actor, "action cancelled" if cancel else "action finished", _facts(action))

    return change_signal(home, signal_id, change)


def declare_emerging(home: Home, signal_id: str, reason: str, actor: str, *, owner: str | None = None) -> Signal:
    """Starts the three working days. Notifying is an action, of `owner` or else of whoever declares."""
    reason = checked(reason, needed="Say why this is an emerging safety issue.")

    def change(signal: Signal) -> None:
        if (earlier := signal.emerging) and signal.notification_owed:
            raise Conflict(f"{earlier.actor} has declared it already. The notification is due on {earlier.due}.")
        due = working_days_after(home.clock().date(), NOTICE_WORKING_DAYS)
        log(home, signal, actor, "emerging issue declared", {"due": due.isoformat()})
        name = checked_owner(home, owner, signal.drug) if owner else actor
        action = _add(home, signal, actor, ActionKind.NOTIFY_AUTHORITIES, _NOTIFY, name, due)
        signal.earlier_emerging = signal.declarations
        signal.emerging = EmergingIssue(at=home.clock(), actor=actor, reason=reason, due=due, action=action.number)

    return change_signal(home, signal_id, change)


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
