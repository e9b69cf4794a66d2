"""EBGM's prior. A run stores that of each whole source, so that readers need not wait for a fit."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from pharos.records.bookkeeping import FittedPrior
from pharos.records.cases.selection import Selection
from pharos.screen.counts import COUNTS, Crossing
from pharos.settings.statistics import StatisticsSettings
from pharos.statistics.arrays import Floats, floats
from pharos.statistics.ebgm import Prior
from pharos.statistics.prior import FitFailed, fit, squash, with_empty_cells
from pharos.store.dataset import Dataset
from pharos.store.engines.repository import Repository

Table = tuple[Floats, Floats, Floats, Floats]
"""Each reported pair's cases and expected cases, then the margins that `with_empty_cells` takes."""


def refit_prior(records: Repository, dataset: Dataset, settings: StatisticsSettings) -> None:
    """Store the prior of the source as it is now. One night's cases can move an EBGM by a tenth, so none is skipped."""
    whole, source = Crossing(dataset, dataset.everything), dataset.source
    if settings.prior or not source.background or not _is_whole_source(whole):
        return
    stored = records.get(FittedPrior, source.id) or FittedPrior(id=source.id)
    if (stored.position, stored.definitions) != (now := (source.position, _definitions(whole, settings))):
        stored.position, stored.definitions = now
        try:
            stored.parameters, stored.failure = list(_fitted(whole, settings)), ""
        except FitFailed as failure:
            stored.parameters, stored.failure = [], str(failure)
        records.save_all([stored])


def prior_of(whole: Crossing, settings: StatisticsSettings, *, of_last_run: bool = False) -> Prior:
    """For the table of all drugs by all preferred terms. Raises `FitFailed`.

    `of_last_run` accepts the stored prior even if cases have been ingested since, which the next run will take in.
    """
    source = whole.dataset.source
    if (
        not settings.prior
        and _is_whole_source(whole)
        and (stored := whole.dataset.store.records.get(FittedPrior, source.id))
    ):
        is_current = (stored.position, stored.definitions) == (source.position, _definitions(whole, settings))
        if is_current and stored.failure:
            raise FitFailed(stored.failure)
        is_earlier = stored.position < source.position and stored.position not in source.undone
        if stored.parameters and (is_current or (of_last_run and is_earlier)):
            return Prior(*stored.parameters)
    return _fitted(whole, settings)


def cached_prior(whole: Crossing, settings: StatisticsSettings, kind: str, table: Callable[[], Table]) -> Prior:
    """Kept until the cases change. A failure is kept too, so that it is reported each time and paid for once."""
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

    key = ("prior", kind, whole.selection, whole.role, _definitions(whole, settings))
    (kept,) = whole.dataset.cached(repr(key), fitted).to_pylist()
    if "failure" in kept:
        raise FitFailed(kept["failure"])
    return Prior(**kept)


def _fitted(whole: Crossing, settings: StatisticsSettings) -> Prior:
    def table() -> Table:
        cases, drug, reaction, total = floats(*(whole.counts[name] for name in COUNTS))
        shares = np.asarray(whole.by_drug()["cases"], np.float64) / max(whole.total, 1)
        reactions = np.asarray(whole.by_reaction()["cases"], np.float64)
        return cases, drug / total * reaction, shares[:, None], reactions[:, None]

    return cached_prior(whole, settings, "crude", table)


def _is_whole_source(whole: Crossing) -> bool:
    return whole == Crossing(whole.dataset, Selection(whole.dataset.source.id))


def _definitions(whole: Crossing, settings: StatisticsSettings) -> str:
    names = whole.dataset.drug_names.reported.fingerprint
    return xxh3_64_hexdigest(repr((names, whole.dataset.merged_terms, settings.empty_cells)).encode(errors="replace"))
