"""A screen for the eye: its strongest rows, and their forest plot."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.files import replacing

if TYPE_CHECKING:
    from pharos.charts import Chart, ForestRow

FOREST_ROWS = 40
_NAMES = ("reaction", "drug")


def strongest(table: pa.Table, rows: int) -> pa.Table:
    """By the lower limit of the shrunk ratio, which rewards both a high ratio and many cases."""
    lower_limit = "omega025" if "omega025" in table.column_names else "ic025"
    keys = table.select(["cases", "drug", "reaction"]).append_column("limit", table[lower_limit].fill_null(-1e9))
    order = [("limit", "descending"), ("cases", "descending"), ("drug", "ascending"), ("reaction", "ascending")]
    return table.take(pc.select_k_unstable(keys, rows, order)) if len(table) else table


def drug_label(row: Mapping[str, Any]) -> str:
    return f"{row['drug']} (as {row['counted_as']})" if row.get("counted_as") else str(row["drug"])


def forest_plot(table: pa.Table) -> "Chart":
    """The strongest pairs' reporting odds ratios, adjusted where the screen was."""
    from pharos.charts import forest

    name, title = ("aror", "Adjusted ROR") if "aror" in table.column_names else ("ror", "ROR")
    shown = strongest(table, FOREST_ROWS)
    constant = [_label(row, key) for row in shown[:1].to_pylist() for key in _NAMES if key not in _varying(shown)]
    return forest(forest_rows(shown, name), ": ".join([*constant, f"{title} (95% interval)"]))


def forest_rows(table: pa.Table, measure: str) -> list["ForestRow"]:
    """Each is labelled with what tells it from the others."""
    from pharos.charts import ForestRow

    varying, columns = _varying(table), (measure, f"{measure}_low", f"{measure}_high", "cases")
    return [
        ForestRow(": ".join(_label(row, key) for key in varying), *map(row.get, columns)) for row in table.to_pylist()
    ]


def _label(row: Mapping[str, Any], key: str) -> str:
    return drug_label(row) if key == "drug" else str(row[key])


def _varying(table: pa.Table) -> list[str]:
    return [key for key in _NAMES if len(table[key].unique()) > 1] or ["reaction"]


def write_picture(chart: "Chart", path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(chart.svg().encode() if path.suffix.lower() == ".svg" else chart.png())
