"""What a person can do in a review is defined once, as a class: its arguments, its conflict check and its audit entry.

The command line, Python, the JSON API and the forms only build one and call `record`, which checks the person's rights.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, JsonValue, ValidationError
from pydantic.json_schema import SkipJsonSchema

from pharos.accounts.rights import Principal, Right, Role
from pharos.accounts.users import reviewers
from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import some
from pharos.home import Home
from pharos.records.account import Account
from pharos.records.signal import OpenedAs, Signal, Subject, signal_id
from pharos.review.typed import choice, day

MAX_TEXT = 20_000
# A misspelt field would otherwise be ignored.
STRICT = ConfigDict(extra="forbid")

Actor = Principal | str
"""A name alone is trusted. It comes from the command line, Python, or a channel that has checked it."""


def _as_typed(read: Callable[[Any], object]) -> BeforeValidator:
    def validate(typed: object) -> object:
        try:
            return read(typed) if isinstance(typed, str | date) else typed
        except UsageError as error:
            raise ValueError(str(error).removesuffix(".")) from None

    return BeforeValidator(validate)


Day = Annotated[date, _as_typed(day)]
SeenStamp = SkipJsonSchema[str | None]
"""From a form: a hash of the values that the person was looking at."""


def one_of(options: type[StrEnum], what: str) -> BeforeValidator:
    return _as_typed(lambda typed: choice(options, str(typed), what))


class Arguments:
    @classmethod
    def of(cls, **typed: Any) -> Self:
        """From values as people type them. None means not given, and a wrong value raises `UsageError`."""
        try:
            return cls(**{name: value for name, value in typed.items() if value is not None})
        except ValidationError as invalid:
            first = invalid.errors()[0]
            field = "" if first["type"] == "value_error" else f"{first['loc'][0]}: "
            raise UsageError(f"{field}{first['msg'].removeprefix('Value error, ')}.") from None


class Change(Arguments):
    """A change to the signal's own record."""

    def check(self, signal: Signal) -> None:
        """Raise `Conflict` if the signal is no longer as the person saw it."""

    def apply(self, home: Home, signal: Signal, actor: str) -> None:
        """Change the signal in memory, and `log` that."""
        raise NotImplementedError

    def record(self, home: Home, signal_id: str, who: Actor) -> Signal:
        return record_together(home, signal_id, who, [self])


def record_together(home: Home, signal_id: str, who: Actor, changes: Sequence[Change]) -> Signal:
    """Record the changes in one write, so that all are saved or none is."""

    def change(signal: Signal) -> None:
        for each in changes:
            each.check(signal)
        for each in changes:
            each.apply(home, signal, name_of(who))

    return change_signal(home, reviewable(home, signal_id, who).id, change)


def principal(who: Actor) -> Principal:
    return Principal(who, Role.REVIEWER) if isinstance(who, str) else who


def name_of(who: Actor) -> str:
    return principal(who).name


def reviewable(home: Home, signal_id: str, who: Actor) -> Signal:
    """The signal, if this person may change it."""
    return permitted(signal_by_id(home, signal_id), signal_id, who)


def permitted(signal: Signal | None, signal_id: str, who: Actor) -> Signal:
    principal(who).require(Right.DECIDE)
    return visible(signal, signal_id, principal(who))


def visible(signal: Signal | None, signal_id: str, person: Principal) -> Signal:
    # Anyone can compute an id from the product and reaction, so "forbidden" would reveal that the signal exists.
    if signal is None or not person.sees(signal.drug):
        among = " among your products" if person.products else ""
        raise NotFound(f"There is no signal {signal_id.strip().upper()}{among}.")
    return signal


def checked(text: str, *, needed: str = "") -> str:
    """Strip the text and check its length. If `needed` is given, it is the error for an empty text."""
    if len(text) > MAX_TEXT:
        raise UsageError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT:,}.")
    if needed and not text.strip():
        raise UsageError(needed)
    return text.strip()


def checked_owner(home: Home, name: str, product: str) -> str:
    """The account of someone who can do the work. A team that has no accounts may name anyone."""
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
    """The id of a merged signal finds the signal that it was merged into."""
    id = id.strip().upper()
    return home.records.get(Signal, id) or next(
        (s for s in home.records.scan(Signal, has_merged=True) if id in s.ids), None
    )


def find_signal(home: Home, id: str) -> Signal:
    if signal := signal_by_id(home, id):
        return signal
    raise NotFound(f"There is no signal {id.strip().upper()}.")


def find_signals(home: Home, subjects: Collection[Subject]) -> dict[Subject, Signal]:
    """The signal of each subject that has one."""
    found = home.records.scan(Signal, subject_key=[signal_id(*each) for each in subjects]) if subjects else ()
    return {signal.subject: signal for signal in found}


def new_id(subject: Subject, attempt: int) -> str:
    """A renamed product's signal may already have the usual id, so each further attempt gives a different one."""
    return signal_id(subject.drug + "\n" * attempt, subject.level, subject.reaction)


def new_signal(home: Home, subject: Subject, opened_as: OpenedAs, id: str | None = None) -> Signal:
    """A signal with no figures yet."""
    now, id = home.clock(), id or signal_id(*subject)
    return Signal(
        id=id, **subject._asdict(), opened_at=now, opened_as=opened_as, changed_at=now, source="", cutoff=now.date()
    )


def change_signal(home: Home, id: str, change: Callable[[Signal], None]) -> Signal:
    signal = home.records.update(Signal, find_signal(home, id).id, change)
    home.audit.settle([signal])
    return signal


def log(home: Home, signal: Signal, actor: str, action: str, new: dict[str, JsonValue], old: JsonValue = None) -> None:
    """Add an audit event, which is stored with the signal's next write."""
    new = new | {"data_cut": signal.data_cut}
    signal.pending_audit.append(home.audit.event(actor, action, signal.id, old=old, new=new, cutoff=signal.data_to))
