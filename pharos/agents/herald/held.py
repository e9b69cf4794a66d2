"""Messages that wait after a restore, which may be only a trial. The old home may have sent them since the backup."""

from datetime import datetime

from pharos.home import Home
from pharos.records.delivery import Delivery
from pharos.records.message import Bulletin
from pharos.records.signal import Signal

_HELD = "Held since a restore. If this home is no trial, send them with `pharos tick --release`."


def hold_owed(record: Signal | Bulletin, backed_up_at: datetime) -> None:
    """Hold the unsent deliveries. A sent page is marked too if its escalation is still to come."""
    escalating = isinstance(record, Signal) and record.escalating
    for delivery in record.deliveries:
        if delivery.owed:
            _hold(delivery)
            delivery.doubt_at = backed_up_at
        elif escalating and delivery.purpose == "page":
            delivery.held = True


def hold_escalation(signal: Signal, escalation: list[Delivery]) -> None:
    """Hold the escalation if its page dates from before the restore."""
    pages = [each for each in signal.deliveries if each.purpose == "page"]
    if pages and pages[-1].held:
        for delivery in escalation:
            _hold(delivery)


def release(home: Home, actor: str) -> None:
    """Let `deliver` send all that is held."""
    records: list[Signal | Bulletin] = [
        *home.records.scan(Signal, undelivered=True),
        *home.records.scan(Signal, undelivered=False, escalating=True),
        *home.records.scan(Bulletin, undelivered=True),
    ]
    if held := [record for record in records if any(each.held for each in record.deliveries)]:
        home.audit.append(home.audit.event(actor, "held messages released", new=[record.id for record in held]))
    for record in held:
        home.records.update(type(record), record.id, _release)


def _hold(delivery: Delivery) -> None:
    delivery.held, delivery.error = True, _HELD


def _release(record: Signal | Bulletin) -> None:
    for delivery in record.deliveries:
        if delivery.held and delivery.owed:
            # Keep an error on it, so that the outbox drops it if it is too old to matter.
            delivery.error, delivery.retry_at = "It was held after a restore.", None
        delivery.held = False
