"""The interface of a channel, and the ways in which sending can fail."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pharos.common.clock import Clock, retry_after
from pharos.common.errors import PharosError
from pharos.common.templating import environment
from pharos.common.wording import one_line
from pharos.records.message import Message
from pharos.settings import Product, Settings

if TYPE_CHECKING:
    from jinja2 import Environment

REPEAT = "This may be a repeat: an earlier attempt to send it ended without an answer."


@dataclass(frozen=True)
class Envelope:
    id: str
    recipient: str
    message: Message
    thread: str | None = None
    # When an earlier attempt, which may have arrived, was made.
    doubt_at: datetime | None = None
    # The same for any of the signal's pages, since such an attempt may have created its ticket.
    ticket_doubt_at: datetime | None = None
    priority: Literal["P1", "P2"] | None = None

    @property
    def marked(self) -> Message:
        """The message, saying so if it may be a repeat."""
        if not self.doubt_at:
            return self.message
        subject, footer = f"{self.message.subject} (repeat)", [REPEAT, *self.message.footer]
        return self.message.model_copy(update={"subject": subject, "footer": footer})


class Undelivered(PharosError):
    """The message did not arrive, but a retry may work. The error's text holds no secret."""

    def __init__(self, cause: str, *, wait: timedelta | None = None, outage: bool = False) -> None:
        super().__init__(one_line(cause)[:500])
        # How long the service asked us to wait.
        self.wait = wait
        # True if the channel's other messages would fail too.
        self.outage = outage


class DeliveryRefused(Undelivered):
    """The message did not arrive, and retries will fail until someone fixes the cause."""


class NoSuchItem(DeliveryRefused):
    """The service answered 404: the thing does not exist, or we may not see it."""


class InDoubt(Undelivered):
    """The outcome is unknown: the message may have arrived."""


class ThreadGone(Undelivered):
    """The thread or ticket that the message belongs in has been deleted."""


class Channel:
    # The extension of this channel's files in the outbox folder.
    suffix: ClassVar[str] = "txt"
    # Completes the sentence "To use it, ...".
    setting_up: ClassVar[str]

    def __init__(self, settings: Settings, home: Path, clock: Clock) -> None:
        self.settings, self.home, self.clock = settings, home, clock
        self.timeout = settings.alerts.timeout_seconds

    @property
    def set_up(self) -> bool:
        raise NotImplementedError

    def recipient(self, product: Product | None, operator: bool) -> str:
        """The Slack channel or Jira project to send to. Mail has none, since routes name its people by role."""
        raise NotImplementedError

    def render(self, envelope: Envelope) -> bytes:
        """What `send` would send."""
        raise NotImplementedError

    def send(self, envelope: Envelope) -> str | None:
        """Try once. Returns the thread that later messages can join, or raises `Undelivered`."""
        raise NotImplementedError

    def check(self) -> str:
        """Try the connection, posting nothing. Returns what was found, or raises `Undelivered`."""
        raise NotImplementedError

    def fill(self, template: str, message: Message, **values: Any) -> str:
        """Render a template. If the team's own copy fails, use the shipped one and say so in the footer."""
        try:
            return self._templates.get_template(template).render(message=message, **values)
        except Exception as error:
            fault = one_line(f"Your template messages/{template} failed, so the shipped one was used: {error}")
            message = message.model_copy(update={"footer": [*message.footer, fault]})
            return self._environment(None).get_template(template).render(message=message, **values)

    @cached_property
    def _templates(self) -> "Environment":
        return self._environment(self.home)

    def _environment(self, home: Path | None) -> "Environment":
        return environment(home, "messages", Path(inspect.getfile(type(self))).with_name("templates"))


def http_failure(status: int, headers: Mapping[str, str], cause: str, now: datetime) -> Undelivered:
    """The kind of failure that this HTTP status means for a POST."""
    wait = retry_after(next((value for name, value in headers.items() if name.lower() == "retry-after"), ""), now)
    if status in (408, 429) or (status == 503 and wait):
        return Undelivered(cause, wait=wait, outage=True)
    if status >= 500:
        return InDoubt(cause, wait=wait, outage=True)
    return DeliveryRefused(cause, outage=status == 401)
