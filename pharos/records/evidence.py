"""What the label and the literature say about a signal."""

from datetime import datetime
from typing import ClassVar, Literal

from pharos.records.base import Record, Value

Assertion = Literal[
    "affirmed",
    "suspected",
    "negated",
    "hypothetical",
    "history",
    "indication",
    "relative",
    "product",
    "boilerplate",
    "other sense",
]
"""What a sentence says of a phrase in it."""


class Listedness(Value):
    """Whether the reaction is on the product's label. A doubtful match is `unknown`."""

    status: Literal["listed", "not listed", "unknown"] = "unknown"
    section: str | None = None
    sentence: str | None = None
    # The label says that the reaction can be fatal.
    fatal: bool = False
    # Which label, and why a sentence that names the reaction is no listing.
    label: str | None = None
    note: str | None = None


class Passage(Value):
    section: str
    text: str


class Label(Record):
    """A product's label, under the product's name in upper case. It has passages, or else a list of terms."""

    kind: ClassVar[str] = "label"
    title: str
    fetched_at: datetime | None = None
    passages: list[Passage] = []
    # Each term, and whether it can be fatal.
    terms: dict[str, bool] = {}
