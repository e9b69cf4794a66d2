"""What happens while nobody answers: escalation, the daily reminder, and reminders about approvals."""

from datetime import timedelta

from pharos.agents.herald.bulletins import post
from pharos.agents.herald.health import escalation_is_due
from pharos.agents.herald.routes import Router
from pharos.common.clock import is_ahead
from pharos.common.wording import counted, moment
from pharos.records.figures import Tier
from pharos.records.message import Message
from pharos.records.signal import Signal, bulk
from pharos.review.queue import ranked


def escalate(router: Router, signal_id: str) -> None:
    home, now = router.home, router.home.clock()

    def change(signal: Signal) -> None:
        if not escalation_is_due(signal, now, now):
            return
        page, addresses = signal.pages[-1], router.addresses(router.workflows.escalation.to, signal.drug)
        note = f"Nobody has answered this page since {moment(signal.unanswered_since or page.at)}. {page.why_now}"
        signal.deliveries += router.deliveries(addresses, "escalation", now, note, page.tier)
        signal.escalate_at = None
        router.log(signal, "page escalated", addresses)

    home.records.update(Signal, signal_id, change)


def remind(router: Router, key: str) -> None:
    """One message for each recipient, with every unanswered page and overdue review of their products."""
    home, policy, wording = router.home, router.workflows.escalation.reminder, router.wording
    now = home.clock()
    signals = ranked(signal for signal in home.records.scan(Signal, omit=bulk()) if not signal.state.ended)
    old = now - timedelta(hours=policy.min_age_hours)
    pages = [s for s in signals if (since := s.unanswered_since) and (since <= old or is_ahead(since, now))]
    reviews = [s for s in signals if s.due and s.due < now.date() and not s.unanswered_since]
    for audience in router.audiences(policy.to):
        unanswered = sorted((s for s in pages if audience.covers(s.drug)), key=lambda s: s.tier is not Tier.CRITICAL)
        late = [signal for signal in reviews if audience.covers(signal.drug)]
        counts = ((unanswered, "unanswered page"), (late, "overdue review"))
        if subject := ", ".join(counted(len(own), noun) for own, noun in counts if own):
            message = Message(
                subject=f"Reminder: {subject}",
                parts=[
                    *wording.listing("Unanswered pages", unanswered, _waiting, limit=len(unanswered)),
                    *wording.listing("Overdue reviews", late, _late, limit=len(late)),
                ],
                footer=["Answer in the console, or with: pharos signals ack ID"],
                link=wording.console,
            )
            post(router, "reminder", f"{key} {audience.key}", message, audience.addresses, audience.drug)


def chase_approvals(router: Router) -> None:
    from pharos.documents import approval

    words = {"chase": "Approval waiting", "escalate": "Approval overdue", "stall": "Approval stalled"}
    for reminder in approval.overdue(router.home):
        report = reminder.report
        message = Message(
            subject=f"{words[reminder.step]}: {report.title}",
            lead=f"{report.submitted_by} asked for approval of {report.id} {counted(reminder.hours, 'hour')} ago.",
            footer=["All drafts: pharos reports list"],
            link=f"{router.wording.console}/reports/{report.id}",
        )
        addresses = router.addresses(router.workflows.escalation.approval[reminder.step], report.drug)
        post(router, "approval", reminder.key, message, addresses, report.drug)
        approval.reminded(router.home, reminder)


def _waiting(signal: Signal) -> str:
    return f"{signal.tier}, paged on {signal.unanswered_since:%Y-%m-%d}"


def _late(signal: Signal) -> str:
    return f"{signal.state}, due on {signal.due}, with {signal.owner or 'nobody'}"
