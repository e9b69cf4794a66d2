"""A description as a PDF. It reaches typst as data, so no text in it is ever read as markup."""

import json
import re
import warnings
from dataclasses import asdict
from pathlib import Path

import typst

from pharos.common.errors import InputError
from pharos.documents.description import Document, Figure
from pharos.documents.fonts import families_for, fonts
from pharos.documents.stamp import Stamp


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
        "document": document.model_dump_json(exclude={"case_ids"}),
        "stamp": json.dumps(asdict(stamp), default=str, ensure_ascii=False),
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
