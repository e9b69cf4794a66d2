"""What happens while nobody answers: a page's escalation, and the daily reminder."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from pharos.agents.herald import tasks
from pharos.agents.herald.bulletins import post
from pharos.agents.herald.health import escalation_is_due
from pharos.agents.herald.held import hold_escalation
from pharos.agents.herald.jobs import DueJob
from pharos.agents.herald.messages import Wording
from pharos.agents.herald.notices import chasing
from pharos.agents.herald.routes import Router
from pharos.common.clock import is_ahead
from pharos.common.wording import counted, moment
from pharos.records.delivery import Address
from pharos.records.figures import Tier
from pharos.records.message import Line, Message, Part
from pharos.records.review import Action
from pharos.records.signal import Signal, bulk
from pharos.review.actions import open_actions
from pharos.review.notices import NoticeEntry
from pharos.review.periodic.schedule import Standing, standings
from pharos.review.queue import ranked

DueAction = tuple[Signal, Action]


def escalate(router: Router, signal_id: str) -> None:
    """Plan the escalation of a signal's last page, if that is still unanswered and due."""
    home, now = router.home, router.home.clock()

    def change(signal: Signal) -> None:
        if not escalation_is_due(signal, now, now):
            return
        page, addresses = signal.pages[-1], router.addresses(router.workflows.escalation.to, signal.drug)
        note = f"Nobody has answered this page since {moment(signal.unanswered_since or page.at)}. {page.why_now}"
        deliveries = router.deliveries(addresses, "escalation", now, note, page.tier)
        hold_escalation(signal, deliveries)
        signal.deliveries += deliveries
        signal.escalate_at = None
        router.log(signal, "page escalated", addresses)

    home.records.update(Signal, signal_id, change)


def remind(router: Router, turn: DueJob) -> None:
    """Send each recipient one message that lists all the waiting work for their products."""
    home, policy, now = router.home, router.workflows.escalation.reminder, router.home.clock()
    signals = ranked(signal for signal in home.records.scan(Signal, omit=bulk()) if not signal.state.ended)
    old = now - timedelta(hours=policy.min_age_hours)
    pages = [s for s in signals if (since := s.unanswered_since) and (since <= old or is_ahead(since, now))]
    pages.sort(key=lambda signal: signal.tier is not Tier.CRITICAL)
    late = [s for s in signals if s.due and s.due < now.date() and not s.unanswered_since]
    actions = _actions(router, turn, old)
    periodic = [each for each in standings(home) if _reminder_is_due(each, turn.since.date(), now.date())]
    noticed = chasing.due_soon(home)
    for audience in router.audiences(policy.to):
        if message := _reminder(
            router.wording,
            [task for task in actions if audience.covers(task[0].drug)],
            [signal for signal in pages if audience.covers(signal.drug)],
            [signal for signal in late if audience.covers(signal.drug)],
            [each for each in periodic if audience.covers(each.drug)],
            [each for each in noticed if audience.covers(each.case.drug)],
        ):
            post(router, "reminder", f"{turn.key} {audience.key}", message, audience.addresses, audience.drug)
    for owner, own in _by_owner(router, actions).items():
        if message := _reminder(router.wording, own):
            post(router, "reminder", f"{turn.key} to {owner}", message, {owner: None})


def periodic_reviews(wording: Wording, heading: str, reviews: Sequence[Standing]) -> list[Part]:
    lines = [
        Line(label=each.drug, text=f"due on {each.due}{_progress(each)}", link=wording.console + each.path)
        for each in reviews
    ]
    return wording.part(heading, lines)


def _actions(router: Router, turn: DueJob, old: datetime) -> list[DueAction]:
    """The actions that are due. An open emerging issue instead gets its own message, every day."""
    due = []
    for signal, action in open_actions(router.home.records):
        if not (issue := signal.emerging_issue_of(action)):
            due += [(signal, action)] * (action.due <= router.home.clock().date())
        elif issue.at <= old:
            tasks.post_emerging_issue(router, signal, action, issue, turn.key)
    return due


def _by_owner(router: Router, actions: Sequence[DueAction]) -> dict[Address, list[DueAction]]:
    """The actions of each owner who does not already get the product's reminder."""
    found = defaultdict(list)
    for signal, action in actions:
        reached = router.addresses(router.workflows.escalation.reminder.to, signal.drug)
        for owner in router.accounts([action.owner], signal.drug).keys() - reached:
            found[owner].append((signal, action))
    return found


def _reminder_is_due(review: Standing, last: date, today: date) -> bool:
    """Whether to remind today: on the due date and then weekly, since people would mute daily reminders."""
    return (
        review.due is not None
        and review.due <= today
        and (today - review.due).days // 7 > (last - review.due).days // 7
    )


def _reminder(
    wording: Wording,
    actions: Sequence[DueAction],
    pages: Sequence[Signal] = (),
    late: Sequence[Signal] = (),
    periodic: Sequence[Standing] = (),
    noticed: Sequence[NoticeEntry] = (),
) -> Message | None:
    counts = {"unanswered page": pages, "overdue review": late, "due action": actions, "due periodic review": periodic}
    numbers = {noun: len(own) for noun, own in counts.items()} | {"due case": chasing.count(noticed)}
    if not (subject := ", ".join(counted(number, noun) for noun, number in numbers.items() if number)):
        return None
    return Message(
        subject=f"Reminder: {subject}",
        parts=[
            *wording.listing("Unanswered pages", pages, _waiting, limit=len(pages)),
            *chasing.by_product(wording, "Noticed cases that are due", noticed),
            *wording.listing("Overdue reviews", late, _late, limit=len(late)),
            *wording.part(
                "Actions that are due", [tasks.action_line(wording, *each) for each in actions], len(actions)
            ),
            *periodic_reviews(wording, "Periodic reviews that are due", periodic),
        ],
        footer=["Answer a page in the console, or with: pharos signals ack ID"] * bool(pages),
        link=wording.console,
    )


def _waiting(signal: Signal) -> str:
    return f"{signal.badge}, paged on {signal.unanswered_since:%Y-%m-%d}"


def _late(signal: Signal) -> str:
    return f"{signal.state}, due on {signal.due}, with {signal.owner or 'nobody'}"


def _progress(review: Standing) -> str:
    return f"; {review.open.answered:,} of {counted(review.open.pairs, 'pair')} answered" if review.open else ""
