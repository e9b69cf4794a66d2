"""What every change by a person shares: the checks of what was typed, and one write with its audit event."""

from collections.abc import Callable
from datetime import date

from pydantic import JsonValue

from pharos.common.errors import UsageError
from pharos.common.wording import some
from pharos.home import Home
from pharos.records.account import Account
from pharos.records.signal import Signal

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


def find_signal(home: Home, signal_id: str) -> Signal:
    return home.records.require(Signal, signal_id.strip().upper())


def change_signal(home: Home, signal_id: str, change: Callable[[Signal], None]) -> Signal:
    signal = home.records.update(Signal, signal_id.strip().upper(), change)
    home.audit.settle([signal])
    return signal


def log(home: Home, signal: Signal, actor: str, action: str, new: dict[str, JsonValue], old: JsonValue = None) -> None:
    """The event is stored with the signal's next write."""
    new = new | {"data_cut": signal.data_cut}
    signal.pending_audit.append(home.audit.event(actor, action, signal.id, old=old, new=new, cutoff=signal.cutoff))
