"""What the review's parts of the queue, a signal's page and a case's page need to be shown."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, Request
from starlette.datastructures import FormData

from pharos.accounts.rights import Right
from pharos.accounts.users import reviewers
from pharos.common.errors import UsageError
from pharos.console.context import Desk
from pharos.operations.sweep import sweepable
from pharos.records.case_review import Causality
from pharos.records.review import ActionKind, Conclusion, State
from pharos.records.signal import CurrentSignal, Signal
from pharos.review import decisions
from pharos.review.attachments import MAX_BYTES, attachments
from pharos.review.changes import Arguments
from pharos.review.decisions import Ruling
from pharos.review.history import history
from pharos.review.series import Member, reviewed_series

A = TypeVar("A", bound=Arguments)
# One list box offers every way to close, so that none takes a second field.
_CLOSINGS: dict[str, tuple[Conclusion, bool | None]] = {
    "refuted on evaluation": (Conclusion.REFUTED, None),
    "potential risk, not important": (Conclusion.POTENTIAL_RISK, False),
    "important potential risk": (Conclusion.POTENTIAL_RISK, True),
    "identified risk, not important": (Conclusion.IDENTIFIED_RISK, False),
    "important identified risk": (Conclusion.IDENTIFIED_RISK, True),
}
# The server reads forms of up to 1,000 fields.
MOST_SWEPT = 900


async def _posted(request: Request) -> FormData:
    return await request.form()


Posted = Annotated[FormData, Depends(_posted)]
"""For a form that has fields for each of its rows."""


def from_form(kind: type[A], form: FormData, **more: object) -> A:
    """The fields of the form that are arguments of `kind`. An empty date is not given."""
    names = {each.name for each in fields(cast(Any, kind))}
    return kind.of(**{name: value for name, value in form.items() if name in names and (value or name != "due")} | more)


def ruling_of(form: FormData, **more: object) -> Ruling:
    if not (choice := str(form.get("state", ""))):
        raise UsageError("Choose a decision.")
    if choice in _CLOSINGS:
        more |= dict(zip(("state", "outcome", "important"), (State.CLOSED, *_CLOSINGS[choice]), strict=True))
    return from_form(Ruling, form, **more)


def signal_panels(desk: Desk, signal: CurrentSignal) -> dict[str, Any]:
    reads, decides = desk.who.may(Right.READ_CASES), desk.who.may(Right.DECIDE)
    attached = attachments(desk.home.records, signal.id) if reads else []
    # A validated signal is closed with its outcome, and an acknowledgement has its own button.
    hidden = (State.ACKNOWLEDGED, State.REFUTED, *([State.CLOSED] if signal.validated else []))
    return {
        "choices": [state for state in decisions.choices(signal) if state not in hidden],
        "closings": list(_CLOSINGS) if decisions.takes_outcome(signal) else [],
        "reviewers": reviewers(desk.home, signal.drug) if decides else [],
        "events": history(signal, attached),
        "attached": [each for each in attached if not each.removed],
        "series": reviewed_series(desk.home, signal) if reads else None,
        "action_kinds": list(ActionKind),
        "most_megabytes": MAX_BYTES >> 20,
    }


def bulk_panel(entries: Sequence[Signal]) -> dict[str, Any]:
    """`entries` are all that pass the queue's filters."""
    able = [entry.id for entry in entries if sweepable(entry)]
    return {"sweep": able[:MOST_SWEPT], "sweepable": len(able), "unswept": len(entries) - len(able)}


@dataclass(frozen=True)
class Place:
    """A case within a signal's series, which is followed by the cases that are suggested for it."""

    cases: list[Member]
    index: int
    categories = tuple(Causality)

    @property
    def member(self) -> Member:
        return self.cases[self.index]

    def step(self, by: int) -> Member | None:
        return self.cases[self.index + by] if 0 <= self.index + by < len(self.cases) else None

    @property
    def next_waiting(self) -> Member | None:
        members = self.cases
        return next((each for each in (*members[self.index + 1 :], *members[: self.index]) if each.waiting), None)


def place_of(desk: Desk, signal: CurrentSignal | None, source: str, case_id: str) -> Place | None:
    if signal is None:
        return None
    series = reviewed_series(desk.home, signal, stamped=[(source, case_id)])
    cases = [*series.members, *series.suggested]
    return next((Place(cases, n) for n, each in enumerate(cases) if each.key == (source, case_id)), None)
