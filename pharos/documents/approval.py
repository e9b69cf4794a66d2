"""From draft to signature, and what to do about an approval that waits. The caller has checked who `actor` is."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from pydantic import JsonValue

from pharos.common.errors import Conflict, UsageError
from pharos.documents.store import intact, reports
from pharos.home import Home
from pharos.records.draft import Draft, DraftState, Meaning, Reminder, Signature

_WAITING = [state for state in DraftState if state.waiting]


@dataclass(frozen=True)
class Overdue:
    """`chase` goes to the safety lead; `escalate` and `stall` go to the VP too."""

    report: Draft
    step: Reminder
    hours: int

    @property
    def key(self) -> str:
        """The same for as long as this reminder is due, and for no other."""
        return f"{self.report.id}-{self.step}-{self.report.submitted_at:%Y%m%dT%H%M%S}"


def submit(home: Home, report_id: str, actor: str) -> Draft:
    """Ask for approval, which starts the clock. Earlier versions stop waiting."""

    def change(report: Draft) -> JsonValue:
        if report.state != DraftState.DRAFT:
            raise Conflict(f"Report {report.id} is already {report.state}.")
        report.state, report.submitted_at, report.submitted_by = DraftState.SUBMITTED, home.clock(), actor
        report.reminded = report.returned = None
        return None

    return _supersede_earlier(home, _change(home, report_id, actor, "report submitted", change), actor)


def approve(home: Home, report_id: str, actor: str, content_hash: str, meaning: Meaning = "approval") -> Draft:
    """Sign the content that the signer saw, named by its hash. A `review` signature leaves it a draft."""

    def change(report: Draft) -> JsonValue:
        if intact(report).content_hash != content_hash:
            raise Conflict(f"That is not the content of report {report.id}. Read it again before you sign.")
        if report.state == DraftState.SUPERSEDED:
            raise Conflict(f"Report {report.id} was superseded by a later version.")
        signature = Signature(name=actor, at=home.clock(), meaning=meaning, content_hash=content_hash)
        report.signatures.append(signature)
        if meaning == "approval":
            report.state = DraftState.APPROVED
        return signature.model_dump(mode="json")

    report = _change(home, report_id, actor, "report signed", change)
    return _supersede_earlier(home, report, actor) if meaning == "approval" else report


def send_back(home: Home, report_id: str, actor: str, reason: str) -> Draft:
    """Decline to approve, which stops the clock."""
    if not reason.strip():
        raise UsageError("Give a reason for sending the report back.")

    def change(report: Draft) -> JsonValue:
        if not report.state.waiting:
            raise Conflict(f"Report {report.id} is not waiting for approval.")
        report.state, report.returned = DraftState.DRAFT, reason.strip()
        return report.returned

    return _change(home, report_id, actor, "report returned", change)


def overdue(home: Home) -> list[Overdue]:
    """The reminders that are due. After downtime, only the furthest step is. Call `reminded` once each is queued."""
    settings, due = home.settings.documents, []
    steps: dict[Reminder, float] = {
        "chase": settings.chase_hours,
        "escalate": settings.escalate_hours,
        "stall": settings.stall_hours,
    }
    for report in reports(home, state=DraftState.SUBMITTED):
        hours = (home.clock() - (report.submitted_at or report.created_at)) / timedelta(hours=1)
        reached = [step for step, after in steps.items() if hours >= after]
        if reached and reached[-1] != report.reminded:
            due.append(Overdue(report, reached[-1], int(hours)))
    return due


def reminded(home: Home, reminder: Overdue) -> None:
    """Record the step, and at the last mark the report stalled. One that was answered meanwhile is left alone."""

    def change(report: Draft) -> JsonValue:
        if not report.state.waiting or Overdue(report, reminder.step, 0).key != reminder.key:
            raise Conflict("answered")
        report.reminded = reminder.step
        if reminder.step == "stall":
            report.state = DraftState.STALLED
        return reminder.step

    with suppress(Conflict):
        _change(home, reminder.report.id, "HERALD", "report reminded", change)


def _supersede_earlier(home: Home, later: Draft, actor: str) -> Draft:
    def change(report: Draft) -> JsonValue:
        report.state = DraftState.SUPERSEDED
        return later.id

    for earlier in reports(home, series=later.series, state=_WAITING):
        if earlier.version < later.version:
            with suppress(Conflict):
                _change(home, earlier.id, actor, "report superseded", change)
    return later


def _change(home: Home, report_id: str, actor: str, action: str, change: Callable[[Draft], JsonValue]) -> Draft:
    """Every change to a stored report passes here, so none reaches an approved one."""

    def audited(report: Draft) -> None:
        if report.state == DraftState.APPROVED:
            raise Conflict(f"Report {report.id} was approved by {report.signatures[-1].name} and cannot change.")
        old, detail = report.state, change(report)
        new: JsonValue = {"state": report.state, "detail": detail}
        event = home.audit.event(actor, action, report.id, old={"state": old}, new=new, cutoff=report.cutoff)
        report.pending_audit.append(event)

    report = home.records.update(Draft, report_id, audited)
    home.audit.settle([report])
    return report
