"""Sending the due deliveries. Each attempt is stored before it is made, and its outcome afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import JsonValue

from pharos.agents.herald.batches import MessageBatch, Outgoing, batches
from pharos.agents.herald.channels import not_set_up
from pharos.agents.herald.channels.base import DeliveryRefused, Envelope, InDoubt, ThreadGone, Undelivered
from pharos.agents.herald.health import owed
from pharos.agents.herald.routes import ACTOR, Router
from pharos.agents.herald.tickets import replace_ticket
from pharos.records.delivery import ChannelName, Delivery, DeliveryState
from pharos.records.message import Bulletin
from pharos.records.signal import Signal

_FIRST_RETRY = timedelta(minutes=1)
_LONGEST_RETRY = timedelta(hours=1)


@dataclass(frozen=True)
class Sent:
    channel: str
    recipient: str
    subject: str
    # Within the home, if it was filed.
    file: str | None
    repeat: bool

    def __str__(self) -> str:
        to = f"{self.channel} {self.recipient}".strip()
        fate = f"{to} is not set up; written to {self.file}" if self.file else f"sent to {to}"
        return f"{self.subject}: {fate}"


class Sender:
    """Sends the due deliveries. `upkeep` is called on each before it is tried, and returns whether it changed it."""

    def __init__(self, router: Router, upkeep: Callable[[Router, Outgoing], bool], at_once: bool) -> None:
        self.home, self.router, self.at_once = router.home, router, at_once
        self._upkeep = upkeep
        self.delivered: list[Sent] = []
        self.filed: list[Sent] = []
        self._tried: set[str] = set()
        # The channels that are down, why, and until when they are left alone.
        self._down: dict[ChannelName, tuple[Undelivered, datetime]] = {}
        # The newest copy of each record that this round has touched.
        self._records: dict[str, Signal | Bulletin] = {}

    def send_round(self) -> bool:
        """Try each due delivery that this sender has not tried yet. Returns whether another round may find more."""
        items = [item for item in owed(self.home, whole=True) if not item.delivery.held]
        if self._write([item for item in items if item.delivery.id not in self._tried], self._tidy):
            # Upkeep has changed some, so start again from the stored records.
            self._log()
            return True
        now = self.home.clock()
        due = [item for item in items if self.at_once or item.delivery.is_due(now)]
        self._note_pauses(items, now)
        found = batches((item for item in due if item.delivery.id not in self._tried), self.router.workflows)
        for batch in found:
            self._tried.update(item.delivery.id for item in batch.items)
            self._send(batch)
        self._log()
        return bool(found)

    def _tidy(self, item: Outgoing) -> bool:
        if changed := self._upkeep(self.router, item):
            self._audit(item)
        return changed

    def _note_pauses(self, items: Sequence[Outgoing], now: datetime) -> None:
        """Apply a service's Retry-After to all of its messages, including those planned later."""
        for _, each in items:
            if each.paused_until and each.is_paused(now) and not self.at_once:
                self._down.setdefault(each.channel, (Undelivered(each.error or ""), each.paused_until))

    def _send(self, batch: MessageBatch) -> None:
        """Store the attempt, send the batch, and store the outcome. If its channel is down, only postpone it."""
        if down := self._down.get(batch.address.channel):
            self._write(batch.items, lambda item: self._postpone(item, *down))
            return
        id, now = batch.id, self.home.clock()
        before = {item.delivery.id: item.delivery.state for item in batch.items}
        attempts = {item.delivery.id: item.delivery.attempts for item in batch.items}

        def claim(item: Outgoing) -> bool:
            delivery = item.delivery
            if not delivery.owed or delivery.attempts != attempts[delivery.id]:
                return False
            delivery.state, delivery.attempted_at, delivery.message_id = DeliveryState.SENDING, now, id
            delivery.attempts += 1
            delivery.retry_at = delivery.paused_until = None
            return True

        if not (claimed := self._write(batch.items, claim)):
            return
        try:
            self._arrived(claimed, *self._attempt(MessageBatch(claimed)))
        except ThreadGone:
            self._tried -= {item.delivery.id for item in self._write(claimed, self._begin_again)}
        except Undelivered as error:
            self._failed(claimed, error, before)

    def _begin_again(self, item: Outgoing) -> bool:
        """The thread or ticket was deleted, so make the delivery pending again and plan a new ticket."""
        record, delivery = item
        if delivery.owed:
            delivery.state, delivery.message_id = DeliveryState.PENDING, None
        if isinstance(record, Signal):
            replace_ticket(self.router, record)
        return True

    def _attempt(self, batch: MessageBatch) -> tuple[Envelope, str | None, str | None]:
        """Send or file the batch. Returns its envelope, its thread if it was sent, and its file if it was filed."""
        channel, first = self.router.channels[batch.address.channel], batch.first
        try:
            envelope = batch.envelope(self.router)
            not_set_up.refuse_if_missing(self.home, first.channel, channel, was_set_up=first.live)
            if not channel.set_up:
                return envelope, None, not_set_up.file(channel, first.channel, envelope, first.planned_at)
            return envelope, channel.send(envelope), None
        except Undelivered:
            raise
        except Exception as error:
            # A fault in one client must not keep the page from the other channels. Its text could hold a secret.
            raise InDoubt(f"Sending failed unexpectedly ({type(error).__name__}).") from error

    def _arrived(self, items: list[Outgoing], envelope: Envelope, thread: str | None, file: str | None) -> None:
        def record(item: Outgoing) -> bool:
            delivery = item.delivery
            delivery.state = DeliveryState.FILED if file else DeliveryState.DELIVERED
            delivery.error, delivery.file = None, file
            delivery.thread = thread if envelope.message.signal else None
            self._audit(item)
            return True

        self._write(items, record)
        if not file:
            not_set_up.note_delivery(self.home, items[0].delivery.channel)
        sent = Sent(*items[0].delivery.address, envelope.message.subject, file, envelope.doubt_at is not None)
        (self.filed if file else self.delivered).append(sent)

    def _failed(self, items: list[Outgoing], error: Undelivered, before: dict[str, DeliveryState]) -> None:
        """Store the failure and the time of the next try. `before` has each delivery's state before the attempt."""
        now, first = self.home.clock(), items[0].delivery
        back_off = min(_FIRST_RETRY * 2 ** min(first.attempts - 1, 10), _LONGEST_RETRY)
        retry_at = now + (error.wait or (_LONGEST_RETRY if isinstance(error, DeliveryRefused) else back_off))
        if error.outage:
            self._down[first.channel] = error, retry_at

        def record(item: Outgoing) -> bool:
            delivery = item.delivery
            if not delivery.owed:
                return False
            delivery.state = DeliveryState.FAILED if isinstance(error, DeliveryRefused) else DeliveryState.PENDING
            delivery.error, delivery.retry_at = str(error), retry_at
            delivery.paused_until = retry_at if error.outage and error.wait else None
            if isinstance(error, InDoubt):
                delivery.doubt_at = now
            elif not delivery.doubt_at:
                # It certainly did not arrive, so it may be sent as part of a later summary.
                delivery.message_id = None
            if delivery.attempts == 1 or delivery.state is not before[delivery.id]:
                self._audit(item)
            return True

        self._write(items, record)

    def _postpone(self, item: Outgoing, error: Undelivered, until: datetime) -> bool:
        delivery = item.delivery
        if not delivery.owed:
            return False
        delivery.error, delivery.retry_at = str(error), until
        if isinstance(error, DeliveryRefused) and delivery.state is not DeliveryState.FAILED:
            delivery.state = DeliveryState.FAILED
            self._audit(item)
        return True

    def _write(self, items: Sequence[Outgoing], change: Callable[[Outgoing], bool]) -> list[Outgoing]:
        """Save and return the deliveries for which `change` is true. After a conflict, reload and try again."""
        accepted: list[Outgoing] = []
        while items:
            items = [_within(self._records.setdefault(item.record.id, item.record), item.delivery) for item in items]
            changed = [item for item in items if change(item)]
            lost: dict[str, Signal | Bulletin] = {}
            for model in (Signal, Bulletin):
                records = {record.id: record for record, _ in changed if isinstance(record, model)}
                for record in self.home.records.save_all(list(records.values())):
                    lost[record.id] = self.home.records.require(type(record), record.id)
            self._records |= lost
            accepted += (item for item in changed if item.record.id not in lost)
            items = [item for item in changed if item.record.id in lost]
        return accepted

    def _audit(self, item: Outgoing) -> None:
        record, delivery = item
        fields = {"purpose", "channel", "recipient", "attempts", "error", "message_id", "thread", "file"}
        new: dict[str, JsonValue] = delivery.model_dump(mode="json", include=fields, exclude_none=True)
        if delivery.doubt_at:
            new["repeat"] = True
        action = "delivery postponed" if delivery.state is DeliveryState.PENDING else f"delivery {delivery.state}"
        cutoff = record.data_to if isinstance(record, Signal) else None
        record.pending_audit.append(self.home.audit.event(ACTOR, action, record.id, new=new, cutoff=cutoff))

    def _log(self) -> None:
        for model in (Signal, Bulletin):
            self.home.audit.settle([record for record in self._records.values() if isinstance(record, model)])
        self._records.clear()


def _within(record: Signal | Bulletin, delivery: Delivery) -> Outgoing:
    """The item for this delivery in another copy of its record."""
    return Outgoing(record, next(each for each in record.deliveries if each.id == delivery.id))
