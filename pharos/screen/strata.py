"""Counts by age group and sex, in which "unknown" is a stratum like any other."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pharos.records.cases.codes import AGE_GROUPS, SEXES
from pharos.records.cases.selection import AnyOf, Selection
from pharos.screen.counts import Crossing, places
from pharos.screen.priors import Table, cached_prior
from pharos.settings.statistics import StatisticsSettings
from pharos.statistics.arrays import Floats
from pharos.statistics.ebgm import Prior
from pharos.store.dataset import Dataset

_AGES, _SEXES = pa.array(AGE_GROUPS), pa.array(SEXES)
STRATA = (len(_SEXES) + 1) * (len(_AGES) + 1)
_BATCH_ROWS = 16_384


def by_stratum(crossing: Crossing, count: Callable[..., pa.Table], axes: Mapping[str, pa.Array]) -> Floats:
    """One of `Crossing`'s counts, as an array with the given axes and a last one of the strata."""
    by = ["year"] if "year" in axes else []
    sexes = [crossing.selection.where(AnyOf("sex", [sex])) for sex in SEXES]
    parts = []
    for part in map(crossing.among, [*sexes, crossing.selection.without(AnyOf("sex", SEXES))]):
        known = _dense(count(part, *by, "age_group"), {**axes, "age_group": _AGES})
        # An engine leaves out the cases that lack a dimension's value.
        parts += [known, (_dense(count(part, *by), axes) - known.sum(axis=-1))[..., None]]
    return np.concatenate(parts, axis=-1)


def cases_by_stratum(dataset: Dataset, selection: Selection, *, keep: bool = False) -> Floats:
    """As `by_stratum` of the totals, in fewer questions."""
    if not (total := dataset.total(selection, keep=keep)):
        return np.zeros(STRATA)

    def by(*columns: Literal["sex", "age_group"]) -> Floats:
        axes: dict[str, pa.Array] = {name: _SEXES if name == "sex" else _AGES for name in columns}
        return _dense(dataset.count(selection, *columns, keep=keep), axes)

    both, sexes, ages = by("sex", "age_group"), by("sex"), by("age_group")
    known_sex = np.column_stack([both, sexes - both.sum(axis=1)])
    return np.concatenate([known_sex.ravel(), np.append(ages, total - ages.sum()) - known_sex.sum(axis=0)])


def _dense(counts: pa.Table, axes: Mapping[str, pa.Array]) -> Floats:
    # The extra place on each axis takes the rows that were not asked for.
    grid = np.zeros([len(values) + 1 for values in axes.values()])
    grid[tuple(places(counts[name], values) for name, values in axes.items())] = np.squeeze(counts["cases"])
    return grid[(slice(-1),) * len(axes)]


def stratified(
    crossing: Crossing, whole: Crossing, pairs: pa.Table, settings: StatisticsSettings
) -> tuple[Floats, Callable[[], Prior]]:
    """The pairs' expected counts, summed over age group, sex and year of receipt; and the prior that suits them."""

    def table() -> Table:
        return np.asarray(whole.counts["cases"], np.float64), *_expected(whole, whole.counts)

    return _expected(crossing, pairs)[0], partial(cached_prior, whole, settings, "stratified", table)


def _expected(crossing: Crossing, pairs: pa.Table) -> tuple[Floats, Floats, Floats]:
    """With the margins: each drug's share of each stratum, and each reaction's cases in it."""
    years = {"year": crossing.totals("year")["year"].unique().sort()}
    sizes = by_stratum(crossing, Crossing.totals, years).ravel()

    def margin(name: str, count: Callable[..., pa.Table]) -> tuple[Floats, NDArray[np.intp]]:
        names = pairs[name].unique()
        cases = by_stratum(crossing, count, {name: names} | years)
        return cases.reshape(len(names), len(sizes)), places(pairs[name], names)

    shares, drug = margin("drug", Crossing.by_drug)
    reactions, reaction = margin("reaction", Crossing.by_reaction)
    shares /= np.maximum(sizes, 1)
    expected = np.empty(len(pairs))
    for start in range(0, len(pairs), _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        expected[rows] = np.einsum("ps,ps->p", shares[drug[rows]], reactions[reaction[rows]])
    return expected, shares, reactions
