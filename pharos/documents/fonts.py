"""The fonts of a PDF, and the characters that none of them can draw."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from unicodedata import category

import typst
from fontTools.ttLib import TTFont

# It comes with matplotlib, and so is the same on every machine.
_MAIN = "DejaVu Sans"
# What it is known to have, without a look: Latin, and the signs that PHAROS itself writes.
_LATIN_END, _SIGNS = "\u024f", "–—‘’“”…•≥≤χ"


def bundled() -> Path:
    """matplotlib's fonts, found without the time that importing it takes."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    return Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"


@cache
def fonts(folder: Path | None) -> typst.Fonts:
    """The machine's, matplotlib's and the team's."""
    return typst.Fonts(font_paths=[bundled(), folder] if folder else [bundled()])


def families_for(text: str, available: typst.Fonts) -> tuple[list[str], set[str]]:
    """The families that the text needs, in order, and the characters that none has."""
    needed, missing = [_MAIN], {c for c in set(text) if c > _LATIN_END and c not in _SIGNS and category(c) != "Cf"}
    # A font of last resort has a box for every character.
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
