"""Writing a table to a file, in such a way that a spreadsheet does not run any text as a formula."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import UsageError
from pharos.common.files import check_ending, replacing

_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_BATCH_ROWS = 32_768

About = Mapping[str, str]


def write_table(table: pa.Table, path: Path, about: About | None = None, *, more: Iterable[pa.Table] = ()) -> None:
    """As CSV, Parquet or an Excel workbook, by the path's ending. `more` has further rows, a part at a time.

    `about` goes on a sheet of its own, in Parquet's metadata or, since CSV has no other place, in columns.
    """
    write = writer_for(path, about, more)
    with replacing(path) as scratch:
        write(table, scratch)


def writer_for(
    path: Path, about: About | None = None, more: Iterable[pa.Table] = ()
) -> Callable[[pa.Table, Path], None]:
    """The function that writes this kind of file. Call it early, to refuse a bad ending before doing the work."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_xlsx}
    return partial(writers[check_ending(path, writers)], about=about or {}, more=more)


def _write_parquet(table: pa.Table, path: Path, about: About, more: Iterable[pa.Table]) -> None:
    import pyarrow.parquet as pq

    # Floats hardly repeat, so dictionaries and statistics for them only cost time.
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    table = table.replace_schema_metadata({**(table.schema.metadata or {}), **about})
    with pq.ParquetWriter(path, table.schema, use_dictionary=repeating, write_statistics=repeating) as file:
        for part in chain([table], more):
            file.write_table(part)


def _write_csv(table: pa.Table, path: Path, about: About, more: Iterable[pa.Table]) -> None:
    from pyarrow import csv

    def lines(rows: pa.Table, start: int) -> pa.Buffer:
        part, sink = _flat(rows.slice(start, _BATCH_ROWS)), pa.BufferOutputStream()
        for name in (name for name in about if name not in table.column_names):
            part = part.append_column(name, pa.repeat(about[name], len(part)))
        guarded = pa.table([_guarded(column) for column in part.columns], names=part.column_names)
        csv.write_csv(guarded, sink, csv.WriteOptions(include_header=rows is table and start == 0))
        return sink.getvalue()

    with path.open("wb") as file, ThreadPoolExecutor(os.cpu_count()) as pool:
        for rows in chain([table], more):
            file.writelines(pool.map(partial(lines, rows), range(0, len(rows) or 1, _BATCH_ROWS)))


def _guarded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not pa.types.is_string(column.type):
        return column
    risky = pc.is_in(pc.utf8_slice_codeunits(column, 0, 1), pa.array(list("=+-@\t\r")))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column) if pc.any(risky).as_py() else column


def _write_xlsx(table: pa.Table, path: Path, about: About, more: Iterable[pa.Table]) -> None:
    import xlsxwriter

    table = pa.concat_tables([table, *more])
    if len(table) > _SHEET_ROWS:
        raise UsageError(f"A sheet holds {_SHEET_ROWS:,} rows, and there are {len(table):,}. Write .csv or .parquet.")
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "remove_timezone": True}
    with xlsxwriter.Workbook(path, options | {"nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(
            str, lambda to, row, column, text, *style: to.write_string(row, column, _cut(text), *style)
        )
        table = _flat(table)
        for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
            longest = pc.max(pc.utf8_length(column)).as_py() if pa.types.is_string(column.type) else None
            sheet.set_column(place, place, min(max(len(name), longest or 9) + 3, 50))
        sheet.write_row(0, 0, table.column_names, book.add_format({"bold": True}))
        rows = (row for batch in table.to_batches(_BATCH_ROWS) for row in zip(*batch.to_pydict().values(), strict=True))
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 0, row)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.num_columns - 1)
        if about:
            sheet = book.add_worksheet("About")
            sheet.set_column(0, 0, 16, book.add_format({"bold": True, "valign": "top"}))
            sheet.set_column(1, 1, 100, book.add_format({"text_wrap": True}))
            for number, (name, text) in enumerate(about.items()):
                sheet.write_string(number, 0, name)
                sheet.write_string(number, 1, _cut(text))


def _cut(text: str) -> str:
    mark = " [cut: too long for a cell]"
    return text if len(text) <= _CELL_CHARACTERS else text[: _CELL_CHARACTERS - len(mark)] + mark


def _flat(table: pa.Table) -> pa.Table:
    """One value a cell: a list of names is joined, and anything deeper becomes JSON."""

    def flat(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
        kind = column.type
        if pa.types.is_dictionary(kind) or pa.types.is_large_string(kind):
            return column.cast(pa.string())
        if pa.types.is_list(kind) and pa.types.is_string(kind.value_type):
            return pc.binary_join(column, "; ")
        if pa.types.is_nested(kind):
            cells = (json.dumps(cell, ensure_ascii=False, default=str) if cell else None for cell in column.to_pylist())
            return pa.array(cells, pa.string())
        return column

    return pa.table([flat(column) for column in table.columns], names=table.column_names)
