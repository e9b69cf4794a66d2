"""The reporting odds ratio, adjusted for age group, sex and co-reported drugs.

The co-reported drugs make layers: the cases with the first, those left with the second, and so on, and the rest.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pharos.records.cases.selection import AnyOf, Selection
from pharos.screen.counts import Crossing, places
from pharos.screen.strata import by_stratum, cases_by_stratum
from pharos.statistics.adjusted import adjusted_odds_ratio
from pharos.statistics.arrays import Floats
from pharos.store.dataset import Dataset


class AdjustedOdds(NamedTuple):
    ratio: float
    low: float
    high: float


def adjusted_odds(dataset: Dataset, pairs: Sequence[Sequence[AnyOf]]) -> Iterator[AdjustedOdds | None]:
    """For each drug, reaction and co-reported drugs, likeliest confounder first. None where no stratum compares."""
    for drug, reaction, *co_drugs in pairs:
        yield _odds(dataset, drug, reaction, co_drugs) if dataset.source.background else None


def _odds(dataset: Dataset, drug: AnyOf, reaction: AnyOf, co_drugs: Sequence[AnyOf]) -> AdjustedOdds | None:
    """From counts, since a common drug has too many cases to read."""
    everything = dataset.everything
    both, exposed, reacted = (
        [cases_by_stratum(dataset, layer) for layer in _layers(everything.where(*names), co_drugs)]
        for names in ((drug, reaction), (drug,), (reaction,))
    )
    total = [cases_by_stratum(dataset, layer) for layer in list(_layers(everything, co_drugs))[:-1]]
    total.append(cases_by_stratum(dataset, everything, keep=True) - sum(total))
    ratio, low, high = map(float, adjusted_odds_ratio(*map(np.concatenate, (both, exposed, reacted, total))))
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
