"""Grouping deliveries into messages, and composing each message."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pharos.agents.herald import pages
from pharos.agents.herald.channels.base import Envelope
from pharos.agents.herald.messages import Wording
from pharos.agents.herald.routes import Router
from pharos.common.iterables import grouped
from pharos.records.delivery import Address, Delivery
from pharos.records.figures import Tier
from pharos.records.message import Bulletin, Message
from pharos.records.signal import Signal
from pharos.settings.workflows import Workflows

_URGENCY = ("page", "escalation", "notice", "baseline", "bulletin", "update")


class Outgoing(NamedTuple):
    """One delivery, with the signal or bulletin that carries it."""

    record: Signal | Bulletin
    delivery: Delivery

    @property
    def page_key(self) -> object:
        """A key that is equal for the deliveries of one page, which co-suspects may share."""
        record, delivery = self
        if isinstance(record, Signal) and delivery.purpose in ("page", "escalation"):
            # A comment can go to one ticket only.
            ticket = record.ticket if delivery.channel == "jira" else None
            if key := pages.page_of(record, delivery).key:
                return key, ticket
        return delivery.id


@dataclass
class MessageBatch:
    """The deliveries that go to one address as one message."""

    items: list[Outgoing]

    @property
    def first(self) -> Delivery:
        return self.items[0].delivery

    @property
    def address(self) -> Address:
        return self.first.address

    @property
    def id(self) -> str:
        members = " ".join(sorted(item.delivery.id for item in self.items))
        return self.first.message_id or hashlib.sha256(members.encode()).hexdigest()[:32]

    def message(self, wording: Wording) -> Message:
        record, delivery = self.items[0]
        if isinstance(record, Bulletin):
            return record.message
        items = [(signal, each) for signal, each in self.items if isinstance(signal, Signal)]
        if delivery.purpose == "baseline" or len({item.page_key for item in self.items}) > 1:
            return pages.summary(wording, items)
        return pages.update(wording, record, delivery) if delivery.purpose == "update" else pages.page(wording, items)

    def envelope(self, router: Router) -> Envelope:
        message, (record, delivery) = self.message(router.wording), self.items[0]
        tier = delivery.tier and pages.paged_tier(delivery.tier)
        tries = (each.doubt_at for each in record.deliveries if each.channel == "jira" and each.purpose != "update")
        return Envelope(
            id=self.id,
            recipient=delivery.recipient,
            message=message,
            thread=record.thread(self.address) if message.signal else None,
            doubt_at=max(filter(None, (item.delivery.doubt_at for item in self.items)), default=None),
            ticket_doubt_at=max(filter(None, tries), default=None),
            priority=router.workflows.routing.pages[tier].priority if tier else None,
        )


def batches(items: Iterable[Outgoing], workflows: Workflows) -> list[MessageBatch]:
    """Group deliveries into messages, the most urgent first. Earlier failures go last, so that they block nothing."""
    found: list[MessageBatch] = []
    # Strongest first, so that a shared page takes its tier and figures from its strongest signal.
    for group in grouped(sorted(items, key=_strength), _sendable_together).values():
        by_page = grouped(group, lambda item: item.page_key)
        record, first = group[0]
        many = first.message_id or first.purpose == "baseline" or len(by_page) > workflows.routing.summarise_above
        mergeable = isinstance(record, Signal) and first.channel != "jira" and not first.lasting
        found += [MessageBatch(group)] if many and mergeable else map(MessageBatch, by_page.values())
    return sorted(found, key=_order)


def _sendable_together(item: Outgoing) -> tuple[object, ...]:
    """`message_id` is part of the key, so that a message that may have arrived is resent unchanged."""
    each = item.delivery
    return each.address, each.purpose, each.message_id, each.lasting, isinstance(item.record, Signal)


def _strength(item: Outgoing) -> tuple[bool, float]:
    return item.delivery.tier is not Tier.CRITICAL, -item.record.priority if isinstance(item.record, Signal) else 0


def _order(batch: MessageBatch) -> tuple[object, ...]:
    first, (lesser, priority) = batch.first, _strength(batch.items[0])
    # A mail waits for its chart to be drawn, and chat need not wait with it.
    slowness = first.channel == "jira", first.channel == "email"
    return first.attempts, _URGENCY.index(first.purpose), lesser, slowness, first.planned_at, priority
