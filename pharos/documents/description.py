"""What a document says, apart from how it is rendered. Every string in it is plain text."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pharos import charts
from pharos.records.base import Value
from pharos.records.figures import Week

# How a box or a table's cell begins when it is left to a person.
GAP, TOO_LONG = "To complete", "To shorten"

# The vertical tab is Word's soft line break.
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c]")
# What XML, and so a Word file, cannot hold, and what would turn the direction of the text around it.
_UNWRITABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")


def writable(text: str) -> str:
    return _UNWRITABLE.sub(" ", _LINE_BREAK.sub("\n", text)).strip()


_PlainText = Annotated[str, AfterValidator(writable)]


class Heading(Value):
    type: Literal["heading"] = "heading"
    text: _PlainText
    level: Literal[1, 2, 3] = 1


class Paragraph(Value):
    """The style `gap` marks a paragraph for a person to write. `label` is printed above the text."""

    type: Literal["paragraph"] = "paragraph"
    text: _PlainText
    style: Literal["body", "note", "gap", "quote"] = "body"
    label: _PlainText = ""
    # These three are for a gap: see `Composer.gap`.
    key: str = ""
    figures: str = ""
    conclusion: bool = False


class Bullets(Value):
    type: Literal["bullets"] = "bullets"
    items: list[_PlainText]


class Table(Value):
    type: Literal["table"] = "table"
    header: list[_PlainText]
    rows: list[list[_PlainText]]
    # Shares of the page's width, and `l` or `r` for each column.
    widths: list[float]
    align: str
    # The rows that are totals or head a group.
    strong: list[int] = []


class Item(Value):
    """A box on a form. `gap` names what a person must still supply."""

    label: _PlainText
    text: _PlainText = ""
    choices: list[tuple[str, bool]] = []
    gap: _PlainText = ""
    width: float = 1
    # A person may write in it or change its ticks, though it has no gap.
    optional: bool = False
    # The key of its section, if the number in its label is not unique.
    key: str = ""


class Boxes(Value):
    """One row of a form."""

    type: Literal["boxes"] = "boxes"
    items: list[Item]


class Band(Value):
    """The title of a form's section, or of a block within one."""

    type: Literal["band"] = "band"
    text: _PlainText
    minor: bool = False


class Figure(Value):
    """A chart's data, of which one kind is given."""

    type: Literal["figure"] = "figure"
    caption: _PlainText
    weekly: list[Week] | None = None
    countries: dict[str, int] | None = None
    onset: list[int] | None = None
    # A `Chart` itself, for a document that is rendered at once and never stored.
    drawn: object = Field(default=None, exclude=True)

    @property
    def chart(self) -> charts.Chart:
        if isinstance(self.drawn, charts.Chart):
            return self.drawn
        if self.weekly is not None:
            return charts.weekly(self.weekly)
        if self.countries is not None:
            return charts.countries(self.countries)
        return charts.onset(self.onset or [])


class Contents(Value):
    """A page that lists the later parts and the headings of the first two levels."""

    type: Literal["contents"] = "contents"


Block = Annotated[Heading | Paragraph | Bullets | Table | Boxes | Band | Figure | Contents, Field(discriminator="type")]


class DocumentPart(Value):
    """A stretch that starts on a new page: a report, an appendix, or one case's form. `running` is its page header."""

    title: _PlainText
    running: _PlainText
    subtitle: _PlainText = ""
    landscape: bool = False
    # Where each part is one case's form: the case's id, which keeps the keys of their sections apart.
    key: str = ""
    blocks: list[Block] = []


class Document(Value):
    paper: Literal["a4", "us-letter"] = "a4"
    parts: list[DocumentPart]
    # The cases that it describes one by one.
    case_ids: list[str] = []
    # Warnings for the writer. They are never printed.
    warnings: list[_PlainText] = []

    @property
    def figures(self) -> list[Figure]:
        return [block for part in self.parts for block in part.blocks if isinstance(block, Figure)]


class PrintStamp(Value):
    """A printout's title, status and signatures. They are added when rendering, so that signing changes no content."""

    # The file's title and date.
    title: _PlainText
    at: datetime
    # The status that heads every page. It is red unless `approved`.
    standing: _PlainText = ""
    approved: bool = True
    # Under the first title.
    lines: list[_PlainText] = []
    footer: list[_PlainText] = []
