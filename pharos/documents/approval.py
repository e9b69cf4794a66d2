"""Submitting, signing, sending back and discarding a report, and its reminders. The caller checks rights."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from pydantic import JsonValue

from pharos.common.errors import Conflict, UsageError
from pharos.common.wording import counted, some
from pharos.documents.outdated import judged_since
from pharos.documents.sections import Section
from pharos.documents.store import intact, log_step, reports, sections_of
from pharos.home import Home
from pharos.records.draft import Draft, DraftState, Rejection, ReminderStep, Signature, SignatureMeaning
from pharos.review.changes import checked


@dataclass(frozen=True)
class Overdue:
    """A submitted report for which a reminder is due, after waiting so many `hours`."""

    report: Draft
    step: ReminderStep
    hours: int

    @property
    def key(self) -> str:
        """Identifies this reminder, so that it is sent only once."""
        return f"{self.report.id}-{self.step}-{self.report.submitted_at:%Y%m%dT%H%M%S}"


@dataclass(frozen=True)
class Returned:
    """A report that was sent back. The reason may name a case, and so stays in the console."""

    report: Draft
    by: str
    writers: list[str]

    @property
    def key(self) -> str:
        return f"{self.report.id}-returned-{self.report.returned_at:%Y%m%dT%H%M%S}"


class _AlreadyDone(Exception):
    """The same person asks for the same step again, as with a double click."""


def submit(home: Home, report_id: str, actor: str) -> Draft:
    """Ask for approval, which starts the clock."""

    def change(report: Draft) -> JsonValue:
        if report.state.waiting and report.submitted_by == actor:
            raise _AlreadyDone
        if _live(home, report).state != DraftState.DRAFT:
            raise Conflict(f"Report {report.id} is already {report.state}.")
        report.state, report.submitted_at, report.submitted_by = DraftState.SUBMITTED, home.clock(), actor
        report.reminded = report.withdrawn_by = report.returned = report.returned_by = report.returned_at = None
        report.return_untold = False
        return None

    return _change(home, report_id, actor, "report submitted", change)


def approve(
    home: Home,
    report_id: str,
    actor: str,
    content_hash: str,
    meaning: SignatureMeaning = "approval",
    name: str | None = None,
) -> Draft:
    """Sign the content with this hash, under the printed `name`. Signing as `review` does not approve it."""

    def change(report: Draft) -> JsonValue:
        if intact(report).content_hash != content_hash:
            raise Conflict(f"Report {report.id} has changed since you opened it. Read it again before you sign.")
        if any((each.account, each.meaning) == (actor, meaning) for each in report.signatures):
            raise _AlreadyDone
        _live(home, report)
        if meaning == "approval":
            if reasons := obstacles(home, report, sections_of(report), actor):
                raise UsageError(f"Report {report.id} cannot be approved. {' '.join(reasons)}")
            report.state = DraftState.APPROVED
        at = home.clock()
        signature = Signature(name=name or actor, account=actor, at=at, meaning=meaning, content_hash=content_hash)
        report.signatures.append(signature)
        return signature.model_dump(mode="json")

    return _change(home, report_id, actor, "report signed", change)


def obstacles(home: Home, report: Draft, found: Sequence[Section], approver: str) -> list[str]:
    """Why this person cannot approve a report with these sections."""
    reasons = []
    if gaps := [section.title for section in found if section.state == "gap"]:
        reasons.append(f"It has {counted(len(gaps), 'gap')}: {some(gaps, 3)}.")
    if moved := [section.title for section in found if section.moved]:
        reasons.append(f"The figures have moved under {counted(len(moved), 'section')}: {some(moved, 3)}.")
    if judged := judged_since(home, report):
        reasons.append(f"It lacks {counted(judged, 'judgement')} of a case, made since. It must be drafted again.")
    if not home.settings.documents.writer_may_approve and any(approver.lower() in section.writers for section in found):
        reasons.append("You wrote part of it, so someone else must approve it.")
    return reasons


def send_back(home: Home, report_id: str, actor: str, reason: str) -> Draft:
    """Decline to approve, which stops the clock."""
    reason = checked(reason, needed="Give a reason for sending the report back.")

    def change(report: Draft) -> JsonValue:
        if (report.returned_by, report.returned) == (actor, reason):
            raise _AlreadyDone
        if not _live(home, report).state.waiting:
            raise Conflict(f"Report {report.id} is not waiting for approval.")
        report.state, report.return_untold = DraftState.DRAFT, True
        report.returned, report.returned_by, report.returned_at = reason, actor, home.clock()
        report.send_backs.append(Rejection(at=home.clock(), by=actor, reason=reason))
        return reason

    return _change(home, report_id, actor, "report returned", change)


def discard(home: Home, report_id: str, actor: str, reason: str = "") -> Draft:
    """Give up a draft. It stays in the trail, and the version that was last approved counts again."""
    reason = checked(reason)

    def change(report: Draft) -> JsonValue:
        if report.discarded and report.discarded.by == actor:
            raise _AlreadyDone
        if _live(home, report).state.waiting and actor.lower() not in report.authors:
            raise Conflict(f"{report.submitted_by} has submitted report {report.id}. It must be sent back first.")
        report.state, report.discarded = DraftState.DISCARDED, Rejection(at=home.clock(), by=actor, reason=reason)
        return reason

    return _change(home, report_id, actor, "report discarded", change)


def unannounced_returns(home: Home) -> list[Returned]:
    """Returned reports whose writers do not know yet. Call `mark_writers_told` once each message is queued."""
    found = home.records.scan(Draft, ("content", "edits"), return_untold=True)
    return [Returned(report, report.returned_by or "", report.authors) for report in found]


def mark_writers_told(home: Home, returned: Returned) -> None:
    def change(report: Draft) -> None:
        report.return_untold = report.return_untold and report.returned_at != returned.report.returned_at

    home.records.update(Draft, returned.report.id, change)


def overdue(home: Home) -> list[Overdue]:
    """The reminders that are due. After downtime, only the furthest step is. Call `reminded` once each is queued."""
    settings, due = home.settings.documents, []
    steps: dict[ReminderStep, float] = {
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
    """Record that the reminder was queued. The last one marks the report stalled, unless it was answered meanwhile."""

    def change(report: Draft) -> JsonValue:
        if not report.state.waiting or Overdue(report, reminder.step, 0).key != reminder.key:
            raise _AlreadyDone
        report.reminded = reminder.step
        if reminder.step == "stall":
            report.state = DraftState.STALLED
        return reminder.step

    _change(home, reminder.report.id, "HERALD", "report reminded", change)


def _live(home: Home, report: Draft) -> Draft:
    """Return the report, or raise `Conflict` if it is approved, superseded or discarded."""
    if report.state == DraftState.APPROVED:
        raise Conflict(f"Report {report.id} was approved by {report.signatures[-1].name} and cannot change.")
    newest = reports(home, series=report.series)[0]
    if newest.version > report.version:
        raise Conflict(f"Report {report.id} was superseded by {newest.id}.")
    if not report.state.live:
        raise Conflict(f"Report {report.id} was {report.state}. Draft it again.")
    return report


def _change(home: Home, report_id: str, actor: str, action: str, change: Callable[[Draft], JsonValue]) -> Draft:
    """Apply `change` to the stored report, and log what it returns. Repeating a step changes nothing."""

    def audited(report: Draft) -> None:
        old = report.state
        log_step(home, report, actor, action, old, change(report))

    with suppress(_AlreadyDone):
        report = home.records.update(Draft, report_id, audited)
        home.audit.settle([report])
        return report
    return home.records.require(Draft, report_id)
