"""A table's text as the case model's values. Each distinct text is read once."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Mask, holds
from pharos.common.errors import InputError
from pharos.common.tables.read import LINE
from pharos.sources import words
from pharos.sources.extract import SetAside
from pharos.sources.faers import values
from pharos.sources.faers.layout import layout
from pharos.sources.refusal import Causes
from pharos.sources.tabular.dates import Dates

_TEXT = pa.string()
_AMOUNT = re.compile(r"((?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:E[+-]?\d\d?)?) ?(\D*)")


class Cells:
    def __init__(self, file: object, rows: pa.Table, dates: Dates, notes: list[SetAside], causes: Causes) -> None:
        self.file, self.rows, self.dates, self._notes, self._causes = file, rows, dates, notes, causes

    def of(self, rows: pa.Table) -> "Cells":
        """Other rows of the same file."""
        return Cells(self.file, rows, self.dates, self._notes, self._causes)

    def replacing(self, **columns: pa.Array) -> "Cells":
        return self.of(pa.table(dict(zip(self.rows.column_names, self.rows.columns, strict=True)) | columns))

    def __contains__(self, column: str) -> bool:
        return column in self.rows.column_names

    def text(self, column: str) -> pa.Array:
        return self.rows[column].combine_chunks() if column in self else pa.nulls(len(self.rows), _TEXT)

    def taking(self, rows: Any, **replaced: pa.Array) -> "Cells":
        """Only these rows, which must be sorted. With `replaced`, the result has just those columns and `line`."""
        if replaced:
            return self.of(pa.table(replaced | {LINE: self.rows[LINE].take(rows)}))
        return self if len(rows) == len(self.rows) else self.of(self.rows.take(rows))

    def read(
        self, column: str, convert: Callable[[str], object], type: pa.DataType = _TEXT, *, must_be: str | None = None
    ) -> pa.Array:
        """A cell that cannot be read is noted and left empty, or with `must_be`, the file is refused."""
        if column not in self:
            return pa.nulls(len(self.rows), type)
        unread: set[str] = set()

        def attempt(text: str) -> object:
            value = convert(unicodedata.normalize("NFKC", text))
            if value is None and not words.is_unknown(text):
                unread.add(text)
            return value

        texts = self.text(column).dictionary_encode()
        read = values.each(texts, attempt, type).cast(type)
        if unread:
            lines = self.rows[LINE].filter(values.each(texts, unread.__contains__, pa.bool_()))
            if must_be:
                text = texts.filter(values.each(texts, unread.__contains__, pa.bool_()))[0].as_py()
                self.refuse(lines[:1], f"the {column} must be {must_be}", found=text[:24])
            else:
                self.note(lines, f"the {column} is not understood, and is left empty")
        return read

    def refuse(self, lines: pa.Array, why: str, found: str | None = None) -> None:
        """If there are such lines, the file is refused once it has been read, and its other faults are known."""
        if len(lines):
            self._causes.add(InputError(self.file, why, pc.min(lines).as_py(), found=found), (self.file, why))

    def note(self, lines: pa.Array, why: str, *, whole_report: bool = False) -> None:
        """Tell the user of something in these lines that is left out."""
        if len(lines):
            first = pc.min(lines).as_py()
            note = SetAside(file=str(self.file), line=first, why=why, whole_report=whole_report, count=len(lines))
            # A column may be read twice.
            if note not in self._notes:
                self._notes.append(note)

    def word(self, column: str, kind: str | None = None, *, must_be: str | None = None) -> pa.Array:
        return self.read(column, partial(words.word, kind or column), must_be=must_be)

    def day(self, column: str) -> pa.Array:
        if (days := self.dates.whole(self.text(column))) is not None:
            return days
        return self.read(column, self.dates.day, pa.date32(), must_be="a whole date, such as 2024-03-31")

    def iso(self, column: str) -> pa.Array:
        """A clinical date, which may be partial."""
        if (days := self.dates.whole(self.text(column))) is not None:
            return days.cast(_TEXT)
        return self.read(column, self.dates.iso).cast(_TEXT)

    def is_yes(self, column: str, *, must_be: str | None = None) -> Mask:
        return holds(pc.equal(self.word(column, "yes_no", must_be=must_be), "Y"))

    def free_text(self, column: str) -> pa.Array:
        if column not in self:
            return self.text(column)
        texts = self.text(column).dictionary_encode()
        missing = values.each(texts, words.is_missing, pa.bool_())
        return pc.if_else(missing, None, self.text(column))


def years(text: str) -> float | None:
    """`54`, `54 years` or `6 months`."""
    if match := _AMOUNT.fullmatch(text):
        unit = words.word("age_unit", match[2]) if match[2] else "YR"
        return _within(match[1], layout().years_per_unit.get(unit or ""), 130)
    return None


def kilograms(text: str) -> float | None:
    match = _AMOUNT.fullmatch(text)
    return _within(match[1], layout().kilograms_per_unit.get(match[2] or "KG"), 700) if match else None


def version(text: str) -> int | None:
    """`2`, `v2` or `Follow-up 2`. The initial report is 0."""
    match = re.fullmatch(r"(?:V|VERSION|FU|F/U|FOLLOW[- ]?UP)?[ #-]*(\d{1,4})(?:\.0+)?", text)
    return int(match[1]) if match else {"INITIAL": 0, "FOLLOW-UP": 1, "FOLLOW UP": 1, "FOLLOWUP": 1}.get(text)


def _within(number: str, factor: float | None, most: float) -> float | None:
    value = float(number.replace(",", ".")) * (factor or 0)
    return round(value, 6) if factor and value <= most else None
