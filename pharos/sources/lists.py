"""Building the list columns of `REPORT` from flat arrays."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.common.arrays import Ints, holds
from pharos.records.cases.derive import gathered
from pharos.records.cases.names import tidy_all
from pharos.records.cases.schema import REPORT

Columns = dict[str, pa.Array]


def nested(column: str, rows: Ints, fields: Mapping[str, pa.Array], size: int) -> pa.ListArray:
    """`rows` has each item's report, in order. The item's other fields are null."""
    item = REPORT.field(column).type.value_type
    arrays = [fields[f.name] if f.name in fields else pa.nulls(len(rows), f.type) for f in item]
    return gathered(rows, pa.StructArray.from_arrays(arrays, item.names), size)


def flagged(flags: Mapping[str, NDArray[np.bool_]], size: int) -> pa.ListArray:
    """For each report, the codes whose flag is set."""
    rows, codes = np.nonzero(np.column_stack(list(flags.values())))
    return gathered(rows, pa.array(list(flags)).take(codes), size)


def tidied(names: pa.Array) -> pa.Array:
    """For names that must be compared before they are stored."""
    coded = names.dictionary_encode()
    return tidy_all(coded.dictionary).take(coded.indices)


def places(rows: Ints) -> Ints:
    """Each item's place among those of its report, from 0."""
    return np.arange(len(rows)) - np.searchsorted(rows, rows)


def ranked(rows: Ints, role: pa.Array, size: int) -> pa.Array:
    """For formats that list suspects by rank: a report's first is its primary suspect, unless it has one."""
    role = role.cast(pa.string())
    suspects = np.flatnonzero(holds(pc.equal(role, "S")))
    has_primary = np.bincount(rows[holds(pc.equal(role, "PS"))], minlength=size) > 0
    primary = np.zeros(len(rows), bool)
    primary[suspects[(places(rows[suspects]) == 0) & ~has_primary[rows[suspects]]]] = True
    return pc.if_else(primary, "PS", pc.if_else(pc.equal(role, "S"), "SS", role))


def drug_lists(rows: Ints, drugs: Columns, size: int) -> Columns:
    """`drugs`, `indications` and `therapies`, from one array for each of their fields."""
    seq = pa.array(places(rows) + 1, pa.int32())
    lists = {"drugs": nested("drugs", rows, drugs | {"seq": seq}, size)}
    for column, names in (("indications", ["term"]), ("therapies", ["start", "end", "duration", "duration_unit"])):
        if fields := {name: drugs[name] for name in names if name in drugs}:
            given = np.any([holds(field.is_valid()) for field in fields.values()], axis=0)
            kept = {name: field.filter(given) for name, field in (fields | {"drug_seq": seq}).items()}
            lists[column] = nested(column, rows[given], kept, size)
    return lists
