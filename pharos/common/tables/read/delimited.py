"""CSV and other delimited text. Arrow parses blocks of plain rows, and the others are read row by row."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pharos.common.errors import InputError
from pharos.common.tables.read.header import HEADER_WITHIN, LINE, Columns, Header, NoHeader

MAX_ROW = 4 << 20
_BLOCK = 2 << 20
_SEPARATORS = ",\t;|"
# In a list of one column, a comma is part of the text.
_NO_SEPARATOR = "\x1f"

# Higher than MAX_ROW, so that a long cell is read to its end and is not taken for an open quotation mark.
csv.field_size_limit(16 * MAX_ROW)


def read_delimited(text: IO[str], columns: Columns) -> Iterator[pa.Table]:
    top = text.read(1 << 18).split("\n")[:HEADER_WITHIN]
    if top == [""] and columns.bare is None:
        raise NoHeader(columns.file, "this file is empty")
    used = [each for each in _SEPARATORS if any(each in line for line in top)] or [","]
    found = [(header, each) for each in used if (header := columns.find(_cells(line, each) for line in top))]
    best, separator = max(found, key=lambda f: (len(f[0].places), len(f[0].cells)), default=(None, ""))
    header = columns.accept(best)
    text.seek(0)
    yield from _Body(text, columns.file, header, separator if len(header.cells) > 1 else _NO_SEPARATOR).parts()


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


class _Body:
    def __init__(self, text: IO[str], file: str, header: Header, separator: str) -> None:
        self._text, self._file, self._header, self._separator = text, file, header, separator
        self._width = len(header.cells)
        self._done = 0

    def parts(self) -> Iterator[pa.Table]:
        for _ in range(self._header.skip):
            self._rest_of_line(self._done + 1)
            self._done += 1
        yield self._header.table([], [])
        while block := self._text.read(_BLOCK):
            block += self._rest_of_line(self._done + block.count("\n") + 1)
            # Parse the last line separately. It is often a total or a stub, which would send the whole block the slow
            # way.
            last = block.rfind("\n", 0, -1) + 1
            if last and (plain := self._plain(block[:last])) is not None:
                yield plain
                block = block[last:]
            yield self._row_by_row(block)

    def _rest_of_line(self, number: int) -> str:
        line = self._text.readline(MAX_ROW)
        if len(line) >= MAX_ROW:
            raise InputError(self._file, f"this line is longer than {MAX_ROW >> 20} MB", number)
        return line

    def _plain(self, block: str) -> pa.Table | None:
        """Parse the block with Arrow, if each line is one well-formed row. Otherwise return None."""
        lines = block.count("\n")
        last = block[block.rfind("\n", 0, -1) + 1 :]
        if last.count('"') % 2 or f'{self._separator} "' in block:
            return None
        names, data = [str(at) for at in range(self._width)], block.encode()
        used = [names[at] for at in set(self._header.places.values())]
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(delimiter=self._separator, newlines_in_values=True, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(include_columns=used, column_types=dict.fromkeys(used, pa.string())),
            )
            if len(table) == lines:
                first, self._done = self._done + 1, self._done + lines
                cells = {name: table[str(at)] for name, at in self._header.places.items()}
                return pa.table(cells | {LINE: np.arange(first, first + lines)})
        return None

    def _row_by_row(self, block: str) -> pa.Table:
        """Parse the block with `csv`, which allows rows of several lines and reports the line of a mistake."""
        spanned: list[str] = []
        end = self._done + block.count("\n") + (not block.endswith("\n"))

        def feed() -> Iterator[str]:
            # The block's last row may go on past it.
            for source in (io.StringIO(block), iter(lambda: self._rest_of_line(self._done + len(spanned) + 1), "")):
                for line in source:
                    spanned.append(line)
                    yield line
            spanned.append("")

        rows, numbers = [], []
        reader = csv.reader(feed(), delimiter=self._separator, skipinitialspace=True)
        try:
            while self._done < end:
                row = next(reader)
                if len(spanned) > 1:
                    # A stray quotation mark would swallow the rows up to the next one.
                    raw = (line.rstrip() + "\n" for line in spanned)
                    next(csv.reader(raw, delimiter=self._separator, skipinitialspace=True, strict=True))
                if sum(map(len, spanned)) > MAX_ROW:
                    raise InputError(self._file, f"this row is longer than {MAX_ROW >> 20} MB", self._done + 1)
                if row:
                    rows.append(row if len(row) == self._width else self._fitted(row))
                    numbers.append(self._done + 1)
                self._done += len(spanned)
                spanned.clear()
        except csv.Error:
            raise InputError(self._file, "a quotation mark opens here and is not closed", self._done + 1) from None
        return self._header.table(rows, numbers)

    def _fitted(self, row: list[str]) -> list[str]:
        """Pad a short row to the header's width. A longer row may have only empty cells beyond it."""
        if any(cell.strip() for cell in islice(row, self._width, None)):
            raise InputError(
                self._file,
                f"this row has {len(row)} cells and the header has {self._width}; "
                f"put quotation marks around text that holds {self._separator!r}",
                self._done + 1,
            )
        return row + [""] * (self._width - len(row))
