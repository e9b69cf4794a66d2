"""Arrow columns as JSON text, a column at a time. DuckDB's `to_json` takes twice as long, and keeps nulls."""

import json
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.categories import WORKED_OUT


def worked_out(cases: pa.RecordBatch, name: str) -> pa.Array:
    """A category or period as the text that is stored for it: ES|QL groups quickly only by stored fields."""
    function, columns = WORKED_OUT[name]
    return function(*(cases[column] for column in columns)).dictionary_decode().cast(pa.string())


def as_objects(fields: Mapping[str, pa.Array]) -> pa.Array:
    """An object for each row. A null field is left out, but for the first, so that no row has nothing to join."""
    members = [_as_json(column, f'"{name}":') for name, column in fields.items()]
    members[0] = members[0].fill_null(f'"{next(iter(fields))}":null')
    return joined("{", pc.binary_join_element_wise(*members, ",", null_handling="skip"), "}")


def joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _as_json(column: pa.Array, prefix: str = "") -> pa.Array:
    """Null stays null."""
    if column.null_count == len(column):
        return pa.nulls(len(column), pa.string())
    if pa.types.is_struct(column.type):
        objects = as_objects(dict(zip(column.type.names, column.flatten(), strict=True)))
        return pc.if_else(column.is_valid(), joined(prefix, objects), None)
    if pa.types.is_list(column.type):
        items = pa.ListArray.from_arrays(column.offsets, _as_json(column.values).fill_null("null"))
        return pc.if_else(column.is_valid(), joined(prefix + "[", pc.binary_join(items, ","), "]"), None)
    distinct = column.dictionary_encode()
    return joined(prefix, _scalars(distinct.dictionary)).take(distinct.indices)


def _scalars(values: pa.Array) -> pa.Array:
    text = values.cast(pa.string())
    if pa.types.is_floating(values.type):
        return pc.if_else(pc.is_finite(values), text, None)
    if pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
        return text
    to_escape = pc.match_substring_regex(text, r'["\\\x00-\x1f]')
    escaped = pa.array([json.dumps(each) for each in text.filter(to_escape).to_pylist()], pa.string())
    return pc.replace_with_mask(joined('"', text, '"'), to_escape, escaped)
