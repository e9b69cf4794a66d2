"""What a message says, whichever channel carries it. Aggregates only: no case id, age or narrative."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator

from pharos.common.wording import one_line
from pharos.records.base import Value
from pharos.records.delivery import Carrier
from pharos.records.figures import Tier, Week

Text = Annotated[str, AfterValidator(one_line)]


class Line(Value):
    """A `label` is set in bold, or is the link's text."""

    label: Text = ""
    text: Text = ""
    link: str | None = None


class Part(Value):
    heading: Text = ""
    lines: list[Line]


class Message(Value):
    subject: Text
    lead: Text = ""
    parts: list[Part] = []
    footer: list[Text] = []
    link: str | None = None
    tier: Tier | None = None
    # For a message about one signal; `page` counts the signal's pages where the message asks for an answer.
    signal: str | None = None
    page: int | None = None
    weekly: list[Week] = []


class Bulletin(Carrier):
    """A message that belongs to no one signal: a digest, a reminder, an alert for the operator."""

    kind: ClassVar[str] = "notice"
    topic: str
    message: Message
    # The product whose people it is for, if not the whole team's.
    drug: str | None = None
