"""The team's own label: SPL XML, or a list of the terms that it counts as listed."""

from pathlib import Path
from typing import Any

from pharos.common.errors import InputError
from pharos.common.tables.read import LINE
from pharos.common.tables.read.terms import read_term_rows
from pharos.records.evidence import Label
from pharos.sources import words

_MAX_BYTES = 20 << 20
_TERM = ("preferred term", "pt", "pt name", "meddra pt", "term", "reaction", "adverse reaction", "event")
_LISTED = ("listed", "expected", "labelled", "labeled", "listedness", "expectedness")
_FATAL = ("fatal", "fatal outcome", "can be fatal")


def read_label(path: Path) -> Label:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(path, f"a label can be at most {_MAX_BYTES >> 20} MB")
        if path.suffix.lower() == ".xml":
            # Only XML needs lxml.
            from pharos.evidence.labels.spl import read_spl

            return read_spl(path)
        return _read_terms(path)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


def _read_terms(path: Path) -> Label:
    if path.suffix.lower() in (".pdf", ".doc", ".docx", ".zip", ".json", ".html"):
        raise InputError(path, "a label must be SPL XML, or a list of terms as text, CSV or xlsx")

    def says_yes(row: dict[str, Any], column: str) -> bool:
        said = (row.get(column) or "").upper()
        answer = words.word("listed", said) or words.word("yes_no", said) or ("Y" if said == column.upper() else None)
        if not answer and not words.is_missing(said):
            raise InputError(path, f"`{row[column]}` under {column} is neither yes nor no", row[LINE])
        return answer == "Y"

    rows = read_term_rows(path, _TERM, listed=_LISTED, fatal=_FATAL)
    terms = {row["term"]: says_yes(row, "fatal") for row in rows if "listed" not in row or says_yes(row, "listed")}
    if not terms:
        raise InputError(path, "it lists no term")
    return Label(id=path.name, title=path.name, terms=terms)
