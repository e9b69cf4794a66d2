"""Turning ANALYST's outcomes into pending deliveries. Nothing here stores or sends."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from pharos.agents.herald.batches import Outgoing, batches
from pharos.agents.herald.notices import bulletins_for
from pharos.agents.herald.pages import paged_tier
from pharos.agents.herald.routes import Router, paged_addresses
from pharos.home import Home
from pharos.records.message import Message
from pharos.records.notice import Notice
from pharos.records.review import Decision
from pharos.records.run import Outcome
from pharos.records.signal import Page, Signal


class Preview(NamedTuple):
    channel: str
    recipient: str
    set_up: bool
    message: Message
    # The message as plain text.
    text: str


def plan(home: Home, outcomes: Sequence[Outcome]) -> None:
    """Add the pending deliveries, escalation time and due date to each outcome's signal, in memory."""
    if not any(outcome.page or outcome.update for outcome in outcomes):
        return
    router = Router(home)
    for outcome in outcomes:
        _note_reopening(home, outcome)
        if outcome.page:
            _page(router, outcome.signal, outcome.page)
        elif outcome.update:
            _update(router, outcome.signal, outcome.update)


def preview(home: Home, outcomes: Sequence[Outcome], notices: Sequence[Notice] = ()) -> list[Preview]:
    """The messages that these unsaved outcomes and notices would cause. The arguments are not changed."""
    copies = [outcome.model_copy(update={"signal": outcome.signal.model_copy(deep=True)}) for outcome in outcomes]
    earlier = {delivery.id for outcome in outcomes for delivery in outcome.signal.deliveries}
    plan(home, copies)
    router, signals = Router(home), [outcome.signal for outcome in copies]
    items = [Outgoing(signal, each) for signal in signals for each in signal.deliveries if each.id not in earlier]
    items += [Outgoing(b, each) for b in bulletins_for(router, notices, signals) for each in b.deliveries]
    previews = []
    for batch in batches(items, router.workflows):
        message = batch.message(router.wording)
        text = router.channels["email"].fill("mail.txt", message)
        previews.append(Preview(*batch.address, router.channels[batch.address.channel].set_up, message, text))
    return previews


def _page(router: Router, signal: Signal, page: Page) -> None:
    """Plan a page's deliveries, unless that was done before, and set the times for escalation and review."""
    if any(
        each.purpose == "page" and (each.planned_at, each.note) == (page.at, page.why_now) for each in signal.deliveries
    ):
        return
    tier, policy = paged_tier(page.tier), router.workflows.escalation
    addresses = router.addresses(router.workflows.routing.pages[tier].to, signal.drug)
    signal.deliveries += router.deliveries(addresses, "page", page.at, page.why_now, page.tier)
    signal.unanswered_since = signal.unanswered_since or page.at
    if hours := policy.after_hours.get(tier):
        signal.escalate_at = signal.escalate_at or router.home.clock() + timedelta(hours=hours)
    due = page.at.date() + timedelta(days=policy.review_days[tier])
    signal.due = min(signal.due or due, due)
    router.log(signal, "page routed", addresses)


def _update(router: Router, signal: Signal, text: str) -> None:
    """Plan an update for the recipients of the signal's pages."""
    if any(each.owed and (each.purpose, each.note) == ("update", text) for each in signal.deliveries):
        return
    signal.deliveries += router.deliveries(paged_addresses(signal), "update", router.home.clock(), text)


def _note_reopening(home: Home, outcome: Outcome) -> None:
    signal = outcome.signal
    if signal.history and (old := signal.history[-1].state).ended and not signal.state.ended:
        reason = outcome.page.why_now if outcome.page else outcome.update or "Reopened by new cases."
        step = Decision(at=home.clock(), actor="ANALYST", old=old, state=signal.state, reason=reason)
        signal.history = [*signal.history, step]
