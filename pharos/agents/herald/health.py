"""What is wrong with the alerting itself: messages that have not arrived, and data that has stopped coming."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Literal

from pharos.agents.herald.batches import Item
from pharos.common.wording import counted, moment
from pharos.home import Home
from pharos.records.base import Value
from pharos.records.delivery import Address, DeliveryState
from pharos.records.message import Bulletin
from pharos.records.signal import Signal, bulk

_TICK_GRACE = timedelta(minutes=30)


class Problem(Value):
    kind: Literal["failed", "undelivered", "overdue", "unattended"]
    # The channel and recipient, or the source.
    subject: str
    text: str
    # The signals that people have not been told of.
    signals: list[str] = []


def problems(home: Home) -> list[Problem]:
    """One for each recipient who is owed something, for each source that is overdue, and for missed escalations."""
    lately = home.clock() - _TICK_GRACE
    # The note that a decision leaves for the signal's thread is meant to wait for the next tick.
    items = [i for i in owed(home) if (d := i.delivery).purpose != "update" or d.error or d.planned_at < lately]
    found = [undelivered(address, own) for address, own in by_address(items).items()] + overdue(home)
    if late := awaiting_escalation(home, lately):
        text = (
            f"{counted(len(late), 'page')} should have been escalated by now. Is `pharos tick` or `schedule` running?"
        )
        found.append(Problem(kind="unattended", subject="tick", text=text, signals=[signal.id for signal in late]))
    return found


def awaiting_escalation(home: Home, by: datetime) -> list[Signal]:
    signals = home.records.scan(Signal, omit=bulk(), escalating=True)
    return [signal for signal in signals if signal.escalate_at and signal.escalate_at <= by]


def owed(home: Home, whole: bool = False) -> list[Item]:
    """Unless `whole`, the records are read without their bulk, and cannot be saved."""
    signals = home.records.scan(Signal, omit=() if whole else bulk(), undelivered=True)
    records: list[Signal | Bulletin] = [*signals, *home.records.scan(Bulletin, undelivered=True)]
    return [Item(record, delivery) for record in records for delivery in record.deliveries if delivery.owed]


def by_address(items: list[Item]) -> dict[Address, list[Item]]:
    grouped: dict[Address, list[Item]] = defaultdict(list)
    for item in items:
        grouped[item.delivery.address].append(item)
    return grouped


def undelivered(address: Address, items: list[Item]) -> Problem:
    deliveries = [item.delivery for item in items]
    failed = [each for each in deliveries if each.state is DeliveryState.FAILED]
    error = next((each.error for each in (*failed, *deliveries) if each.error), "`pharos tick` sends what is waiting.")
    since = moment(min(each.planned_at for each in deliveries))
    return Problem(
        kind="failed" if failed else "undelivered",
        subject=str(address),
        text=f"{address}: {counted(len(deliveries), 'message')} not delivered, the oldest from {since}. {error}",
        signals=sorted({item.record.id for item in items if isinstance(item.record, Signal)}),
    )


def overdue(home: Home) -> list[Problem]:
    found = []
    for source in home.sources():
        allowed = home.settings.alerts.allowed_age(source.id)
        if source.cutoff and (age := (home.clock().date() - source.cutoff).days) > allowed:
            text = (
                f"The data of source {source.id} is overdue: it ends on {source.cutoff}, {age:,} days ago, and "
                f"{allowed} are allowed. Until newer data is ingested, silence does not mean that all is well."
            )
            found.append(Problem(kind="overdue", subject=f"{source.id} {source.cutoff}", text=text))
    return found
