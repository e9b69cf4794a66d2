"""A segment's flat columns, decoded once and cached as plain arrays. Nearly every question needs nothing else."""

import os
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached

from pharos.records.cases.columns import COUNTED
from pharos.store.cache import packs
from pharos.store.columns.ids import hashes
from pharos.store.engines.embedded.manifest import Part
from pharos.store.engines.embedded.segments import RowGroup, has_no, row_groups

FLAT = frozenset([*COUNTED, "case_id", "latest_date", "event_date", "version", "revision"])
# Enough for all that a run asks of three million cases.
_KEPT_BYTES = 320 << 20


@cached(LRUCache(_KEPT_BYTES, getsizeof=lambda array: array.nbytes), condition=threading.Condition())
def column(cache: Path, segment: Part, name: str) -> pa.Array:
    """One of `FLAT`, `id_hash` or `narrated`. Text comes as dictionary codes, except ids, which do not repeat."""
    path = cache / segment.path.stem
    if pack := packs.read(path, name):
        return pack.tables[name].column(0).chunk(0)
    if not _can_be_written(cache):
        return _decoded(segment, [name])[name]
    columns = _decoded(segment, [*FLAT, "id_hash", "narrated"])
    packs.write(path, {}, {each: pa.table({each: values}) for each, values in columns.items()})
    return columns[name]


def row_keys(cache: Path, superseded: Part) -> pa.ChunkedArray:
    path = cache / superseded.path.stem
    if pack := packs.read(path, "keys"):
        return pack.tables["keys"]["row_key"]
    import pyarrow.parquet as pq

    with pq.ParquetFile(superseded.verified()) as file:
        keys = file.read(use_threads=False)
    packs.write(path, {}, {"keys": keys})
    return keys["row_key"]


def _decoded(segment: Part, names: list[str]) -> dict[str, pa.Array]:
    groups, columns = row_groups(segment), {}
    if coded := sorted(FLAT.intersection(names) - {"case_id"}):
        batches = [group.read(coded, coded=True) for group in groups]
        columns = {name: _narrowed(pa.concat_arrays([batch[name] for batch in batches])) for name in coded}
    if "case_id" in names or "id_hash" in names:
        columns["case_id"] = pa.concat_arrays([group.read(["case_id"], coded=False)["case_id"] for group in groups])
        columns["id_hash"] = pa.array(hashes(columns["case_id"]))
    if "narrated" in names:
        columns["narrated"] = pa.concat_arrays(list(map(_narrated, groups)))
    return columns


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


def _can_be_written(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
