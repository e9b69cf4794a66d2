"""The reporting odds ratio, adjusted for age group, sex and co-reported drugs.

The co-reported drugs make layers: the cases with the first, those left with the second, and so on, and the rest.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.selection import AnyOf, Selection
from pharos.screen.counts import Crossing, places
from pharos.screen.strata import STRATA, by_stratum, stratum_of
from pharos.statistics.adjusted import adjusted_odds_ratio
from pharos.statistics.arrays import Floats
from pharos.store.dataset import Dataset

# Pairs share their look-ups, but the cases of many would not fit in memory.
_AT_ONCE = 5


class AdjustedOdds(NamedTuple):
    ratio: float
    low: float
    high: float


def adjusted_odds(dataset: Dataset, pairs: Sequence[Sequence[AnyOf]]) -> Iterator[AdjustedOdds | None]:
    """For each drug, reaction and co-reported drugs, likeliest confounder first. None where no stratum compares.

    The cases with none of the names are never read.
    """
    if not dataset.source.background:
        yield from [None] * len(pairs)
        return
    for start in range(0, len(pairs), _AT_ONCE):
        some = pairs[start : start + _AT_ONCE]
        names = [name for pair in some for name in pair]
        found = dict(dataset.find_each(dataset.everything, names, ["case_id", "age_group", "sex"]))
        yield from (_odds(dataset, [found[name] for name in pair]) for pair in some)


def _odds(dataset: Dataset, found: Sequence[pa.Table]) -> AdjustedOdds | None:
    cases = pa.concat_tables(found).group_by(["case_id", "age_group", "sex"]).aggregate([])
    with_drug, with_reaction, *with_co_drug = (np.asarray(pc.is_in(cases["case_id"], f["case_id"])) for f in found)
    layer = np.argmax([*with_co_drug, np.ones(len(cases), bool)], axis=0)
    stratum, size = layer * STRATA + stratum_of(cases), (len(with_co_drug) + 1) * STRATA
    both, exposed, reacted, total = (
        np.bincount(stratum[rows], minlength=size).astype(np.float64)
        for rows in (with_drug & with_reaction, with_drug, with_reaction, slice(None))
    )
    everyone = by_stratum(Crossing(dataset, dataset.everything), Crossing.totals, {})
    total[-STRATA:] = everyone - total[:-STRATA].reshape(-1, STRATA).sum(axis=0)
    ratio, low, high = map(float, adjusted_odds_ratio(both, exposed, reacted, total))
    return None if np.isnan(ratio) else AdjustedOdds(ratio, low, high)


def adjusted_columns(crossing: Crossing, pairs: pa.Table, co_drugs: Sequence[AnyOf]) -> dict[str, Floats]:
    """For all pairs of a crossing at once."""
    drugs, reactions = ({name: pairs[name].unique()} for name in ("drug", "reaction"))
    drug, reaction = places(pairs["drug"], drugs["drug"]), places(pairs["reaction"], reactions["reaction"])
    layers = [
        np.broadcast_arrays(
            by_stratum(layer, Crossing.pairs, drugs | reactions)[drug, reaction],
            by_stratum(layer, Crossing.by_drug, drugs)[drug],
            by_stratum(layer, Crossing.by_reaction, reactions)[reaction],
            by_stratum(layer, Crossing.totals, {}),
        )
        for layer in map(crossing.among, _layers(crossing.selection, co_drugs))
    ]
    found = adjusted_odds_ratio(*np.concatenate(layers, axis=-1))
    return dict(zip(("aror", "aror_low", "aror_high"), found, strict=True))


def _layers(selection: Selection, co_drugs: Sequence[AnyOf]) -> Iterator[Selection]:
    for co_drug in co_drugs:
        yield selection.where(co_drug)
        selection = selection.without(co_drug)
    yield selection
