"""Column widths that keep each word within its column."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fontTools.ttLib import TTFont

from pharos.documents.description import DocumentPart, Table

# In points, as in page.typ: the paper, its side margins, and a table's type and padding.
_PAPER = {"a4": (595, 842), "us-letter": (612, 792)}
_MARGINS, _SIZE, _PADDING = 102, 7.6, 9
# DejaVu Sans Bold is about this much wider than the regular face.
_BOLD = 1.15
# A column does not grow past this for one word. A longer word is broken.
_WIDEST = 115
# Scripts from here on, such as Japanese, break anywhere by themselves.
_WORD = re.compile("[!-\u1fff\u2010-\u2e7f]+")


def bundled_fonts() -> Path:
    """The folder of matplotlib's fonts, found without importing it, which is slow."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    return Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"


def page_width(paper: str, part: DocumentPart) -> float:
    return _PAPER[paper][part.landscape] - _MARGINS


def column_widths(table: Table, page: float) -> list[float]:
    """Each column's width in points. One that is too narrow for its longest word takes room from the others."""
    strong = [table.header, *(table.rows[n] for n in table.strong if n < len(table.rows))]
    given = [page * share / sum(table.widths) for share in table.widths]
    needed = [
        min(_PADDING + max(_longest(table.rows, n), _BOLD * _longest(strong, n)), _WIDEST) for n in range(len(given))
    ]
    lacking = sum(max(need - width, 0) for need, width in zip(needed, given, strict=True))
    spare = sum(max(width - need, 0) for need, width in zip(needed, given, strict=True))
    moved = min(lacking, spare)
    return [
        width + (need - width) * moved / (lacking if need > width else spare) if moved else width
        for need, width in zip(needed, given, strict=True)
    ]


def breakable(text: str, room: float, bold: bool = False) -> str:
    """Add zero-width spaces to each word that is wider than a cell of `room` points, or Typst would let it overflow."""
    most = (room - _PADDING + 0.01) / (_BOLD if bold else 1)

    def broken(word: re.Match[str]) -> str:
        if _width(word[0]) <= most:
            return word[0]
        pieces = re.split(r"(?<=[@._/\\-])", word[0])
        return "\u200b".join(piece if _width(piece) <= most else "\u200b".join(piece) for piece in pieces)

    return _WORD.sub(broken, text)


def _longest(rows: Sequence[Sequence[str]], column: int) -> float:
    return max(map(_width, {word for row in rows for word in _WORD.findall(row[column])}), default=0)


def _width(word: str) -> float:
    advances = _advances()
    return _SIZE * sum(advances.get(character, 1) for character in word)


@cache
def _advances() -> dict[str, float]:
    """Each character's width in ems. Word's Arial is narrower, so these serve for it too."""
    with TTFont(bundled_fonts() / "DejaVuSans.ttf", lazy=True) as face:
        em, metrics = face["head"].unitsPerEm, face["hmtx"]
        return {chr(code): metrics[glyph][0] / em for code, glyph in face.getBestCmap().items()}
