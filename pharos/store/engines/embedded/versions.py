"""Which rows a higher revision has replaced."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pharos.store.columns.coded import Numbers
from pharos.store.columns.ids import Hashes, Ids
from pharos.store.engines.embedded.manifest import Part
from pharos.store.engines.embedded.segments import each
from pharos.store.engines.embedded.snapshot import Snapshot


def outranked(snapshot: Snapshot, arrived: Sequence[Part]) -> Numbers:
    """The sorted keys of rows that are no longer current, now that `arrived` are the last of the segments."""

    def hashed(segment: Part) -> Hashes:
        return np.asarray(snapshot.columns(segment)("id_hash"))

    new = Ids(np.concatenate(list(each(hashed, arrived))))

    def suspects(segment: Part) -> tuple[Part, Numbers, Hashes]:
        rows = np.flatnonzero(new.may_hold(hashed(segment)) & snapshot.current(segment)).astype(np.int32)
        return segment, rows, hashed(segment)[rows]

    found = list(each(suspects, snapshot.manifest.segments))
    in_order = np.sort(np.concatenate([hashes for *_, hashes in found]))
    repeated = Ids(in_order[1:][in_order[1:] == in_order[:-1]])

    def rivals(item: tuple[Part, Numbers]) -> pa.Table:
        segment, rows = item
        keys = rows.astype(np.int64) + (segment.number << 32)
        return snapshot.read(segment, rows, ["case_id", "revision"]).append_column("key", pa.array(keys))

    wanted = [(segment, rows[repeated.may_hold(hashes)]) for segment, rows, hashes in found]
    if not (parts := list(each(rivals, [item for item in wanted if len(item[1])]))):
        return np.empty(0, np.int64)
    table = pa.concat_tables(parts).combine_chunks()
    cases, keys = np.asarray(table["case_id"].chunk(0).dictionary_encode().indices), np.asarray(table["key"])
    ranked = np.lexsort((keys, np.asarray(table["revision"]), cases))
    return np.sort(keys[ranked[:-1][cases[ranked[:-1]] == cases[ranked[1:]]]])
