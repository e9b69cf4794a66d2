"""Rendering a document as a Word file, with real styles so that a writer can go on editing it."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import docx
from docx.document import Document as WordFile
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.exceptions import PackageNotFoundError
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement
from docx.shared import Inches, Mm, Pt, RGBColor
from lxml import etree

from pharos.common.errors import InputError
from pharos.documents.description import (
    GAP,
    Band,
    Block,
    Boxes,
    Bullets,
    Contents,
    Document,
    DocumentPart,
    Figure,
    Heading,
    Item,
    Paragraph,
    PrintStamp,
    Table,
)
from pharos.documents.widths import column_widths, page_width

_PAPER = {"a4": (Mm(210), Mm(297)), "us-letter": (Inches(8.5), Inches(11))}
_MARGIN = Mm(18)
_PARAGRAPH_STYLES = {"body": "Normal", "note": "Note", "gap": "Gap", "quote": "Quoted"}
_INK, _BLUE, _GREY, _PALE, _WASH, _YELLOW = "1B2430", "1F5A96", "5B6673", "DCE7F3", "F2F4F7", "FFF0B3"


class _Look(NamedTuple):
    size: float
    colour: str = _INK
    bold: bool = False
    before: float = 0
    after: float = 6
    keep_with_next: bool = False


_CELL = _Look(7.5, before=1, after=1)
_LOOKS = {
    "Normal": _Look(10),
    "Title": _Look(17, _BLUE, True),
    "Subtitle": _Look(11),
    "Heading 1": _Look(13, _BLUE, True, 14, keep_with_next=True),
    "Heading 2": _Look(11, _BLUE, True, 10, 4, True),
    "Heading 3": _Look(10, _INK, True, 8, 2, True),
    "TOC Heading": _Look(13, _BLUE, True),
    "Contents 1": _Look(10, after=4),
    "Contents 2": _Look(10, after=4),
    "List Bullet": _Look(10, after=3),
    "Note": _Look(8, _GREY),
    "Footer": _Look(6.5, _GREY, after=0),
    "Gap": _Look(10),
    "Quoted": _Look(10),
    "Label": _Look(7, _GREY, True, 1, 0),
    "Paragraph Label": _Look(8, _GREY, True, 1, 0, keep_with_next=True),
    "Band": _Look(9.5, _INK, True, 2, 2, True),
    "Spacer": _Look(4, after=2),
    "Cell": _CELL,
    "Cell Right": _CELL,
    "Cell Gap": _CELL,
    "Cell Strong": _CELL._replace(bold=True),
    "Cell Strong Right": _CELL._replace(bold=True),
}


StyledText = tuple[str, str]
"""A paragraph's style and its text."""


class _Cell(NamedTuple):
    lines: Sequence[StyledText]
    share: float
    fill: str | None = None


def to_word(document: Document, stamp: PrintStamp, styles: Path | None) -> bytes:
    """Render to Word. `styles` is an optional Word file whose styles replace ours."""
    try:
        writer = _Writer(document, styles)
    except PackageNotFoundError:
        raise InputError(styles, "it is not a Word file") from None
    properties = writer.file.core_properties
    properties.title, properties.author, properties.comments = stamp.title[:255], "", ""
    properties.created = properties.modified = stamp.at
    for number, part in enumerate(document.parts):
        writer.begin(part, stamp, first=number == 0)
        for form, blocks in groupby(part.blocks, lambda block: isinstance(block, Boxes | Band)):
            if form:
                writer.grid([_form_row(block) for block in blocks])
            else:
                for block in blocks:
                    writer.block(block)
    saved = io.BytesIO()
    writer.file.save(saved)
    return saved.getvalue()


class _Writer:
    """Writes paragraphs and tables as XML, because python-docx's own methods search the whole file on each call."""

    def __init__(self, document: Document, styles: Path | None) -> None:
        self._document = document
        self.file = docx.Document(str(styles) if styles else None)
        self.file.element.body.clear_content()
        self._styles = _ensure_styles(self.file, restyle=styles is None)
        self._end = self.file.element.body.get_or_add_sectPr()
        self._width, self._page = 0, 0.0
        # The bookmark of each part and heading that a table of contents would list, by the identity of its object.
        self._listed = {id(each): f"_Toc{number:09}" for number, each in enumerate(_outline(document), 1)}

    def begin(self, part: DocumentPart, stamp: PrintStamp, first: bool) -> None:
        paper = self._document.paper
        section = self.file.sections[0] if first else self.file.add_section()
        width, height = reversed(_PAPER[paper]) if part.landscape else _PAPER[paper]
        section.orientation = WD_ORIENT.LANDSCAPE if part.landscape else WD_ORIENT.PORTRAIT
        section.page_width, section.page_height = width, height
        section.left_margin = section.right_margin = _MARGIN
        section.top_margin = section.bottom_margin = Mm(22)
        section.header_distance = section.footer_distance = Mm(10)
        self._width, self._page = width.twips - 2 * _MARGIN.twips, page_width(paper, part)
        section.header.is_linked_to_previous = False
        head = section.header.paragraphs[0]
        head.style = "Note"
        head.add_run(stamp.standing).bold = True
        head.add_run(f" · {part.running}" if stamp.standing else part.running)
        self._heading("Title" if first else "Heading 1", part.title, part)
        self._write([("Subtitle", part.subtitle)])
        if first:
            foot = section.footer.paragraphs[0]
            foot.style, foot.text = "Footer", "\n".join(stamp.footer) + " · Page " if stamp.footer else "Page "
            _field(foot._p, "PAGE", "1")
        if first and stamp.lines:
            lines = [("Cell Strong", stamp.standing), *(("Cell", line) for line in stamp.lines)]
            self.grid([[_Cell([line for line in lines if line[1]], 1, _WASH)]])

    def block(self, block: Block) -> None:
        match block:
            case Heading():
                self._heading(f"Heading {block.level}", block.text, block)
            case Contents():
                self._contents()
            case Paragraph():
                text = f"[{GAP}: {block.text}]" if block.style == "gap" else block.text
                self._write([("Paragraph Label", block.label), (_PARAGRAPH_STYLES[block.style], text)])
            case Bullets():
                self._write(("List Bullet", item) for item in block.items)
            case Table():
                self.grid(_table_rows(block, column_widths(block, self._page)), header=True)
            case Figure():
                chart, holder = block.chart, self.file.add_paragraph()
                holder.paragraph_format.keep_with_next = True
                picture = holder.add_run().add_picture(io.BytesIO(chart.png()))
                picture._inline.docPr.set("descr", chart.description)
                self._write([("Note", block.caption)])

    def grid(self, rows: Sequence[Sequence[_Cell]], header: bool = False) -> None:
        """Write one table. Each row may be divided into cells differently."""
        edges = [
            [round(self._width * edge / sum(c.share for c in row)) for edge in accumulate((0, *(c.share for c in row)))]
            for row in rows
        ]
        lines = sorted({edge for row in edges for edge in row})
        table = self._append("tbl")
        properties = _add(table, "tblPr")
        _add(properties, "tblW", w=self._width, type="dxa")
        borders = _add(properties, "tblBorders")
        for side in ("top", "left", "bottom", "right", "insideH", "insideV"):
            _add(borders, side, val="single", sz=4, color="9AA4B0")
        _add(properties, "tblLayout", type="fixed")
        padding = _add(properties, "tblCellMar")
        for side in ("left", "right"):
            _add(padding, side, w=80, type="dxa")
        columns = _add(table, "tblGrid")
        for left, right in pairwise(lines):
            _add(columns, "gridCol", w=right - left)
        for number, (row, bounds) in enumerate(zip(rows, edges, strict=True)):
            element = _add(table, "tr")
            options = _add(element, "trPr")
            if all(len(text) < 400 for cell in row for _, text in cell.lines):
                _add(options, "cantSplit")
            if header and number == 0:
                _add(options, "tblHeader")
            for cell, (left, right) in zip(row, pairwise(bounds), strict=True):
                box = _add(element, "tc")
                options = _add(box, "tcPr")
                _add(options, "tcW", w=right - left, type="dxa")
                _add(options, "gridSpan", val=lines.index(right) - lines.index(left))
                if cell.fill:
                    _add(options, "shd", val="clear", fill=cell.fill)
                for line in cell.lines:
                    self._fill(_add(box, "p"), line)
        self._fill(self._append("p"), ("Spacer", ""))

    def _heading(self, style: str, text: str, owner: DocumentPart | Heading) -> None:
        self._fill(paragraph := self._append("p"), (style, text))
        if name := self._listed.get(id(owner)):
            number = int(name.removeprefix("_Toc"))
            paragraph.insert(1, _add(paragraph, "bookmarkStart", id=number, name=name))
            _add(paragraph, "bookmarkEnd", id=number)

    def _contents(self) -> None:
        """Write the table of contents, and ask Word to fill in the page numbers when it opens the file."""
        self._fill(self._append("p"), ("TOC Heading", "Contents"))
        for each in _outline(self._document):
            level, text = (1, each.title) if isinstance(each, DocumentPart) else (each.level, each.text)
            self._fill(paragraph := self._append("p"), (f"Contents {level}", text))
            _add(_add(paragraph[0], "tabs"), "tab", val="right", leader="dot", pos=self._width)
            _add(_add(paragraph, "r"), "tab")
            _field(paragraph, f"PAGEREF {self._listed[id(each)]} \\h", "")
        _add(_add(self._append("p"), "r"), "br", type="page")
        settings = self.file.settings.element
        update = _add(settings, "updateFields", val="true")
        # The schema fixes the order of the settings.
        for later in settings.xpath("(w:hdrShapeDefaults | w:footnotePr | w:endnotePr | w:compat)[1]"):
            later.addprevious(update)

    def _write(self, lines: Iterable[StyledText]) -> None:
        for line in lines:
            if line[1]:
                self._fill(self._append("p"), line)

    def _append(self, tag: str) -> Any:
        element = self._end.makeelement(qn(f"w:{tag}"))
        self._end.addprevious(element)
        return element

    def _fill(self, paragraph: Any, line: StyledText) -> None:
        style, text = line
        _add(_add(paragraph, "pPr"), "pStyle", val=self._styles[style])
        run = _add(paragraph, "r")
        for number, words in enumerate(text.split("\n")):
            if number:
                _add(run, "br")
            etree.SubElement(run, qn("w:t"), {qn("xml:space"): "preserve"}).text = words


def _add(parent: Any, tag: str, **attributes: object) -> Any:
    return etree.SubElement(parent, qn(f"w:{tag}"), {qn(f"w:{name}"): str(v) for name, v in attributes.items()})


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    _add(_add(_add(paragraph, "fldSimple", instr=instruction), "r"), "t").text = shown


def _outline(document: Document) -> Iterator[DocumentPart | Heading]:
    for number, part in enumerate(document.parts):
        if number:
            yield part
        yield from (block for block in part.blocks if isinstance(block, Heading) and block.level < 3)


def _table_rows(table: Table, widths: Sequence[float]) -> list[list[_Cell]]:
    def cells(row: Sequence[str], fill: str | None) -> list[_Cell]:
        styles = ["Cell" + " Strong" * bool(fill) + " Right" * (side == "r") for side in table.align]
        return [
            _Cell([("Cell Gap" if text.startswith(f"[{GAP}") else style, text)], share, fill)
            for text, style, share in zip(row, styles, widths, strict=True)
        ]

    strong = set(table.strong)
    return [
        cells(table.header, _PALE),
        *(cells(row, _WASH if n in strong else None) for n, row in enumerate(table.rows)),
    ]


def _form_row(block: Block) -> list[_Cell]:
    if isinstance(block, Band):
        return [_Cell([("Band", block.text)], 1, _WASH if block.minor else _PALE)]
    assert isinstance(block, Boxes)
    return [_Cell(_item_lines(item), item.width) for item in block.items]


def _item_lines(item: Item) -> list[StyledText]:
    choices = "    ".join(f"{'☒' if on else '☐'} {name}".replace(" ", "\u00a0") for name, on in item.choices)
    lines = [("Cell", choices), ("Cell", item.text), ("Cell Gap", item.gap and f"[{item.gap}]")]
    return [("Label", item.label), *(line for line in lines if line[1])]


def _ensure_styles(file: WordFile, *, restyle: bool) -> dict[str, str]:
    """Add the styles that the file lacks or, to `restyle`, set them all. Returns each one's id."""
    for name, look in _LOOKS.items():
        if name not in file.styles:
            _set_style(file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH), name, look)
        elif restyle:
            _set_style(file.styles[name], name, look)
    return {name: file.styles[name].style_id for name in _LOOKS}


def _set_style(style: Any, name: str, look: _Look) -> None:
    # Theme fonts and letter spacing would outlast the settings below.
    style.element._remove_rPr()
    font, paragraph = style.font, style.paragraph_format
    font.name, font.size, font.bold = "Arial", Pt(look.size), look.bold
    font.color.rgb = RGBColor.from_string(look.colour)
    paragraph.space_before, paragraph.space_after, paragraph.line_spacing = Pt(look.before), Pt(look.after), 1
    paragraph.keep_with_next = look.keep_with_next
    if name.endswith("Gap"):
        font.italic = True
        style.element.rPr.append(OxmlElement("w:shd", {qn("w:val"): "clear", qn("w:fill"): _YELLOW}))
    if name.endswith("Right"):
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    if name == "TOC Heading":
        paragraph.page_break_before = True
    if name in ("Quoted", "Contents 2"):
        paragraph.left_indent = Mm(5)
