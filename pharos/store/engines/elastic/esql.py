"""Running the files in `esql/`."""

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import EngineError
from pharos.store.engines.elastic.cluster import Json, Refused
from pharos.store.engines.elastic.filters import divided, within
from pharos.store.engines.elastic.indices import CASES, REPLACED, Index
from pharos.store.queries import query_text

# ES|QL cuts an answer here, without a word.
ROW_CAP = 10_000
SEPARATOR = "\x1f"


class Unpackable(EngineError):
    """A value holds the separator, so the cases must be read as documents."""


class Cut(EngineError):
    """An answer filled all the rows that there can be."""


def run(index: Index, name: str, filter: Json | None = None, *, divisible: bool = False, **values: object) -> pa.Table:
    """The whole answer, or an error."""
    prefix = index.cluster.settings.index_prefix
    text = query_text(name, prefix)
    if index.role == REPLACED:
        text = text.replace(f"FROM {prefix}-{CASES}", f"FROM {index.name}")
    params = [{key: value} for key, value in values.items()]
    response = index.cluster.call(
        lambda es: es.esql.query(query=text, params=params, filter=filter, format="arrow", allow_partial_results=False),
        divisible=divisible,
    )
    # Deprecations and the like have no place in the query. A warning that has one means that rows were dropped.
    if "Line " in (warning := response.meta.headers.get("warning") or ""):
        raise EngineError(f"esql/{name}.esql left out some cases, so its answer was not used: {warning[:300]}")
    if len(response.body) >= ROW_CAP:
        raise Cut(f"esql/{name}.esql filled all {ROW_CAP:,} rows, so its answer may be cut and was not used.")
    return response.body


def cells(index: Index, name: str, filter: Json, slices: range, **values: object) -> list[pa.Array]:
    """The cells of a packed query. It is asked again in halves for as long as the cluster lacks the memory."""
    try:
        packed = run(index, name, within(filter, slices), divisible=len(slices) > 1, separator=SEPARATOR, **values)
    except Refused as refusal:
        if not refusal.too_large or len(slices) == 1:
            raise
        return [part for half in divided(2, slices) for part in cells(index, name, filter, half, **values)]
    # A column is a list only where some row has several values.
    return [(c.flatten() if pa.types.is_list(c.type) else c).drop_null() for c in packed["cells"].chunks]


def total(index: Index, filter: Json) -> int:
    return int(run(index, "count", filter)["cases"][0].as_py())


def unpack(cells: pa.Array, width: int) -> list[pa.Array]:
    """The fields of each cell, as columns of text."""
    fields = pc.split_pattern(cells.cast(pa.string()), SEPARATOR).flatten()
    if len(fields) != width * len(cells):
        raise Unpackable("A stored value holds the separator.")
    return [fields.take(pa.arange(n, max(len(fields), n), width)) for n in range(width)]
