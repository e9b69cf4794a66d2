"""From the four counts of each pair to its measures and tier."""

import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pharos.common.wording import some
from pharos.records.figures import Measures, Tier
from pharos.screen.caveats import noted
from pharos.screen.counts import COUNTS, Crossing
from pharos.screen.priors import prior_of
from pharos.settings import Settings
from pharos.statistics.arrays import Floats, floats
from pharos.statistics.disproportion import measures
from pharos.statistics.ebgm import Prior, shrink
from pharos.statistics.prior import FitFailed
from pharos.statistics.tiers import tier_ranks
from pharos.store.dataset import Dataset

MEASURES = tuple(name for name in Measures.model_fields if name not in COUNTS)
_BATCH_ROWS = 32_768
_PRIOR = b"prior"


def score(
    dataset: Dataset,
    settings: Settings,
    counts: pa.Table,
    *,
    prior: Callable[[], Prior] | None = None,
    expected: Floats | None = None,
) -> pa.Table:
    """Add every measure, `tier` and `source` to a table that has the four counts.

    A measure that cannot be given is null, and `notes` says why. EBGM uses the prior of all the source's cases and
    the crude expected counts, unless others are passed.
    """
    cases, drug, reaction, total = floats(*(counts[name] for name in COUNTS))
    counts, has_ratios = rated(dataset, settings, counts)
    fitted = None
    if has_ratios.any():
        try:
            whole = Crossing(dataset, dataset.everything)
            fitted = prior() if prior else prior_of(whole, settings.statistics, of_last_run=True)
        except FitFailed as failure:
            counts = noted(counts, f"There is no EBGM: {failure}.")
    found = {name: np.full(len(counts), np.nan) for name in MEASURES}

    def rate(start: int) -> None:
        rows = slice(start, start + _BATCH_ROWS)
        for name, values in measures(cases[rows], drug[rows], reaction[rows], total[rows]).items():
            np.copyto(found[name][rows], values, where=has_ratios[rows])

    def shrink_all(fitted: Prior) -> None:
        rows = np.flatnonzero(has_ratios)
        means = drug[rows] * reaction[rows] / total[rows] if expected is None else expected[rows]
        for name, values in shrink(cases[rows], means, fitted).items():
            found[name][rows] = values

    # NumPy works without the interpreter's lock, and a batch stays in the processor's cache.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(shrink_all, fitted)] if fitted else []
        for job in jobs + [pool.submit(rate, start) for start in range(0, len(counts), _BATCH_ROWS)]:
            job.result()
    tier = pa.array([tier.value for tier in Tier]).take(tier_ranks(found["prr"], cases, settings.tiers))
    table = appended(counts, found).append_column("tier", tier)
    table = table.append_column("source", pa.repeat(dataset.source.id, len(counts)))
    return table.replace_schema_metadata((table.schema.metadata or {}) | {_PRIOR: json.dumps(fitted)})


def prior_used(table: pa.Table) -> Prior | None:
    """The prior behind a scored table's EBGM."""
    parameters = json.loads((table.schema.metadata or {}).get(_PRIOR, "null"))
    return Prior(*parameters) if parameters else None


def rated(dataset: Dataset, settings: Settings, counts: pa.Table) -> tuple[pa.Table, NDArray[np.bool_]]:
    """The table, with a note if it needs one, and which of its rows have the background that a ratio needs."""
    others = np.asarray(counts["total_cases"]) - np.asarray(counts["drug_cases"])
    enough = (others >= settings.tiers.min_background) & dataset.source.background
    if not enough.all():
        counts = noted(counts, _why_no_ratios(dataset, settings, counts.filter(~enough)))
    return counts, enough


def appended(table: pa.Table, columns: Mapping[str, Floats]) -> pa.Table:
    """With null for NaN."""
    for name, values in columns.items():
        finite = np.isfinite(values)
        table = table.append_column(name, pa.array(values, mask=None if finite.all() else ~finite))
    return table


def _why_no_ratios(dataset: Dataset, settings: Settings, unrated: pa.Table) -> str:
    if not dataset.source.background:
        return (
            f"Source {dataset.source.id} was collected around its own products and has no background to compare "
            "with: there are counts, but no ratios or tiers."
        )
    drugs = some(sorted(unrated["drug"].unique().to_pylist()))
    return (
        f"Fewer than {settings.tiers.min_background:,} cases to compare with lack {drugs} (tiers.min_background): "
        "there are counts, but no ratios or tiers."
    )
