"""What a message says, whichever channel carries it. Aggregates only: no case id, age or narrative."""

from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, model_validator

from pharos.common.wording import one_line
from pharos.records.base import Value
from pharos.records.delivery import Carrier
from pharos.records.figures import Tier, Week

_OneLine = Annotated[str, AfterValidator(one_line)]


class Line(Value):
    """A `label` is set in bold, or is the link's text."""

    label: _OneLine = ""
    text: _OneLine = ""
    link: str | None = None


class Part(Value):
    heading: _OneLine = ""
    lines: list[Line]


class Message(Value):
    subject: _OneLine
    lead: _OneLine = ""
    parts: list[Part] = []
    footer: list[_OneLine] = []
    link: str | None = None
    tier: Tier | None = None
    # For a message about one signal; `page` counts the signal's pages where the message asks for an answer.
    signal: str | None = None
    page: int | None = None
    # The same for the signals of co-suspects, where they share the page.
    co_suspects: dict[str, int] = {}
    weekly: list[Week] = []

    @property
    def pages(self) -> dict[str, int]:
        """The pages that acknowledging this message would answer."""
        return {self.signal: self.page, **self.co_suspects} if self.signal and self.page else {}


class Bulletin(Carrier):
    """A message that is not about one signal: a notice, a digest, a reminder or an alert for the operator."""

    kind: ClassVar[str] = "notice"
    topic: str
    message: Message
    # The product whose people it is for, if not the whole team's.
    drug: str | None = None
    # For a notice or baseline: all its products. The people responsible for each must get it.
    drugs: list[str] = []

    @model_validator(mode="after")
    def _read_format_1(self) -> Self:
        """Older stores gave every bulletin the purpose `notice`."""
        for delivery in self.deliveries:
            if delivery.purpose == "notice" != self.topic:
                delivery.purpose = "bulletin"
        return self
