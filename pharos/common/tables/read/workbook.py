"""xlsx: every visible sheet that has the header."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice
from typing import IO, TYPE_CHECKING

import pyarrow as pa

from pharos.common.errors import InputError
from pharos.common.tables.read.header import HEADER_WITHIN, Columns, Header, NoHeader

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# A sheet is held in memory whole, as a rectangle that includes its empty cells.
_MAX_CELLS = 30_000_000
_MAX_UNPACKED = 1 << 30
_ROWS_A_PART = 20_000
_COLUMN = re.compile(rb"""r=["']([A-Z]{2,})\d""")
_ROW = re.compile(rb"""r=["'][A-Z]*(\d{5,})""")


def read_workbook(stream: IO[bytes], columns: Columns) -> Iterator[pa.Table]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_size(stream, columns.file)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        sheets = (
            book.get_sheet_by_name(s.name, load_merged_cells=True)
            for s in book.sheets_metadata
            if (s.typ, s.visible) == shown
        )
        first, matched = None, False
        for sheet in (sheet for sheet in sheets if sheet.end):
            first = first or sheet
            if header := columns.find([_text(cell) for cell in row] for row in islice(_rows(sheet), HEADER_WITHIN)):
                matched = True
                yield from _parts(sheet, columns.accept(header))
        if not matched:
            header = columns.accept(None)
            yield from _parts(first, header) if first else ()
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError, ValueError, OSError) as error:
        raise InputError(columns.file, f"this workbook is cut short or damaged ({error})") from None


def _check_size(stream: IO[bytes], file: str) -> None:
    """Refuse a workbook that would not fit in memory, judging by the cell addresses in its XML."""
    with zipfile.ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise NoHeader(file, "this is not an xlsx workbook")
        if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED:
            raise InputError(file, f"this workbook unpacks to more than {_MAX_UNPACKED >> 30} GB; save it as CSV")
        for name in (name for name in archive.namelist() if "sheet" in name.lower()):
            height, width, piece = 9_999, 26, b""
            with archive.open(name) as sheet:
                while more := sheet.read(1 << 20):
                    piece = piece[-32:] + more
                    height = max([height, *(int(row[:12]) for row in set(_ROW.findall(piece)))])
                    width = max([width, *map(_column_number, set(_COLUMN.findall(piece)))])
            if height * width > _MAX_CELLS and (height > 9_999 or width > _MAX_CELLS // 1000):
                raise InputError(file, f"a sheet spans {height:,} rows and {width:,} columns; save it as CSV")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters[:8])))


def _rows(sheet: "CalamineSheet") -> Iterator[list[object]]:
    """The sheet's rows, starting at its first used column. A cell that is merged downwards is repeated in each row."""
    left = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        merged.setdefault(top, []).append((column - left, bottom))
    carried: list[tuple[int, int, object]] = []
    for number, cells in enumerate(sheet.iter_rows()):
        row: list[object] = list(cells)
        if merged:
            starting = ((at, bottom, row[at]) for at, bottom in merged.get(number, ()) if 0 <= at < len(row))
            carried = [each for each in chain(carried, starting) if each[1] >= number]
            for at, _, value in carried:
                row[at] = value
        yield row


def _parts(sheet: "CalamineSheet", header: Header) -> Iterator[pa.Table]:
    rows, line = islice(_rows(sheet), header.skip, None), header.skip + 1
    narrow = header._replace(places={name: n for n, name in enumerate(header.places)})
    yield narrow.table([], [])
    while part := [[_text(row[at]) for at in header.places.values()] for row in islice(rows, _ROWS_A_PART)]:
        yield narrow.table(part, range(line, line + len(part)))
        line += len(part)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, date) else str(cell)
