"""Telling people of work that is theirs: actions, emerging safety issues, and drafts."""

from datetime import date

from pharos.accounts.users import Staff
from pharos.agents.herald.bulletins import post
from pharos.agents.herald.messages import Wording, title
from pharos.agents.herald.routes import Router
from pharos.common.wording import counted, moment
from pharos.documents import approval
from pharos.documents.waiting import next_step
from pharos.records.message import Line, Message
from pharos.records.review import Action, EmergingIssue
from pharos.records.signal import Signal
from pharos.review.actions import open_actions

_DONE = "Mark it done on the signal's page."


def chase_actions(router: Router) -> None:
    """Tell the owner of each new action, and escalate each overdue one once. Reminders are sent elsewhere."""
    today = router.home.clock().date()
    for signal, action in open_actions(router.home.records):
        key = f"{signal.id} {action.number} {action.due}"
        if issue := signal.emerging_issue_of(action):
            post_emerging_issue(router, signal, action, issue, "declared")
        else:
            to = router.accounts([action.owner], signal.drug)
            post(router, "action", f"{key} {action.owner}", _action(router, "Action", signal, action), to, signal.drug)
        if action.overdue(today) and not issue:
            to = router.addresses(router.workflows.escalation.overdue_action, signal.drug)
            post(router, "action", f"{key} overdue", _action(router, "Overdue action", signal, action), to, signal.drug)


def post_emerging_issue(router: Router, signal: Signal, action: Action, issue: EmergingIssue, occasion: str) -> None:
    deadline = _deadline(action.due, router.home.clock().date())
    message = Message(
        subject=f"Emerging safety issue, notification {deadline}: {title(signal)}",
        lead=f"{issue.actor} declared it at {moment(issue.at)}. The authorities must be told within three working "
        f"days, by {action.due}. That is with {action.owner}.",
        footer=[f"{_DONE} Until then, this comes with each daily reminder."],
        link=_link(router.wording, signal),
    )
    to = router.accounts([action.owner], signal.drug)
    to |= router.addresses(router.workflows.escalation.emerging_issue, signal.drug)
    post(router, "emerging issue", f"{signal.id} {action.number} {occasion}", message, to, signal.drug)


def action_line(wording: Wording, signal: Signal, action: Action) -> Line:
    text = f"{action.kind}, due on {action.due}, with {action.owner} ({signal.id}, action {action.number})"
    return Line(label=title(signal), text=text, link=_link(wording, signal))


def chase_approvals(router: Router) -> None:
    """Remind the approvers of a submitted document. If it cannot be approved yet, remind its authors instead.

    The later steps are escalations, and take their usual route in both cases.
    """
    words = {"chase": "Approval waiting", "escalate": "Approval overdue", "stall": "Approval stalled"}
    for reminder in approval.overdue(router.home):
        report, staff = reminder.report, Staff(router.home)
        lead = f"{report.submitted_by} asked for approval of {report.id} {counted(reminder.hours, 'hour')} ago."
        addresses = router.addresses(router.workflows.escalation.approval[reminder.step], report.drug)
        step, obstacle = next_step(router.home, staff, report)
        if step != "approve":
            lead += f" {obstacle}"
            if authors := [name for name in report.authors if staff.can_work(name, report.drug or "")]:
                lead += f" It waits for {', '.join(authors)}."
                addresses = router.accounts(authors, report.drug) | ({} if reminder.step == "chase" else addresses)
        message = Message(
            subject=f"{words[reminder.step]}: {report.title}",
            lead=lead,
            footer=["All drafts: pharos reports list"],
            link=f"{router.wording.console}/reports/{report.id}",
        )
        post(router, "approval", reminder.key, message, addresses, report.drug)
        approval.reminded(router.home, reminder)


def post_returns(router: Router) -> None:
    """Tell the writers of each report that was sent back. The reason may name a case, and is left out."""
    for returned in approval.unannounced_returns(router.home):
        report = returned.report
        message = Message(
            subject=f"Sent back: {report.title}",
            lead=f"{returned.by} sent {report.id} back to {', '.join(returned.writers)}. The reason is on its page.",
            link=f"{router.wording.console}/reports/{report.id}",
        )
        post(router, "return", returned.key, message, router.accounts(returned.writers, report.drug), report.drug)
        approval.mark_writers_told(router.home, returned)


def _action(router: Router, heading: str, signal: Signal, action: Action) -> Message:
    """The message about an action. It gives only the action's kind, since its text may name a case."""
    return Message(
        subject=f"{heading}: {action.kind} for {title(signal)}",
        lead=f"{action.actor} gave action {action.number} of {signal.id} to {action.owner}, due on {action.due}.",
        footer=[_DONE],
        link=_link(router.wording, signal),
    )


def _deadline(due: date, today: date) -> str:
    return "OVERDUE" if due < today else "due today" if due == today else f"due {due}"


def _link(wording: Wording, signal: Signal) -> str:
    return f"{wording.link(signal)}#actions"
