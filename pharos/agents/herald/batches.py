"""Which deliveries travel together as one message, and what that message is."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pharos.agents.herald.channels.base import Envelope
from pharos.agents.herald.routes import Router, paged_tier
from pharos.records.delivery import Address, Delivery
from pharos.records.figures import Tier
from pharos.records.message import Bulletin, Message
from pharos.records.signal import Signal, bulk
from pharos.settings.workflows import Workflows

_URGENCY = ("page", "escalation", "notice", "baseline", "update")


class Item(NamedTuple):
    record: Signal | Bulletin
    delivery: Delivery


@dataclass
class Batch:
    items: list[Item]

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

    def message(self, router: Router, unsaved: Sequence[Signal] = ()) -> Message:
        record, delivery = self.items[0]
        if isinstance(record, Bulletin):
            return record.message
        wording = router.wording
        told = [(signal, each) for signal, each in self.items if isinstance(signal, Signal)]
        if delivery.purpose == "baseline":
            products = {(signal.source, signal.drug) for signal, _ in told}
            stored = router.home.records.scan(Signal, omit=bulk(), drug=sorted({drug for _, drug in products}))
            signals = {signal.id: signal for signal in (*stored, *unsaved) if (signal.source, signal.drug) in products}
            still_open = [signal for signal in signals.values() if not signal.state.ended]
            return wording.baseline(still_open or list(signals.values()))
        if len(told) > 1:
            return wording.summary(told)
        return wording.update(record, delivery) if delivery.purpose == "update" else wording.page(record, delivery)

    def envelope(self, router: Router) -> Envelope:
        message, (record, delivery) = self.message(router), self.items[0]
        tier = delivery.tier and paged_tier(delivery.tier)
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


def batches(items: Iterable[Item], workflows: Workflows) -> list[Batch]:
    """The most urgent first, but what has failed before goes last, so that it cannot block the rest."""
    groups: dict[tuple[object, ...], list[Item]] = defaultdict(list)
    for item in items:
        each = item.delivery
        # What may have arrived is sent again as it was, under the same id.
        groups[each.address, each.purpose, each.message_id].append(item)
    found: list[Batch] = []
    for group in groups.values():
        first = group[0].delivery
        mergeable = first.channel != "jira" and first.purpose != "notice"
        if mergeable and (
            first.message_id or first.purpose == "baseline" or len(group) > workflows.routing.summarise_above
        ):
            found.append(Batch(group))
        else:
            found += (Batch([item]) for item in group)
    return sorted(found, key=_order)


def _order(batch: Batch) -> tuple[object, ...]:
    first, record = batch.first, batch.items[0].record
    critical = any(item.delivery.tier is Tier.CRITICAL for item in batch.items)
    priority = record.priority if isinstance(record, Signal) else 0
    return (
        first.attempts,
        _URGENCY.index(first.purpose),
        not critical,
        first.channel == "jira",
        first.planned_at,
        -priority,
    )
