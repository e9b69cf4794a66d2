"""Reminders about the team's own noticed cases: daily when they are due, and one escalation when overdue."""

from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import urlencode

from pharos.agents.herald.bulletins import post
from pharos.agents.herald.messages import Wording
from pharos.agents.herald.routes import Router
from pharos.common.iterables import grouped
from pharos.common.wording import counted
from pharos.home import Home
from pharos.records.message import Line, Message, Part
from pharos.review.notices import NoticeEntry, worklist

# So that a case due on a Monday is in Friday's reminder.
_WARNING = timedelta(days=3)
_PATH = "/notices/waiting"


def due_soon(home: Home) -> list[NoticeEntry]:
    return [each for each in worklist(home) if each.case.due and each.case.due <= each.today + _WARNING]


def escalate_overdue(router: Router) -> None:
    """Escalate each overdue case once. The messages are stored first, and a repeat after a crash is dropped."""
    late = [each for each in worklist(router.home) if each.overdue and not each.case.escalated]
    for audience in router.audiences(router.workflows.escalation.overdue_action) if late else ():
        if own := [each for each in late if audience.covers(each.case.drug)]:
            message = Message(
                subject=f"Overdue: {counted(count(own), 'noticed case')}",
                lead="These are past their due dates, and nobody has marked them as reported, not reportable or read.",
                parts=by_product(router.wording, "By product", own),
                footer=["The cases: pharos notices --waiting"],
                link=router.wording.console + _PATH,
            )
            key = " ".join([audience.key, *(each.case.id for each in own)])
            post(router, "overdue cases", key, message, audience.addresses, audience.drug)
    for each in late:
        each.case.escalated = True
    # A case that someone else has changed meanwhile has been dealt with.
    router.home.records.save_all([each.case for each in late])


def count(entries: Sequence[NoticeEntry]) -> int:
    return len({(each.case.source, each.case.case_id) for each in entries})


def by_product(wording: Wording, heading: str, entries: Sequence[NoticeEntry]) -> list[Part]:
    """A line of counts for each product, since a message may name no case. `entries` are sorted by due date."""
    lines = [
        Line(
            label=drug,
            text=f"{counted(count(own), 'case')}, {count([each for each in own if each.overdue]):,} overdue. "
            f"The first {'was' if own[0].overdue else 'is'} due on {own[0].case.due}.",
            link=f"{wording.console}{_PATH}?{urlencode({'product': drug})}",
        )
        for drug, own in grouped(entries, lambda each: each.case.drug).items()
    ]
    return wording.part(heading, lines)
