"""Reading users' tables: delimited text (also gzipped), xlsx and Parquet."""

from collections.abc import Collection, Generator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.streams import File, as_text, opened
from pharos.common.tables.read.delimited import read_delimited
from pharos.common.tables.read.header import LINE, AcceptedHeaders, Columns, NoHeader
from pharos.common.tables.read.parquet import read_parquet
from pharos.common.tables.read.workbook import read_workbook

__all__ = ["LINE", "NoHeader", "grid_parts", "read_grid", "read_parts"]


def read_grid(file: File | Path, wanted: AcceptedHeaders, required: Collection[str]) -> pa.Table:
    """The wanted columns as trimmed text, and `line`, each row's line number. Empty cells are null.

    `wanted` gives each column's accepted headers, best first. Case, spacing and punctuation do not matter, and one
    that ends in `*` is a prefix. A column that the file lacks is all null. Raises `NoHeader` if no row holds the
    `required` headers.
    """
    schema = pa.schema(dict.fromkeys(wanted, pa.string()) | {LINE: pa.int64()})
    parts = grid_parts(file, wanted, required)
    return pa.concat_tables([schema.empty_table(), *parts], promote_options="default").combine_chunks()


def grid_parts(
    file: File | Path,
    wanted: AcceptedHeaders,
    required: Collection[str],
    *,
    bare: str | None = None,
    usual_encoding: str = "utf_8",
) -> Generator[pa.Table, None, None]:
    """As `read_grid`, a few megabytes at a time, and with only the columns that the file has.

    The first part is empty. With `bare`, a file without a header is read as a plain list, under that column name.
    """
    return read_parts(file, Columns(str(file), wanted, required, bare), usual_encoding)


def read_parts(file: File | Path, columns: Columns, usual_encoding: str = "utf_8") -> Generator[pa.Table, None, None]:
    """As `grid_parts`, for a caller that wants to inspect the headers in `columns` afterwards."""
    with opened(file) as stream:
        magic = stream.read(4)
        stream.seek(0)
        if magic == b"\xd0\xcf\x11\xe0":
            raise NoHeader(file, "this is an old or password-protected Office file; save it as plain xlsx or CSV")
        read = {b"PK\x03\x04": read_workbook, b"PAR1": read_parquet}.get(magic)
        for part in read(stream, columns) if read else read_delimited(as_text(stream, usual=usual_encoding), columns):
            yield _cleaned(part, columns)


def _cleaned(part: pa.Table, columns: Columns) -> pa.Table:
    """Trim the cells. Drop empty rows, Markdown's fences and rules, and repeats of the header in joined files."""
    cells, filled = {}, pa.repeat(False, len(part))
    for name in part.column_names[:-1]:
        text = pc.utf8_trim_whitespace(part[name])
        cells[name] = pc.if_else(pc.equal(text, ""), None, text)
        filled = pc.or_(filled, cells[name].is_valid())
    first = pc.coalesce(*cells.values())
    for mark in ("```", "~~~", "---", ":--"):
        filled = pc.and_not(filled, pc.starts_with(first, mark).fill_null(False))
    if columns.titles:
        again = pa.repeat(True, len(part))
        for name, title in columns.titles.items():
            again = pc.and_(again, pc.is_in(cells[name], pa.array([title, "\ufeff" + title])))
        filled = pc.and_not(filled, again)
    table = pa.table(cells | {LINE: part[LINE]})
    return table if pc.all(filled).as_py() else table.filter(filled)
