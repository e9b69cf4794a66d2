"""From a template to a description.

A template's own text becomes paragraphs, parted by blank lines. Everything else is a call, such as `heading(...)`,
which puts a block in that place. No markup is parsed, so nothing in a name or a narrative can act as markup.
"""

import traceback
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import jinja2

from pharos.accounts.users import Staff
from pharos.common.errors import InputError
from pharos.common.templating import environment
from pharos.common.wording import one_line
from pharos.documents import description, wording
from pharos.documents.description import GAP, TOO_LONG, Block, Document, DocumentPart, Item, Paragraph, writable
from pharos.home import Home


class Composer:
    """Renders document templates. Use one for a batch of documents, so that each template is compiled once."""

    def __init__(self, home: Home) -> None:
        self._placed: list[Block | DocumentPart] = []
        self._warnings: list[str] = []
        self._mark = uuid.uuid4().hex
        self._paper = home.settings.documents.paper
        self._templates = environment(home.path, "documents")
        self._templates.filters.update(
            wording.FILTERS,
            person=Staff(home).name,
            source_name=wording.SourceNames(home),
            product_name=lambda key: home.settings.product(key).name,
        )
        calls = (self.part, self.heading, self.note, self.gap, self.quote, self.bullets, self.table, self.figure)
        self._templates.globals.update(
            {call.__name__: call for call in (*calls, self.band, self.boxes, self.contents, self.warn)},
            **wording.CODES,
            item=item,
            answer=answer,
            over=over,
            sources={source.id: source for source in home.sources()},
            organisation=home.settings.documents.organisation,
        )

    def document(self, template: str, **facts: object) -> Document:
        self._warnings.clear()
        parts = self.parts(template, **facts)
        return Document(paper=self._paper, parts=parts, warnings=self._warnings)

    def parts(self, template: str, **facts: object) -> list[DocumentPart]:
        """Render a template, and turn its markers and the text between them into blocks."""
        self._placed.clear()
        pieces = self.text(template, **facts).split(self._mark)
        parts: list[DocumentPart] = []
        for number, piece in enumerate(pieces):
            for block in [self._placed[int(piece)]] if number % 2 else _paragraphs(piece):
                if isinstance(block, DocumentPart):
                    parts.append(block)
                elif parts:
                    parts[-1].blocks.append(block)
                else:
                    raise InputError(f"templates/documents/{template}.j2", "it must begin with part(...)")
        return parts

    def text(self, template: str, **facts: object) -> str:
        try:
            return self._templates.get_template(f"{template}.j2").render(facts)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(error.filename, error.message or "not a template", error.lineno) from None
        except (jinja2.TemplateError, TypeError, ValueError) as error:
            lines = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".j2")]
            file, line = (lines[-1].filename, lines[-1].lineno) if lines else (f"{template}.j2", None)
            # Only the first line: pydantic goes on to quote the value, which may be a case's.
            raise InputError(file, str(error).partition("\n")[0], line) from error

    def part(self, title: str, running: str, subtitle: str = "", landscape: bool = False) -> str:
        return self._place(
            DocumentPart(title=_text(title), running=_text(running), subtitle=_text(subtitle), landscape=landscape)
        )

    def heading(self, text: str, level: Literal[1, 2, 3] = 1) -> str:
        return self._place(description.Heading(text=_text(text), level=level))

    def note(self, text: str) -> str:
        return self._place(Paragraph(text=_text(text), style="note"))

    def gap(self, text: str, key: str = "", label: str = "", figures: str = "", conclusion: bool = False) -> str:
        """A section for a person to write. `key` keeps their text with it from one version to the next.

        The text is flagged when `figures` change or, without them, what stands between the heading and the gap.
        """
        about = {"key": _text(key), "label": _text(label), "figures": one_line(_text(figures))}
        return self._place(Paragraph(text=_text(text), style="gap", conclusion=conclusion, **about))

    def quote(self, text: str, label: str) -> str:
        return self._place(Paragraph(text=_text(text), style="quote", label=_text(label)))

    def bullets(self, items: Iterable[str]) -> str:
        return self._place(description.Bullets(items=[_text(text) for text in items]))

    def table(self, columns: Mapping[str, float], rows: Iterable[Sequence[object]], strong: Sequence[int] = ()) -> str:
        """`columns` gives each heading its share of the width. One that begins with `>` is set to the right."""
        cells = [[_text(cell) for cell, _ in zip(row, columns, strict=True)] for row in rows]
        header = [name.removeprefix(">") for name in columns]
        align = "".join("r" if name.startswith(">") else "l" for name in columns)
        widths = list(columns.values())
        return self._place(description.Table(header=header, rows=cells, widths=widths, align=align, strong=[*strong]))

    def figure(self, caption: str, **data: Any) -> str:
        return self._place(description.Figure(caption=_text(caption), **data))

    def band(self, text: str, minor: bool = False) -> str:
        return self._place(description.Band(text=_text(text), minor=minor))

    def boxes(self, *items: Item) -> str:
        return self._place(description.Boxes(items=list(items)))

    def contents(self) -> str:
        return self._place(description.Contents())

    def warn(self, text: str) -> str:
        """Tell the writer something that is not to be printed."""
        self._warnings.append(one_line(text))
        return ""

    def _place(self, block: Block | DocumentPart) -> str:
        """Keep the block, and return a marker that stands for it in the template's output."""
        self._placed.append(block)
        return f"{self._mark}{len(self._placed) - 1}{self._mark}"


def item(
    label: str,
    text: object = "",
    choices: Mapping[str, object] | None = None,
    gap: str | None = None,
    width: float = 1,
    optional: bool = False,
    key: str = "",
) -> Item:
    """A box on a form. One with no text and no tick is a gap, unless it is `optional` or `gap` says otherwise.

    A writer can always change its ticks.
    """
    words, ticks = _text(text), [(name, bool(on)) for name, on in (choices or {}).items()]
    if gap is None:
        gap = "" if words or any(on for _, on in ticks) else GAP
    gap, optional = "" if optional else gap, optional or bool(ticks)
    return Item(label=label, text=words, choices=ticks, gap=gap, width=width, optional=optional, key=key)


def answer(label: str, codes: Sequence[str], inapplicable: str, optional: bool = False) -> Item:
    """A question on dechallenge or rechallenge. Where the doses were answered differently, each answer is ticked."""
    choices = {"Yes": "Y" in codes, "No": "N" in codes, inapplicable: "D" in codes}
    gap = f"{GAP}: the report gives several answers" if codes[1:] else None
    return item(label, choices=choices, gap=gap, optional=optional)


def over(text: str | None, limit: int) -> str | None:
    """The `gap` that asks a writer to shorten a text, or None if it fits. PHAROS never cuts a text itself."""
    return f"{TOO_LONG}: the form takes {limit:,} characters" if text and len(text) > limit else None


def _text(value: object) -> str:
    if value is None:
        return ""
    return writable(f"{value:,}" if isinstance(value, int) else str(value))


def _paragraphs(text: str) -> list[Block]:
    return [Paragraph(text=words) for lines in text.split("\n\n") if (words := one_line(_text(lines)))]
