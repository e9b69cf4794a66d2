"""Drug-drug interactions: omega for the reactions that are reported with two drugs together."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from pharos.records.cases.selection import AnyOf
from pharos.screen.counts import Crossing
from pharos.screen.scores import appended, rated
from pharos.settings import Settings
from pharos.statistics.interaction import omega


def interactions(crossing: Crossing, others: Mapping[str, AnyOf], settings: Settings, min_cases: int) -> pa.Table:
    """A row for each drug, other drug and reaction."""
    alone, parts = crossing.counts, []
    for name, other in others.items():
        # Among the other drug's cases, the four counts are those with both drugs and with the other one.
        among = crossing.among(crossing.selection.where(other))
        rows = among.listed(min_cases).rename_columns(
            ["drug", "reaction", "cases", "both_cases", "other_reaction_cases", "other_cases"]
        )
        margins = crossing.with_margins(rows)
        pairs = rows.select(["drug", "reaction"]).append_column("row", pa.arange(0, len(rows)))
        with_drug = pairs.join(alone.select(["drug", "reaction", "cases"]), ["drug", "reaction"]).sort_by("row")
        rows = rows.add_column(1, "other_drug", pa.repeat(name, len(rows)))
        rows = rows.append_column("drug_reaction_cases", with_drug["cases"].fill_null(0))
        for margin in ("drug_cases", "reaction_cases", "total_cases"):
            rows = rows.append_column(margin, margins[margin])
        parts.append(rows)
    table = pa.concat_tables(parts)
    found = omega(
        (table["cases"], table["drug_reaction_cases"], table["other_reaction_cases"], table["reaction_cases"]),
        (table["both_cases"], table["drug_cases"], table["other_cases"], table["total_cases"]),
    )
    table, has_ratios = rated(crossing.dataset, settings, table)
    table = appended(table, {name: np.where(has_ratios, values, np.nan) for name, values in found.items()})
    return table.append_column("source", pa.repeat(crossing.dataset.source.id, len(table)))
