"""The shapes of an engine's answers."""

from collections.abc import Sequence
from typing import get_args

import pyarrow as pa

from pharos.records.cases.schema import CASE, LOG
from pharos.records.cases.selection import PERIODS, Dimension, Keyword, dimension_name

COUNTED = (
    *(name for name in get_args(Keyword) if name not in ("case_id", "indications.term")),
    *("withdrawn", "complete", "report_date", "age_years", "serious"),
)
"""The columns that a count can depend on, except ids, indications and narratives."""


def found_schema(columns: Sequence[str]) -> pa.Schema:
    """The schema of `find`: these columns of `CASE` or `LOG`. `drugs.role` narrows `drugs` to that field."""
    fields = []
    for name in dict.fromkeys(column.partition(".")[0] for column in columns or CASE.names):
        field = (LOG if name in LOG.names else CASE).field(name)
        if name not in columns and columns:
            inner = [part for part in field.type.value_type if f"{name}.{part.name}" in columns]
            field = field.with_type(pa.list_(pa.struct(inner)))
        fields.append(field)
    return pa.schema(fields)


def count_schema(by: Sequence[Dimension]) -> pa.Schema:
    keys = [(dimension_name(d), pa.date32() if d in PERIODS else pa.string()) for d in by]
    return pa.schema([*keys, ("cases", pa.int64())])
