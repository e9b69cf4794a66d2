"""Sending what is owed, one sender at a time."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from pharos.agents.herald import bulletins
from pharos.agents.herald.batches import Item
from pharos.agents.herald.health import by_address, owed, undelivered
from pharos.agents.herald.sender import Sender, Sent
from pharos.common.errors import Busy
from pharos.home import Home
from pharos.records.message import Bulletin
from pharos.records.signal import Signal

_TURN_SECONDS = 60


@dataclass
class DeliveryResult:
    # Messages that arrived, and those that went to the outbox folder because their channel is not set up.
    delivered: list[Sent] = field(default_factory=list)
    filed: list[Sent] = field(default_factory=list)
    # A sentence for each recipient who is still owed something.
    failed: list[str] = field(default_factory=list)


def deliver(home: Home, *, at_once: bool = False, wait: bool = True) -> DeliveryResult:
    """Send whatever is due; `at_once`, also what is waiting to be retried.

    If another sender is at work, `wait` gives it a minute to finish. It picks up whatever is stored meanwhile.
    """
    home.audit.recover(Signal, Bulletin)
    bulletins.raise_overdue(home)
    report, deadline = DeliveryResult(), time.monotonic() + _TURN_SECONDS * wait
    items = owed(home)
    if bulletins.raise_failures(home, items):
        items = owed(home)
    while items and (at_once or _any_due(items, home.clock())):
        with suppress(Busy), home.lease("outbox", "delivery"):
            sender = Sender(home, at_once)
            while sender.send_round() or bulletins.raise_failures(home, items := owed(home)):
                pass
            report.delivered, report.filed = sender.delivered, sender.filed
            break
        if time.monotonic() >= deadline:
            # What the other sender has yet to try has not failed.
            items = [item for item in items if item.delivery.error or wait]
            break
        time.sleep(0.2)
        items = owed(home)
    report.failed = [undelivered(address, own).text for address, own in by_address(items).items()]
    return report


def _any_due(items: list[Item], now: datetime) -> bool:
    return any(item.delivery.is_due(now) for item in items)
