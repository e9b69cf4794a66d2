"""The team's own label: SPL XML, or a list of the terms that it counts as listed."""

import re
from pathlib import Path

from pharos.common.errors import InputError
from pharos.records.evidence import Label

_MAX_BYTES = 20 << 20
_COLUMNS = {
    "term": ("preferred term", "pt", "pt name", "meddra pt", "term", "reaction", "adverse reaction", "event"),
    "listed": ("listed", "expected", "labelled", "labeled", "listedness", "expectedness"),
    "fatal": ("fatal", "fatal outcome", "can be fatal"),
}
_YES = ("yes", "y", "true", "1", "x", "listed", "expected", "labelled", "labeled", "fatal")
_NO = ("no", "n", "false", "0", "unlisted", "not listed", "unexpected", "unlabelled", "unlabeled")
_SEVERAL_CELLS = re.compile(r"[,;|\t] ?(?:yes|no|y|n|true|false|\d+)(?:$|[,;|\t])", re.IGNORECASE)


def read_label(path: Path) -> Label:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(path, f"a label can be at most {_MAX_BYTES >> 20} MB")
        if path.suffix.lower() == ".xml":
            from pharos.evidence.labels.spl import read_spl

            return read_spl(path)
        return _read_terms(path)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


def _read_terms(path: Path) -> Label:
    from pharos.common.tables.read import LINE, grid_parts

    if path.suffix.lower() in (".pdf", ".doc", ".docx", ".zip", ".json", ".html"):
        raise InputError(path, "a label must be SPL XML, or a list of terms as text, CSV or xlsx")
    rows = [row for part in grid_parts(path, _COLUMNS, ["term"], bare="term") for row in part.to_pylist()]
    if table_row := next((row for row in rows if _SEVERAL_CELLS.search(row["term"] or "")), None):
        raise InputError(path, f"no column is headed {' or '.join(_COLUMNS['term'][:5])}", table_row[LINE])

    def says_yes(row: dict[str, str], column: str) -> bool:
        answer = (row.get(column) or "no").lower()
        if answer not in _YES + _NO:
            raise InputError(path, f"`{row[column]}` under {column} is neither yes nor no", int(row[LINE]))
        return answer in _YES

    rows = [row for row in rows if "listed" not in row or says_yes(row, "listed")]
    terms = {" ".join(row["term"].split()): says_yes(row, "fatal") for row in rows if row["term"]}
    if not terms:
        raise InputError(path, "it lists no term")
    return Label(id=path.name, title=path.name, terms=terms)
