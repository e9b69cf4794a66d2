"""A user's list of terms: a table with a column of them, or one on each line."""

import re
from collections.abc import Iterable
from pathlib import Path

from pharos.common.errors import InputError
from pharos.common.tables.read import LINE, read_grid

BULLET = r"(?:[•·▪‣◦●■]\s*|[-–*+]\s+|\(?\d{1,3}[.)]\s+)"
# In a plain list: a Markdown heading or rule, a comment, a total.
_NO_TERM = re.compile(r"#.*|[\W_]+|(grand )?totals?\W*\d*", re.IGNORECASE)
# No term has a tab, a bar or a semicolon, a comma without a space after it, or a code beside it.
_SEVERAL_CELLS = re.compile(r"[\t|;]|\D,\S|^\d{8}\W+\w|\w\W+\d{8}\W*$")


def read_terms(path: Path, headers: Iterable[str]) -> list[str]:
    """`headers` are those under which a table may have its terms."""
    headers = list(headers)
    terms = []
    for row in read_grid(path, {"term": headers}, ["term"], bare="term").drop_null().to_pylist():
        term = re.sub(f"^{BULLET}", "", row["term"].strip(",;|\t ")).strip("*`_ ")
        if _SEVERAL_CELLS.search(term):
            cause = f"this line has more than a term. Give one on each line, or head their column `{headers[0]}`"
            raise InputError(path, cause, row[LINE], found=row["term"][:60])
        if term and not _NO_TERM.fullmatch(term):
            terms.append(term)
    if not terms:
        raise InputError(path, "it lists no term")
    return terms
