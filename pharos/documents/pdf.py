"""A description as a PDF. It reaches typst as data, so no text in it is ever read as markup."""

import json
import re
import warnings
from pathlib import Path

import typst

from pharos.common.errors import InputError
from pharos.documents.columns import breakable, column_widths, page_width
from pharos.documents.description import Boxes, Document, Figure, Stamp, Table
from pharos.documents.fonts import families_for, fonts


class MissingFont(UserWarning):
    """Some text was left out of a PDF, which says so on every page."""


def to_pdf(document: Document, stamp: Stamp, layout: Path, font_folder: Path | None) -> bytes:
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
