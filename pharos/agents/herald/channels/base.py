"""What a channel does, and the ways in which sending can fail."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pharos.common.clock import retry_after
from pharos.common.errors import PharosError
from pharos.common.templating import environment
from pharos.common.wording import one_line
from pharos.home import Home
from pharos.records.message import Message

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
    # The same, for any of the signal's pages that could have made its ticket.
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
    """It did not arrive, and may later. Its text holds no secret."""

    def __init__(self, cause: str, *, wait: timedelta | None = None, outage: bool = False) -> None:
        super().__init__(one_line(cause)[:500])
        # How long the service asked us to stay away.
        self.wait = wait
        # The channel's other messages would fare no better.
        self.outage = outage


class Refused(Undelivered):
    """It did not arrive, and will not until someone mends something."""


class InDoubt(Undelivered):
    """It may have arrived."""


class Channel:
    suffix: ClassVar[str] = "txt"

    def __init__(self, home: Home) -> None:
        self.home = home
        self.timeout = home.settings.alerts.timeout_seconds

    @property
    def set_up(self) -> bool:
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
        """A fault in the team's own template must not cost a page: the shipped one is used, and says so."""
        try:
            return self._templates.get_template(template).render(message=message, **values)
        except Exception as error:
            fault = one_line(f"Your template messages/{template} failed, so the shipped one was used: {error}")
            message = message.model_copy(update={"footer": [*message.footer, fault]})
            return environment(None, "messages").get_template(template).render(message=message, **values)

    @cached_property
    def _templates(self) -> "Environment":
        return environment(self.home.path, "messages")


def http_failure(status: int, headers: Mapping[str, str], cause: str, now: datetime) -> Undelivered:
    """What an HTTP status says about a POST."""
    wait = retry_after(next((value for name, value in headers.items() if name.lower() == "retry-after"), ""), now)
    if status in (408, 429) or (status == 503 and wait):
        return Undelivered(cause, wait=wait, outage=True)
    if status >= 500:
        return InDoubt(cause, wait=wait, outage=True)
    return Refused(cause, outage=status == 401)


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
