"""EBGM's prior for a source's cases, fitted again only when it could have moved."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from pharos.screen.counts import COUNTS, Crossing
from pharos.settings.statistics import StatisticsSettings
from pharos.statistics.arrays import Floats, floats
from pharos.statistics.ebgm import Prior
from pharos.statistics.prior import FitFailed, fit, squash, with_empty_cells

# A large source's prior outlives this much growth. A small one's moves sooner, and is quick to fit.
GROWTH = 0.005
LARGE_SOURCE = 100_000

Table = tuple[Floats, Floats, Floats, Floats]
"""Each reported pair's cases and expected cases, then the margins that `with_empty_cells` takes."""


def prior_of(whole: Crossing, settings: StatisticsSettings) -> Prior:
    """For the table of all drugs by all preferred terms. Raises `FitFailed`."""

    def table() -> Table:
        cases, drug, reaction, total = floats(*(whole.counts[name] for name in COUNTS))
        shares = np.asarray(whole.by_drug()["cases"], np.float64) / max(whole.total, 1)
        reactions = np.asarray(whole.by_reaction()["cases"], np.float64)
        return cases, drug / total * reaction, shares[:, None], reactions[:, None]

    return cached_prior(whole, settings, "crude", table)


def cached_prior(whole: Crossing, settings: StatisticsSettings, kind: str, table: Callable[[], Table]) -> Prior:
    """A failure is kept too, so that it is reported each time and paid for once."""
    if settings.prior:
        return Prior(*settings.prior)

    def fitted() -> pa.Table:
        cases, expected, *margins = table()
        cells = squash(cases, expected)
        try:
            prior = fit(with_empty_cells(cells, *margins) if settings.empty_cells and len(cases) else cells)
        except FitFailed as failure:
            return pa.table({"failure": [str(failure)]})
        return pa.Table.from_pylist([prior._asdict()])

    names = whole.dataset.drug_names.reported.fingerprint
    key = ("prior", kind, whole.selection, whole.role, names, whole.dataset.merged_terms, settings.empty_cells)
    # One night can change much of a narrow selection.
    lasts = whole.selection == whole.dataset.everything and whole.dataset.source.cases >= LARGE_SOURCE
    (kept,) = whole.dataset.cached(repr(key), fitted, GROWTH if lasts else 0).to_pylist()
    if "failure" in kept:
        raise FitFailed(kept["failure"])
    return Prior(**kept)
