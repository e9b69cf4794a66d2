"""What every change by a person shares: the checks of what was typed, and one write with its audit event."""

from collections.abc import Callable, Collection
from datetime import date

from pydantic import JsonValue

from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import some
from pharos.home import Home
from pharos.records.account import Account
from pharos.records.signal import OpenedAs, Signal, Subject, signal_id

MAX_TEXT = 20_000


def checked(text: str, *, needed: str = "") -> str:
    """With `needed`, which is then the message, the text may not be empty."""
    if len(text) > MAX_TEXT:
        raise UsageError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT:,}.")
    if needed and not text.strip():
        raise UsageError(needed)
    return text.strip()


def checked_owner(home: Home, name: str, product: str) -> str:
    """The account of someone who can do the work. A team that has no accounts may name anyone."""
    from pharos.accounts.users import reviewers

    name = checked(name, needed="Name an owner.")
    if not home.records.last(Account):
        return name
    if name.lower() not in (able := reviewers(home, product)):
        others = f"These may: {some(able, 10)}." if able else "Nobody may yet: add one with `pharos users add`."
        raise UsageError(f"{name} has no account that may review {product}. {others}")
    return name.lower()


def checked_due(due: date, today: date) -> date:
    if due < today:
        raise UsageError(f"The due date {due} is in the past.")
    return due


def signal_by_id(home: Home, id: str) -> Signal | None:
    """The id of a signal that was merged into another gives that one."""
    id = id.strip().upper()
    return home.records.get(Signal, id) or next(
        (s for s in home.records.scan(Signal, has_merged=True) if id in s.ids), None
    )


def find_signal(home: Home, id: str) -> Signal:
    if signal := signal_by_id(home, id):
        return signal
    raise NotFound(f"There is no signal {id.strip().upper()}.")


def find_signals(home: Home, subjects: Collection[Subject]) -> dict[Subject, Signal]:
    """Those of them that have a signal."""
    found = home.records.scan(Signal, subject_key=[signal_id(*each) for each in subjects]) if subjects else ()
    return {signal.subject: signal for signal in found}


def new_id(subject: Subject, attempt: int) -> str:
    """A renamed product's signal may hold the usual id, so each further attempt at storing has another."""
    return signal_id(subject.drug + "\n" * attempt, subject.level, subject.reaction)


def new_signal(home: Home, subject: Subject, opened_as: OpenedAs, id: str | None = None) -> Signal:
    """With no figures yet."""
    now, id = home.clock(), id or signal_id(*subject)
    return Signal(
        id=id, **subject._asdict(), opened_at=now, opened_as=opened_as, changed_at=now, source="", cutoff=now.date()
    )


def change_signal(home: Home, id: str, change: Callable[[Signal], None]) -> Signal:
    signal = home.records.update(Signal, find_signal(home, id).id, change)
    home.audit.settle([signal])
    return signal


def log(home: Home, signal: Signal, actor: str, action: str, new: dict[str, JsonValue], old: JsonValue = None) -> None:
    """The event is stored with the signal's next write."""
    new = new | {"data_cut": signal.data_cut}
    signal.pending_audit.append(home.audit.event(actor, action, signal.id, old=old, new=new, cutoff=signal.cutoff))
