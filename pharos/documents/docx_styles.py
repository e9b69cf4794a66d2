"""The paragraph styles of a Word file."""

from typing import Any, NamedTuple

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement
from docx.shared import Mm, Pt, RGBColor

INK, BLUE, GREY, PALE, WASH, YELLOW = "1B2430", "1F5A96", "5B6673", "DCE7F3", "F2F4F7", "FFF0B3"


class _Look(NamedTuple):
    size: float
    colour: str = INK
    bold: bool = False
    before: float = 0
    after: float = 6
    keep_with_next: bool = False


_CELL = _Look(8, before=1, after=1)
_LOOKS = {
    "Normal": _Look(10),
    "Title": _Look(17, BLUE, True),
    "Subtitle": _Look(11),
    "Heading 1": _Look(13, BLUE, True, 14, keep_with_next=True),
    "Heading 2": _Look(11, BLUE, True, 10, 4, True),
    "Heading 3": _Look(10, INK, True, 8, 2, True),
    "TOC Heading": _Look(13, BLUE, True),
    "Contents 1": _Look(10, after=4),
    "Contents 2": _Look(10, after=4),
    "List Bullet": _Look(10, after=3),
    "Note": _Look(8, GREY),
    "Gap": _Look(10),
    "Quoted": _Look(10),
    "Label": _Look(7, GREY, True, 1, 0),
    "Band": _Look(9.5, INK, True, 2, 2, True),
    "Spacer": _Look(4, after=2),
    "Cell": _CELL,
    "Cell Right": _CELL,
    "Cell Gap": _CELL,
    "Cell Strong": _CELL._replace(bold=True),
    "Cell Strong Right": _CELL._replace(bold=True),
}


def ensure_styles(file: Document, *, restyle: bool) -> dict[str, str]:
    """Add the styles that the file lacks or, to `restyle`, set them all. Returns each one's id."""
    for name, look in _LOOKS.items():
        if name not in file.styles:
            _set(file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH), name, look)
        elif restyle:
            _set(file.styles[name], name, look)
    return {name: file.styles[name].style_id for name in _LOOKS}


def _set(style: Any, name: str, look: _Look) -> None:
    # Theme fonts and letter spacing would outlast the settings below.
    style.element._remove_rPr()
    font, paragraph = style.font, style.paragraph_format
    font.name, font.size, font.bold = "Arial", Pt(look.size), look.bold
    font.color.rgb = RGBColor.from_string(look.colour)
    paragraph.space_before, paragraph.space_after, paragraph.line_spacing = Pt(look.before), Pt(look.after), 1
    paragraph.keep_with_next = look.keep_with_next
    if name.endswith("Gap"):
        font.italic = True
        style.element.rPr.append(OxmlElement("w:shd", {qn("w:val"): "clear", qn("w:fill"): YELLOW}))
    if name.endswith("Right"):
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    if name == "TOC Heading":
        paragraph.page_break_before = True
    if name in ("Quoted", "Contents 2"):
        paragraph.left_indent = Mm(5)
