"""A user's list of terms: a table with a column of them, or one on each line."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pharos.common.errors import InputError
from pharos.common.tables.read import LINE, grid_parts

# Shapes and dingbats, and the private letters that Word's bullets become when pasted.
MARK = r"[•·∙‣⁃\u25a0-\u27bf\uf000-\uf8ff]"
BULLET = rf"(?:{MARK}\s*|[-–—*+>→]+\s*(?=[^\W\d])|[-–—*+]\s+|o\s+(?=[A-Z])|\(?(?:\d{{1,3}}[.)]|[a-h]\))\s+)"
# In a plain list: a Markdown heading or rule, a comment, a total.
_NO_TERM = re.compile(r"#.*|[\W_]+|(grand )?totals?\W*\d*", re.IGNORECASE)
# Signs that a line has several cells: a tab, bar or semicolon, a comma without a space, a code, or a yes or no.
_SEVERAL_CELLS = re.compile(r"[\t|;]|\D,\S|^\d{8}\W+\w|\w\W+\d{8}\W*$|, ?(?i:yes|no|y|n|true|false)(,|$)")


def read_terms(path: Path, headers: Iterable[str]) -> list[str]:
    """The terms in the file. `headers` are the accepted titles of their column."""
    return [row["term"] for row in read_term_rows(path, headers)]


def read_term_rows(path: Path, headers: Iterable[str], **others: Iterable[str]) -> list[dict[str, Any]]:
    """Each `term` with its `line`, and its cells in those of the `others` columns that the file has."""
    headers = list(headers)
    terms = []
    parts = grid_parts(path, {"term": headers, **others}, ["term"], bare="term")
    for row in (row for part in parts for row in part.to_pylist() if row["term"]):
        term = re.sub(f"^{BULLET}", "", row["term"].strip(",;|\t ")).strip("*`_ ")
        if _SEVERAL_CELLS.search(term):
            advice = f"Give one on each line, or head their column `{headers[0]}` or `{headers[-1]}`"
            raise InputError(path, f"this line has more than a term: `{row['term'][:60]}`. {advice}", row[LINE])
        if term and not _NO_TERM.fullmatch(term):
            terms.append(row | {"term": " ".join(term.split())})
    if not terms:
        raise InputError(path, "it lists no term")
    return terms
