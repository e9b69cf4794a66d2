"""Moving a source's `Watch` on to what a run sees now."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import cast

import numpy as np

from pharos.agents.sentinel.calendar import UNDATED, Calendar, day_numbers
from pharos.agents.sentinel.constants import LEAST_HISTORY_CASES, LEAST_HISTORY_DAYS
from pharos.records.cases.selection import AnyOf, DrugColumn, Selection
from pharos.records.source import Source
from pharos.records.watch import Checkpoint, Watch, WatchedProduct
from pharos.store.dataset import Dataset


def advanced(watch: Watch, dataset: Dataset, products: Mapping[str, AnyOf], run: str, today: date) -> Watch:
    """A copy with this run's checkpoint and products. A source without dates is taken as of today."""
    source = dataset.source
    watch = _without_undone(watch.model_copy(), source, today)
    if not any(extract.position <= each.position for extract in source.extracts for each in watch.checkpoints[:1]):
        # The baseline was taken back, so the next cases are the baseline.
        watch.checkpoints, watch.products = [], {}
    watched = {key: _watched(watch, dataset, names, watch.products.get(key)) for key, names in products.items()}
    if any(_view_changed(watched[key], watch.products.get(key), len(watch.checkpoints)) for key in products):
        watch.generation += 1
    now = checkpoint(source, run, today)
    now.older_history = bool(watch.checkpoints) and _brings_older_history(dataset, watch.checkpoints[-1], now)
    watch.products, watch.checkpoints = watched, [*watch.checkpoints, now]
    return watch


def checkpoint(source: Source, run: str, today: date) -> Checkpoint:
    return Checkpoint(run=run, position=source.position, cutoff=source.cutoff or today, coverage=source.coverage)


def names_of(product: WatchedProduct) -> AnyOf:
    return AnyOf(product.column, (product.names or {}).get(product.column, ()))


def _without_undone(watch: Watch, source: Source, today: date) -> Watch:
    """The days that an ingest covered are taken back with it."""
    if not (undone := set(source.undone) - set(watch.undone)):
        return watch
    watch.undone, watch.generation, checkpoints = list(source.undone), watch.generation + 1, []
    for each in watch.checkpoints:
        if each.position >= min(undone):
            extracts = [extract for extract in source.extracts if extract.position <= each.position]
            then = source.model_copy(update={"extracts": extracts})
            each = each.model_copy(update={"cutoff": then.cutoff or min(each.cutoff, today), "coverage": then.coverage})
        checkpoints.append(each)
    watch.checkpoints = checkpoints
    return watch


def _brings_older_history(dataset: Dataset, before: Checkpoint, now: Checkpoint) -> bool:
    """A table's days are inferred from its reports, so a few late ones could pass for the history of those days.

    They do only if they are about as many as the source usually has.
    """
    was, covered = Calendar(before.coverage, before.cutoff), Calendar(now.coverage, before.cutoff)
    days_before, days_now = (int(each.covered(UNDATED, was.cutoff + 1)) for each in (was, covered))
    if (days := days_now - days_before) < LEAST_HISTORY_DAYS:
        return False
    if not any(extract.inferred for extract in dataset.source.extracts if extract.position > before.position):
        return True
    counts = dataset.count(replace(dataset.everything, until=before.cutoff), "day")
    day, cases = day_numbers(counts["day"]), np.asarray(counts["cases"])
    known, within = (each.covered(day, day + 1) > 0 for each in (was, covered))
    usual = cases[known].sum() * days / max(days_before, 1)
    return bool(cases[within & ~known].sum() >= max(usual / 2, LEAST_HISTORY_CASES))


def _watched(watch: Watch, dataset: Dataset, names: AnyOf, earlier: WatchedProduct | None) -> WatchedProduct:
    now, column = len(watch.checkpoints), cast("DrugColumn", names.column)
    if not earlier or earlier.names is None:
        since = earlier.since if earlier else now
        return WatchedProduct(since=since, names={column: dict.fromkeys(names.values, since)}, column=column)
    known = earlier.names[column] if column == earlier.column else {}
    added, dropped = set(names.values) - set(known), set(known) - set(names.values)
    unseen = replace(dataset.everything, at=watch.position).without(names_of(earlier))
    brought = _stored(dataset, unseen, column, added)
    # A name whose last case was withdrawn stays, so that the case can be taken out of the totals.
    excluded = _stored(dataset, dataset.everything, column, dropped)
    runs = {value: run for value, run in known.items() if value not in excluded}
    runs |= {value: now if value in brought else earlier.since for value in sorted(added)}
    return WatchedProduct(since=earlier.since, names=earlier.names | {column: runs}, column=column)


def _stored(dataset: Dataset, cases: Selection, column: DrugColumn, names: set[str]) -> set[str]:
    """Those of the names that any of these cases has."""
    if not names:
        return names
    return names.intersection(dataset.count(cases.where(AnyOf(column, names)), column)[column].to_pylist())


def _view_changed(product: WatchedProduct, earlier: WatchedProduct | None, now: int) -> bool:
    """Whether cases that the last run saw have become the product's, or have ceased to be."""
    if not earlier or earlier.names is None or product.names is None or product.column != earlier.column:
        return True
    runs = product.names[product.column]
    return now in runs.values() or not runs.keys() >= earlier.names[earlier.column].keys()
