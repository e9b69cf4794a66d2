"""Rendering a document as a PDF. Typst gets it as data, so no text in it is ever read as markup."""

import json
import re
import warnings
from functools import cache
from pathlib import Path
from unicodedata import category

import typst
from fontTools.ttLib import TTFont

from pharos.common.errors import InputError
from pharos.documents.description import Boxes, Document, Figure, PrintStamp, Table
from pharos.documents.widths import breakable, bundled_fonts, column_widths, page_width

# The main font comes with matplotlib, and so is the same on every machine.
_MAIN = "DejaVu Sans"
# Characters that the main font is known to have: Latin, and the signs that PHAROS itself writes.
_LATIN_END, _SIGNS = "\u024f", "–—‘’“”…•≥≤χ"


class MissingFont(UserWarning):
    """Some text was left out of a PDF, which says so on every page."""


def to_pdf(document: Document, stamp: PrintStamp, layout: Path, font_folder: Path | None) -> bytes:
    available = fonts(font_folder)
    drawings = {
        f"{p}.{b}": {"svg": (chart := block.chart).svg(), "alt": chart.description}
        for p, part in enumerate(document.parts)
        for b, block in enumerate(part.blocks)
        if isinstance(block, Figure)
    }
    inputs = {
        "document": _fitted(document).model_dump_json(exclude={"case_ids", "warnings"}),
        "stamp": stamp.model_dump_json(),
    }
    warning = ""
    families, missing = families_for("".join(inputs.values()), available)
    if missing:
        warning = (
            f"Text is missing from this PDF: no font here has U+{ord(min(missing)):04X}. "
            "Install one, such as Noto Sans CJK, or use the Word file."
        )
        warnings.warn(warning, MissingFont, stacklevel=2)
        run = re.compile(f"[{''.join(missing)}]+")
        inputs = {name: run.sub(lambda m: f"[no font for {len(m[0])} characters]", x) for name, x in inputs.items()}
    inputs |= {"drawings": json.dumps(drawings), "fonts": json.dumps(families), "warning": warning}
    try:
        compiler = typst.Compiler(layout, font_paths=available, sys_inputs=inputs)
        pdf = compiler.compile(format="pdf", timestamp=int(stamp.at.timestamp()))
    except typst.TypstError as error:
        raise InputError(layout, error.diagnostic or error.message) from None
    assert isinstance(pdf, bytes)
    return pdf


def _fitted(document: Document) -> Document:
    """A copy in which no word is wider than its cell or box."""
    document = document.model_copy(deep=True)
    for part in document.parts:
        page = page_width(document.paper, part)
        for block in part.blocks:
            if isinstance(block, Table):
                block.widths = column_widths(block, page)
                strong = {-1, *block.strong}
                for n, row in enumerate([block.header, *block.rows], -1):
                    row[:] = [breakable(text, room, n in strong) for text, room in zip(row, block.widths, strict=True)]
            elif isinstance(block, Boxes):
                for item in block.items:
                    item.text = breakable(item.text, page * item.width / sum(each.width for each in block.items))
    return document


@cache
def fonts(folder: Path | None) -> typst.Fonts:
    """All available fonts: the machine's, matplotlib's, and those in the team's folder."""
    return typst.Fonts(font_paths=[bundled_fonts(), folder] if folder else [bundled_fonts()])


def families_for(text: str, available: typst.Fonts) -> tuple[list[str], set[str]]:
    """The families that the text needs, in order, and the characters that none has."""
    needed, missing = [_MAIN], {c for c in set(text) if c > _LATIN_END and c not in _SIGNS and category(c) != "Cf"}
    # Skip "Last Resort" fonts, which draw a box for every character.
    faces = {font.family: font for font in available.fonts() if font.path and "Resort" not in font.family}
    for family in sorted(faces, key=lambda name: (name != _MAIN, "Sans CJK JP" not in name, "Sans" not in name, name)):
        if not missing:
            break
        if drawn := missing & _characters(faces[family].path, faces[family].index):
            needed.append(family)
            missing -= drawn
    return list(dict.fromkeys(needed)), missing


def _characters(path: str | None, index: int) -> set[str]:
    with TTFont(path, fontNumber=index, lazy=True) as face:
        return set(map(chr, face.getBestCmap() or ()))
