"""The reports that wait for one person."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pharos.accounts.rights import Principal, Right
from pharos.accounts.users import Staff
from pharos.common.wording import counted
from pharos.documents.outdated import judged_since
from pharos.documents.store import reports
from pharos.home import Home
from pharos.records.draft import Draft

NextStep = Literal["approve", "revise", "confirm", "complete", "submit"]


@dataclass(frozen=True)
class Waiting:
    report: Draft
    task: NextStep
    # It may quote an approver, and so is patient-level.
    note: str
    since: datetime


def waiting_for(home: Home, who: Principal, among: Iterable[Draft] | None = None) -> list[Waiting]:
    """The reports that wait for this person, oldest first. One that cannot be approved yet waits for its authors."""
    if not who.may(Right.READ_CASES):
        return []
    staff, found = Staff(home), []
    for report in reports(home) if among is None else among:
        if not (report.state.live and who.sees(report.drug or "")):
            continue
        task, note = next_step(home, staff, report)
        if task == "approve":
            own = who.may(Right.SIGN) and _may_approve(home, who.name, report)
        elif not report.authors or any(staff.can_work(name, report.drug or "") for name in report.authors):
            # A summary has nothing to write, and is nobody's task until someone submits it.
            own = who.name.lower() in report.authors and bool(report.gaps or report.writers or report.submitted_by)
        else:
            own, note = True, f"{', '.join(report.authors)} can no longer work on it. {note}"
        if own:
            since = report.submitted_at if report.state.waiting else report.returned_at
            found.append(Waiting(report, task, note, since or report.created_at))
    return sorted(found, key=lambda each: each.since)


def next_step(home: Home, staff: Staff, report: Draft) -> tuple[NextStep, str]:
    """What must be done next with a live report, and a note that says why."""
    if report.returned:
        return "revise", f"Sent back by {report.returned_by or 'an approver'}: {report.returned}"
    note = "It is submitted, but cannot be approved. " if report.state.waiting else ""
    if report.withdrawn_by:
        note = f"{report.withdrawn_by} changed it, which withdrew the submission by {report.submitted_by}. "
    if report.moved:
        return "confirm", f"{note}The figures have moved under {counted(report.moved, 'section')}."
    if report.gaps:
        return "complete", f"{note}It has {counted(report.gaps, 'gap')}."
    if judged_since(home, report):
        return "revise", f"{note}A case was judged after it was drafted, so it must be drafted again."
    if not report.state.waiting:
        return "submit", f"{note}It has no gap, and is ready to be submitted."
    approvers = staff.holding(Right.SIGN, report.drug or "")
    if approvers and not any(_may_approve(home, name, report) for name in approvers):
        return "revise", f"{note}Every approver has written in it."
    earlier = "".join(f" Sent back earlier by {each.by}: {each.reason}" for each in report.send_backs[-1:])
    return "approve", f"Submitted by {report.submitted_by}.{earlier}"


def _may_approve(home: Home, name: str, report: Draft) -> bool:
    return home.settings.documents.writer_may_approve or name.lower() not in report.writers
