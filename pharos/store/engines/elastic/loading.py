"""Staged Parquet to bulk requests. They are made from whole columns, never case by case."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from pharos.common.countries import CENTROIDS
from pharos.common.progress import Progress
from pharos.records.cases.categories import WORKED_OUT
from pharos.records.cases.derive import primary_drugs
from pharos.records.cases.schema import CASE
from pharos.records.cases.selection import PERIODS
from pharos.store.engines.elastic import reading
from pharos.store.engines.elastic.cluster import THREADS, Json, Outcome
from pharos.store.engines.elastic.encoding import as_objects, joined, worked_out
from pharos.store.engines.elastic.filters import SLICES
from pharos.store.engines.elastic.indices import REQUEST_BYTES, Index

_BATCH = 4000
_COUNTRIES = pa.array(list(CENTROIDS))
_LOCATIONS = pa.array([f"{latitude},{longitude}" for latitude, longitude in CENTROIDS.values()])


def load(index: Index, source: str, files: Sequence[Path], progress: Progress) -> None:
    """A case that is stored in a higher revision answers with a conflict, which is no failure."""
    wanted = _latest(files)
    total = int(wanted.sum())
    _send(index, source, _batches(files, wanted), lambda done: progress("Indexing cases", done, total))
    progress("Indexing cases", total, total)


def reload(index: Index, source: str, query: Json) -> None:
    """Store these cases again, as this PHAROS would have stored them."""
    place = CASE.get_field_index("primary_drugs")
    stored = (batch for page in reading.documents(index, query, ()) for batch in page.to_batches() if len(batch))
    mended = (batch.set_column(place, "primary_drugs", primary_drugs(batch["drugs"])) for batch in stored)
    _send(index, source, mended, lambda done: None)


def _send(index: Index, source: str, batches: Iterable[pa.RecordBatch], report: Callable[[int], None]) -> None:
    index.prepare()
    sending: deque[Future[list[Outcome]]] = deque()
    done = 0
    with ThreadPoolExecutor(THREADS) as pool:
        for batch in batches:
            operations = _operations(source, batch).cast(pa.binary())
            request = np.cumsum(pc.binary_length(operations).to_numpy()) // REQUEST_BYTES
            for n in np.unique(request):
                sending.append(pool.submit(index.cluster.bulk, index.name, operations.filter(request == n).to_pylist()))
                if len(sending) > THREADS:
                    done += len(sending.popleft().result())
                    report(done)
        for future in sending:
            future.result()
    index.refresh()


def _batches(files: Sequence[Path], wanted: NDArray[np.bool_]) -> Iterator[pa.RecordBatch]:
    start = 0
    for path in files:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(_BATCH, use_threads=False):
                if len(rows := np.flatnonzero(wanted[start : start + len(batch)])):
                    yield batch.take(rows)
                start += len(batch)


def _operations(source: str, cases: pa.RecordBatch) -> pa.Array:
    country = cases["country"]
    categories = {name: worked_out(cases, name) for name in WORKED_OUT}
    periods = {period: categories.pop(period) for period in PERIODS}
    place = [country, _LOCATIONS.take(pc.index_in(country.cast(pa.string()), _COUNTRIES))]
    document = {
        "source": pa.repeat(source, len(cases)),
        **{name: cases[name] for name in CASE.names},
        **categories,
        "slice": pa.array(np.arange(len(cases)) * SLICES // len(cases)),
        "received": pa.StructArray.from_arrays(periods.values(), list(periods)),
        "geo": pa.StructArray.from_arrays(place, ["country_code", "location"], mask=country.is_null()),
    }
    action = {
        "_id": joined(f"{source}:", cases["case_id"].cast(pa.string())),
        "version": cases["revision"],
        "version_type": pa.repeat("external_gte", len(cases)),
    }
    return joined('{"index":', as_objects(action), "}\n", as_objects(document), "\n")


def _latest(files: Sequence[Path]) -> NDArray[np.bool_]:
    """Which rows are their case's latest here. Left to the cluster, a tie would go to the slower request."""
    rows = pa.concat_tables(pq.read_table(file, columns=["case_id", "revision"]) for file in files)
    order = pc.sort_indices(rows, [("revision", "ascending")])
    ranked = pa.table({"case_id": rows["case_id"].take(order), "row": order})
    last = ranked.group_by("case_id", use_threads=False).aggregate([("row", "last")])
    wanted = np.zeros(len(rows), np.bool_)
    wanted[last["row_last"].to_numpy()] = True
    return wanted
