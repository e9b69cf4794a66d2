"""A study's charts. One with too many rows or series is split into several."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from pharos import charts
from pharos.charts.series import MOST_SERIES
from pharos.common.iterables import chunks
from pharos.documents.wording import prose, sentence
from pharos.statistics.weibull import fit_weibull
from pharos.study.analyses import Analysis, ResultRow
from pharos.study.design import Design, DrugAndReaction

# As many as a page has room for.
_FOREST_ROWS = 24
_ROR = "ROR (95% interval)"


def pair_label(design: Design, pair: DrugAndReaction) -> str:
    """The pair's label. It names the reaction only if the study has several."""
    return design.label(pair[0]) + f": {prose(pair[1])}" * (len(design.reactions) > 1)


def main_forests(design: Design, main: Analysis) -> list[charts.Chart]:
    rows = [
        _forest_row(pair_label(design, pair), main.rows[pair], pair[0] in design.classes) for pair in design.pairs()
    ]
    if len(rows) < 2 or all(row.estimate is None for row in rows):
        return []
    return [charts.forest(part, _ROR) for part in chunks(rows, _FOREST_ROWS)]


def forests(design: Design, main: Analysis, others: Sequence[Analysis]) -> list[charts.Chart]:
    """For each pair that the protocol names, the main analysis and under it the others."""
    blocks = [
        [
            _forest_row(f"{pair_label(design, pair)}, main", main.rows[pair], strong=True),
            *(_forest_row(sentence(each.name), each.rows[pair]) for each in others),
        ]
        for pair in design.pairs(design.named)
    ]
    blocks = [block for block in blocks if any(row.estimate is not None for row in block[1:])]
    parts = chunks(blocks, _FOREST_ROWS // (1 + len(others)))
    return [charts.forest([row for block in part for row in block], _ROR) for part in parts]


def year_charts(design: Design, years: pa.Table) -> list[charts.Chart]:
    dated = [row for row in years.to_pylist() if row["year"]]
    if not dated:
        return []
    labels = list(dict.fromkeys(f"{row['year']}{'*' * (row['covered'] != 'yes')}" for row in dated))
    series = [
        (pair_label(design, pair), [row["cases"] for row in dated if (row["drug"], row["reaction"]) == pair])
        for pair in design.pairs(design.named)
    ]
    return [charts.yearly(labels, dict(part)) for part in chunks(series, MOST_SERIES)]


def onset_charts(design: Design, days: dict[DrugAndReaction, list[int]]) -> Iterator[tuple[str, charts.Chart]]:
    """Each onset chart, with its reaction. A chart with a single curve also shows its Weibull fit."""
    for reaction in design.reactions:
        series = [(design.label(drug), days[drug, reaction]) for drug in design.drugs if days[drug, reaction]]
        for part in chunks(series, MOST_SERIES):
            fit = fit_weibull(part[0][1]) if len(part) == 1 else None
            yield reaction, charts.cumulative_onset(dict(part), fit.share_by if fit else None)


def _forest_row(label: str, row: ResultRow, strong: bool = False) -> charts.ForestRow:
    return charts.ForestRow(label, row["ror"], row["ror_low"], row["ror_high"], row["cases"], strong)
