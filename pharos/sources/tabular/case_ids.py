"""Giving each of a table's rows its case id, and setting aside totals, notes and rows without an id."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Mask, holds
from pharos.common.tables.read import LINE
from pharos.sources import words
from pharos.sources.faers.table import too_many
from pharos.sources.tabular.cells import Cells

_TOTAL = r"(?i)^((grand |sub-?)?totals?|sum)\b\D*$"
_TOTAL_ALONE = r"(?i)^((grand |sub-?)?totals?|sum)\W*\d*$"
# An id that a spreadsheet wrote with thousands separators. 25.001 is left alone: it may be a year and a number.
_IN_THOUSANDS = r"^[1-9](\d{0,2}(,\d{3})+|(\d\d|\d{0,2}[.'\pZ]\d{3})([.'\pZ]\d{3})+)$"
_LONGEST_ID = 200
# A continuation row inherits these columns from the row above.
_IDENTITY = ("case_id", "version", "primary_id", "date", "latest_date")
# A row that fills any of these columns begins a new case.
_OF_A_CASE = ("version", "date", "latest_date", "age", "sex", "country", "reporter", "company_case_id")


class CaseIds:
    """Takes a file's parts in order."""

    def __init__(self) -> None:
        self._previous: pa.Table | None = None
        self._total = self._undecided = 0
        self._cases_say_more = False
        self._nameless: list[pa.Array] = []

    def named(self, cells: Cells) -> pa.Table:
        cells = cells.taking(_cases(cells))
        part = self._continued(_with_plain_ids(cells), _says(cells.text("case_id"), words.is_ditto))
        self._total += len(part)
        if not part["case_id"].null_count:
            return part
        self._nameless += part[LINE].filter(part["case_id"].is_null()).chunks
        return part.filter(part["case_id"].is_valid())

    def finish(self, cells: Cells) -> None:
        lines = pa.chunked_array(self._nameless, pa.int64())
        # If the table cannot show whether such rows continue a case, even two are too many to set aside.
        if too_many(len(lines), self._total) or self._undecided > 1:
            cause = f"{len(lines):,} rows have no case id; this is the first. If they go on with the case above them, "
            cells.refuse(lines, cause + "fill the ids down")
        cells.note(lines, "the row has no case id", whole_report=True)

    def _continued(self, part: pa.Table, dittos: Mask) -> pa.Table:
        """Some exports give a case's own cells only on its first row, and further drugs or reactions below."""
        alike = self._previous is not None and self._previous.schema == part.schema
        before, rows = (1, pa.concat_tables([self._previous, part])) if alike else (0, part)
        if part["case_id"].null_count:
            says = partial(_any_given, rows, in_words=True)
            own = says(_OF_A_CASE)
            blank = ~_any_given(rows, ("case_id",)) & ~own
            self._cases_say_more |= bool(own.any())
            # A row with a drug and a reaction may be a case without its id, unless first rows have dates or ages.
            continues = blank & (self._cases_say_more | ~(says(("drug",)) & says(("reaction",))))
            continues[before:] |= dittos
            self._undecided += int((blank & ~continues)[before:].sum())
            head = np.maximum.accumulate(np.where(continues, 0, np.arange(len(rows))))
            for at, name in enumerate(rows.column_names):
                if name in _IDENTITY:
                    rows = rows.set_column(at, name, rows[name].take(head))
        if len(part):
            self._previous = rows.slice(len(rows) - 1)
        return rows.slice(before)


def _any_given(rows: pa.Table, columns: tuple[str, ...], *, in_words: bool = False) -> Mask:
    """The rows that fill any of these columns. With `in_words`, a cell such as NA counts as empty."""
    texts = [rows[name].combine_chunks() for name in columns if name in rows.column_names]
    given = [holds(each.is_valid()) & ~(_says(each, words.is_missing) if in_words else np.False_) for each in texts]
    return np.asarray(np.any([np.zeros(len(rows), bool), *given], axis=0))


def _cases(cells: Cells) -> pa.Array:
    """The places of the rows that are not a total, or a note under the table."""
    ids, rows = cells.text("case_id"), cells.rows
    if _are_numbers(ids):
        return pa.arange(0, len(ids))
    remark = holds(pc.match_substring_regex(ids, _TOTAL))
    if (empty := ~_any_given(rows, ("drug", "reaction", "withdrawn", "valid"))).any():
        further = _any_given(rows, ("concomitant",))
        remark |= empty & ~further & holds(pc.match_substring_regex(ids, r"\s|^\D*$").fill_null(True))
    if ids.null_count:
        for name in ("drug", "reaction"):
            remark |= holds(pc.and_(ids.is_null(), pc.match_substring_regex(cells.text(name), _TOTAL_ALONE)))
    cells.note(rows[LINE].filter(remark), "the row is not a case")
    return pa.array(np.flatnonzero(~remark))


def _with_plain_ids(cells: Cells) -> pa.Table:
    part, ids = cells.rows, cells.text("case_id")
    too_long = holds(pc.greater(pc.binary_length(ids), _LONGEST_ID))
    if pc.all(pc.ascii_is_decimal(ids), min_count=0).as_py() and not too_long.any():
        return part
    cells.refuse(
        part[LINE].filter(holds(pc.match_substring_regex(ids, r"^\d([.,]\d+)?[eE]\+\d+$"))),
        "a spreadsheet has rounded this case id, as in 1.23E+11. Format the column as text and export again",
    )
    cells.refuse(part[LINE].filter(too_long), f"this case id is over {_LONGEST_ID} characters long")
    ids = pc.if_else(pc.utf8_is_decimal(ids), pc.utf8_normalize(ids, "NFKC"), ids)
    ids = pc.replace_substring_regex(ids, r"^(\d+)\.0$", r"\1")
    ids = pc.if_else(pc.match_substring_regex(ids, _IN_THOUSANDS), pc.replace_substring_regex(ids, r"\D", ""), ids)
    missing = _says(ids, words.is_missing) | _says(ids, words.is_ditto)
    return part.set_column(part.column_names.index("case_id"), "case_id", pc.if_else(missing, None, ids))


def _says(texts: pa.Array, is_word: Callable[[str], bool]) -> Mask:
    """The texts for which `is_word` holds. Those with a digit are not tried."""
    if _are_numbers(texts):
        return np.zeros(len(texts), np.bool_)
    plain = texts.filter(pc.invert(pc.match_substring_regex(texts, r"\d"))).unique().to_pylist()
    return holds(pc.is_in(texts, pa.array([text for text in plain if is_word(text.upper())], pa.string())))


def _are_numbers(texts: pa.Array) -> bool:
    """As most ids are. This is many times quicker than a regular expression."""
    return not texts.null_count and bool(pc.all(pc.ascii_is_decimal(texts)).as_py())
