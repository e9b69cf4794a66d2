"""A segment's flat columns, and the nested fields that get asked for: decoded once, and cached as plain arrays."""

import os
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached

from pharos.common.arrays import Numbers, ranges
from pharos.common.files import FileStatus, status_of
from pharos.records.cases.columns import COUNTED
from pharos.records.cases.derive import distinct_lists
from pharos.records.cases.schema import CASE
from pharos.store.cache import packs
from pharos.store.columns.coded import INDICATIONS
from pharos.store.columns.ids import hashes
from pharos.store.engines.base import LEFT_OUT
from pharos.store.engines.embedded.manifest import StoredFile
from pharos.store.engines.embedded.segments import RowGroup, has_no, row_groups

FLAT = frozenset([*COUNTED, "case_id", "latest_date", "event_date", "version", "revision", "age_in_decades"])
# Enough for all that a run asks of three million cases.
_KEPT_BYTES = 320 << 20
# A small array counts as this much, since a process may map only so many files.
_LEAST_BYTES = 1 << 15


def column(cache: Path, segment: StoredFile, name: str) -> pa.Array:
    """One of `FLAT`, `INDICATIONS`, `id_hash`, `sorted_id_hash` or `narrated`. Text comes as codes, except ids.

    Or a nested field such as `drugs.name`, for all cases' items in a row; `drugs.` is where each case's items begin.
    """
    path = _path(cache, segment, name if "." in name else "")
    return _column(path, status_of(path), segment, name)


@lru_cache(maxsize=8192)
def _path(cache: Path, segment: StoredFile, field: str) -> Path:
    return (cache / segment.path.name).with_suffix(field and f".{field.replace('.', '-')}")


@cached(
    LRUCache(_KEPT_BYTES, getsizeof=lambda array: max(array.get_total_buffer_size(), _LEAST_BYTES)),
    condition=threading.Condition(),
)
def _column(path: Path, _: FileStatus | None, segment: StoredFile, name: str) -> pa.Array:
    """A file that has changed since it was checked is checked again."""
    if pack := packs.read(path, name, mapped=True):
        # An empty column has no chunk.
        return values.chunk(0) if (values := pack.tables[name].column(0)).num_chunks else pa.array([], values.type)
    if name == INDICATIONS:
        starts, terms = np.asarray(_field(segment, "indications.")), _field(segment, "indications.term")
        rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        columns = {name: distinct_lists(rows, terms.dictionary_encode(), len(starts) - 1)}
    elif "." in name:
        columns = {name: _field(segment, name)}
    elif can_be_written(path.parent):
        columns = _decoded(segment, [*FLAT, "id_hash", "narrated"])
    else:
        return _decoded(segment, [name])[name]
    packs.write(path, {}, {each: pa.table({each: values}) for each, values in columns.items()})
    return columns[name]


def nested(cache: Path, segment: StoredFile, field: pa.Field, rows: Numbers) -> pa.Array:
    """These rows of a list column, with the fields that `field` gives its items."""
    starts, parts = np.asarray(column(cache, segment, f"{field.name}.")), field.type.value_type
    lengths = starts[rows + 1] - starts[rows]
    offsets = np.append(0, np.cumsum(lengths))
    items = pa.array(ranges(starts[rows], lengths)[1])
    values = [column(cache, segment, f"{field.name}.{part.name}").take(items).cast(part.type) for part in parts]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(values, fields=list(parts)), field.type)


@lru_cache(maxsize=32)
def superseded(cache: Path, listed: StoredFile) -> tuple[Numbers, Numbers]:
    """A list's sorted row keys, and the position that replaced each row."""
    path = cache / listed.path.stem
    if pack := packs.read(path, "rows"):
        rows = pack.tables["rows"]
    else:
        import pyarrow.parquet as pq

        with pq.ParquetFile(listed.verified()) as file:
            rows = file.read(use_threads=False).combine_chunks()
        packs.write(path, {}, {"rows": rows})
    # Before there was a log, a replaced version was only waiting to be deleted.
    replaced_at = rows["replaced_at"] if "replaced_at" in rows.column_names else np.full(len(rows), LEFT_OUT, np.int32)
    return np.asarray(rows["row_key"]), np.asarray(replaced_at)


def _decoded(segment: StoredFile, names: list[str]) -> dict[str, pa.Array]:
    groups, columns = row_groups(segment), {}
    if coded := sorted(FLAT.intersection(names) - {"case_id"}):
        batches = [group.read(coded, coded=True) for group in groups]
        columns = {name: _narrowed(pa.concat_arrays([batch[name] for batch in batches])) for name in coded}
    if not {"case_id", "id_hash", "sorted_id_hash"}.isdisjoint(names):
        columns["case_id"] = pa.concat_arrays([group.read(["case_id"], coded=False)["case_id"] for group in groups])
        hashed = hashes(columns["case_id"])
        columns["id_hash"], columns["sorted_id_hash"] = pa.array(hashed), pa.array(np.sort(hashed))
    if "narrated" in names:
        columns["narrated"] = pa.concat_arrays(list(map(_narrated, groups)))
    return columns


def _field(segment: StoredFile, name: str) -> pa.Array:
    of, _, part = name.partition(".")
    leaf = f"{of}.{part or CASE.field(of).type.value_type[0].name}"
    lists = [group.read([leaf], coded=True)[of] for group in row_groups(segment)]
    if part:
        return _narrowed(pa.concat_arrays([each.flatten().field(0) for each in lists]))
    lengths = [np.diff(np.asarray(each.offsets)) for each in lists]
    return pa.array(np.cumsum(np.concatenate([[0], *lengths])), pa.int32())


def _narrated(group: RowGroup) -> pa.Array:
    if has_no(group, "narrative"):
        return pa.array(np.zeros(group.size, np.bool_))
    return group.read(["narrative"], coded=False)["narrative"].is_valid()


def _narrowed(values: pa.Array) -> pa.Array:
    """With codes no wider than they need be, and empty lists for null ones."""
    if pa.types.is_list(values.type):
        return pa.ListArray.from_arrays(np.asarray(values.offsets), _narrowed(values.values))
    if not pa.types.is_dictionary(values.type):
        return values
    narrowest = np.min_scalar_type(-len(values.dictionary) - 1)
    return pa.DictionaryArray.from_arrays(values.indices.cast(pa.from_numpy_dtype(narrowest)), values.dictionary)


def can_be_written(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
