"""One message to one recipient on one channel, and the records that carry such deliveries."""

import uuid
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from pydantic import Field, computed_field

from pharos.common.clock import LONGEST_WAIT, is_ahead
from pharos.records.audit import Audited
from pharos.records.base import Value
from pharos.records.figures import Tier

SharedChannel = Literal["slack", "jira"]
"""Channels that a route names directly. For mail, a route names a role instead."""
ChannelName = Literal[SharedChannel, "email"]
RecipientRole = Literal["safety_lead", "vp", "operator"]
Purpose = Literal["page", "escalation", "update", "baseline", "notice", "bulletin"]


class DeliveryState(StrEnum):
    PENDING = "pending"
    # Recorded before each attempt. Found later, it means that the sender died and the outcome is unknown.
    SENDING = "sending"
    DELIVERED = "delivered"
    # Refused for a reason that a person must fix. It is still retried.
    FAILED = "failed"
    # The channel is not set up: the message is in the home's outbox folder, and nobody was told.
    FILED = "filed"
    CANCELLED = "cancelled"


class Address(NamedTuple):
    channel: ChannelName
    recipient: str

    def __str__(self) -> str:
        return f"{self.channel} {self.recipient}".strip()


class Delivery(Value):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    purpose: Purpose
    channel: ChannelName
    # A mail address, Slack channel or Jira project; empty when the settings name none.
    recipient: str
    role: RecipientRole | None = None
    tier: Tier | None = None
    # Why now, or what changed.
    note: str = ""
    # The channel was set up when this was planned, so it must be sent and may not be filed in the outbox folder.
    live: bool = True
    planned_at: datetime
    # An update about new cases. It never expires, and is never merged into a summary.
    lasting: bool = False

    state: DeliveryState = DeliveryState.PENDING
    # It comes from a backup, and is not sent until the operator releases it.
    held: bool = False
    attempts: int = 0
    attempted_at: datetime | None = None
    retry_at: datetime | None = None
    # The service asked for a pause, which applies to its other messages too.
    paused_until: datetime | None = None
    error: str | None = None
    # When the last attempt with an unknown outcome was made. Whatever is sent after it is marked as a repeat.
    doubt_at: datetime | None = None
    # Shared by the deliveries that go as one summary, and kept on a retry.
    message_id: str | None = None
    # What later messages about this signal attach to: a Slack message's timestamp, or a Jira key.
    thread: str | None = None
    # Where a filed message is, relative to the home.
    file: str | None = None

    @property
    def address(self) -> Address:
        return Address(self.channel, self.recipient)

    @property
    def owed(self) -> bool:
        """Whether it has still to be sent."""
        return self.state in (DeliveryState.PENDING, DeliveryState.SENDING, DeliveryState.FAILED)

    def is_due(self, now: datetime) -> bool:
        return self.owed and not self.held and not _waits(self.retry_at, now)

    def is_paused(self, now: datetime) -> bool:
        return _waits(self.paused_until, now)

    def cancel(self, why: str) -> None:
        if self.state is DeliveryState.SENDING:
            self.doubt_at = self.attempted_at
        self.state, self.error, self.retry_at = DeliveryState.CANCELLED, why, None


def _waits(until: datetime | None, now: datetime) -> bool:
    """Whether `until` is still to come. A wait longer than any that we set is from a wrong clock, and is ignored."""
    return until is not None and until > now and not is_ahead(until, now + LONGEST_WAIT)


class Carrier(Audited):
    """A record that carries its deliveries, so that a change and its messages are stored in one write."""

    deliveries: list[Delivery] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def undelivered(self) -> bool:
        return any(delivery.owed for delivery in self.deliveries)

    def thread(self, address: Address) -> str | None:
        """The Slack thread or Jira ticket for this address. A ticket stays in use if the Jira project changes."""
        return next(
            (
                each.thread
                for each in self.deliveries
                if each.thread and (each.address == address or each.channel == address.channel == "jira")
            ),
            None,
        )
