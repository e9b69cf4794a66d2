"""A screen on a terminal."""

import pyarrow as pa
from rich import box
from rich.table import Column, Table
from rich.text import Text

from pharos.cli.common import TIER_STYLES
from pharos.common.wording import number
from pharos.screen.display import drug_label

# A heading, then the estimate and its limits. Where the terminal is narrow, the last ones are left out.
_ALWAYS = {"expected_together", "omega", "prr", "aror", "q_value"}
_SHOWN = (
    ("Expected", "expected_together"),
    ("Omega (95% CI)", "omega", "omega025", "omega975"),
    ("PRR (95% CI)", "prr", "prr_low", "prr_high"),
    ("Adjusted ROR", "aror", "aror_low", "aror_high"),
    ("q", "q_value"),
    ("EB05", "eb05"),
    ("IC025", "ic025"),
    ("EBGM", "ebgm"),
    ("ROR (95% CI)", "ror", "ror_low", "ror_high"),
)


def terminal_table(table: pa.Table, width: int) -> Table:
    rows = table.rename_columns({"expected": "expected_together"} if "omega" in table.column_names else {}).to_pylist()
    columns = {"Drug": [_drugs(row) for row in rows], "Reaction": [row["reaction"] for row in rows]}
    room = width - sum(
        min(max(map(len, cells)), most) + 2 for cells, most in zip(columns.values(), (16, 24), strict=True)
    )
    figures = {"Cases": [f"{row['cases']:,}" for row in rows]}
    room -= len("100,000  MONITORING")
    for heading, *names in _SHOWN:
        if any(row.get(names[0]) is not None for row in rows):
            cells = [_figure(*(row[name] for name in names)) for row in rows]
            room -= max(map(len, [heading, *cells])) + 2
            if room >= 0 or names[0] in _ALWAYS:
                figures[heading] = cells
    shown = Table(
        *(Column(heading, overflow="fold") for heading in columns),
        *(Column(heading, justify="right", no_wrap=True) for heading in figures),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    tiers = [[Text(row["tier"], TIER_STYLES[row["tier"]]) for row in rows]] if "PRR (95% CI)" in figures else []
    if tiers:
        shown.add_column("Tier", no_wrap=True)
    for cells_of_row in zip(*columns.values(), *figures.values(), *tiers, strict=True):
        shown.add_row(*cells_of_row)
    return shown


def _drugs(row: dict[str, str]) -> str:
    return " + ".join(filter(None, (drug_label(row), row.get("other_drug"))))


def _figure(estimate: float | None, *limits: float | None) -> str:
    return _number(estimate) + (f" ({' to '.join(map(_number, limits))})" if limits and estimate is not None else "")


def _number(value: float | None) -> str:
    """Three digits or so, which keeps the columns narrow."""
    size = abs(value or 0)
    if value and 0 < value < 0.001:
        return f"{value:.0e}"
    return number(value, 0 if size >= 100 else 1 if size >= 10 else 2)
