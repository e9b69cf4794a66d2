"""The tables, columns and code lists in `ingest/faers.toml`."""

from functools import cache

from pharos.common.resources import ingest_data
from pharos.records.base import Value

KEY = "primaryid"
SEPARATOR = "$"


class TableLayout(Value):
    required: list[str] = []
    optional: list[str] = []
    text: list[str] = []


class Layout(Value):
    renamed: dict[str, str]
    tables: dict[str, TableLayout]
    shapes: dict[str, list[str]]
    years_per_unit: dict[str, float]
    kilograms_per_unit: dict[str, float]
    age_groups: dict[str, str]
    reporters: dict[str, str]
    sexes: dict[str, str]


@cache
def layout() -> Layout:
    return Layout.model_validate(ingest_data("faers"))
