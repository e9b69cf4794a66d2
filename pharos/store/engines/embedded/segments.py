"""Reading Parquet segments. They never change, so what is read from them can be kept."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.columns import found_schema
from pharos.records.cases.schema import CASE
from pharos.store.engines.embedded.manifest import StoredFile

if TYPE_CHECKING:
    import pyarrow.parquet as pq

# Showing one case costs a read of its row group.
ROW_GROUP = 16_384


class RowGroup(NamedTuple):
    segment: StoredFile
    number: int
    # The place in the segment of its first row.
    start: int
    size: int

    def read(self, columns: Sequence[str], *, coded: bool, size: int | None = None) -> pa.RecordBatch:
        """Its first `size` rows. `coded` leaves text as the file's dictionary codes, which is several times quicker."""
        import pyarrow.parquet as pq

        known, stored = _metadata(self.segment), _leaves(self.segment)
        leaves = [leaf for column in columns or CASE.names for leaf in _among(stored, column)]
        codes = range(known.num_columns) if coded else None
        with pq.ParquetFile(self.segment.verified(), metadata=known, read_dictionary=codes, pre_buffer=False) as file:
            found = next(file.iter_batches(size or self.size, [self.number], leaves, use_threads=False))
        return pa.record_batch({field.name: _filled(found, field, coded) for field in found_schema(columns)})


def row_groups(segment: StoredFile) -> list[RowGroup]:
    known, groups, start = _metadata(segment), [], 0
    for number in range(known.num_row_groups):
        if size := known.row_group(number).num_rows:
            groups.append(RowGroup(segment, number, start, size))
        start += size
    return groups


def has_no(group: RowGroup, column: str) -> bool:
    """Whether the file's own statistics say that a column is null throughout."""
    chunks = _metadata(group.segment).row_group(group.number)
    found = (chunks.column(n) for n in range(chunks.num_columns))
    return all(c.statistics and c.statistics.null_count == group.size for c in found if c.path_in_schema == column)


def write_cases(cases: pa.Table, target: Path | pa.NativeFile) -> None:
    """Only `has_no` reads statistics, which take a fifth of the time to write."""
    import pyarrow.parquet as pq

    cases = pa.table(list(map(_without_empty_fields, cases.columns)), cases.column_names)
    pq.write_table(cases, target, ROW_GROUP, compression="zstd", store_schema=False, write_statistics=["narrative"])


def _without_empty_fields(lists: pa.ChunkedArray) -> pa.ChunkedArray:
    """Most sources fill few of a drug's fields, and Parquet takes nearly as long to write a null as a value."""
    if not (pa.types.is_list(lists.type) and pa.types.is_struct(lists.type.value_type)):
        return lists
    first, *others = lists.type.value_type
    items = pc.list_flatten(lists)
    filled = [field for field in others if pc.struct_field(items, field.name).null_count < len(items)]
    return lists.cast(pa.list_(pa.struct([first, *filled])))


def read_whole(path: Path) -> pa.Table:
    """A file of cases that is no part of a store. Columns that `CASE` has gained since it was written are null."""
    return pa.Table.from_batches(
        [group.read((), coded=False).cast(CASE) for group in row_groups(StoredFile.of(path, 0))], CASE
    )


@lru_cache(maxsize=1024)
def _metadata(segment: StoredFile) -> "pq.FileMetaData":
    import pyarrow.parquet as pq

    return pq.read_metadata(segment.verified())


@lru_cache(maxsize=1024)
def _leaves(segment: StoredFile) -> frozenset[str]:
    """The columns and fields that it has, named as `find` names them."""
    paths = [column.path.replace(".list.element", "") for column in _metadata(segment).schema]
    return frozenset([*paths, *(path.partition(".")[0] for path in paths)])


def _among(stored: frozenset[str], column: str) -> list[str]:
    """What to read for a column. For a field that the segment lacks, another gives the lists' lengths."""
    siblings = (leaf for leaf in sorted(stored) if "." in column and leaf.startswith(f"{column.partition('.')[0]}."))
    present = column if column in stored else next(siblings, None)
    return [present.replace(".", ".list.element.")] if present else []


def _filled(found: pa.RecordBatch, field: pa.Field, coded: bool) -> pa.Array:
    """A column or field that the segment lacks is null."""
    if field.name not in found.column_names:
        return pa.nulls(len(found), _as_codes(field.type) if coded else field.type)
    lists = found[field.name]
    if not (pa.types.is_list(field.type) and pa.types.is_struct(field.type.value_type)):
        return lists
    items, parts = lists.values, field.type.value_type
    if items.type.names == parts.names:
        return lists
    fields = [items.field(p.name) if p.name in items.type.names else pa.nulls(len(items), p.type) for p in parts]
    return pa.ListArray.from_arrays(lists.offsets, pa.StructArray.from_arrays(fields, parts.names))


def _as_codes(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind):
        return pa.list_(_as_codes(kind.value_type))
    return pa.dictionary(pa.int32(), kind) if pa.types.is_string(kind) else kind
