"""From a product's cases to the weekly counts that the rise test takes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pharos.agents.sentinel.calendar import Ints, Mask
from pharos.agents.sentinel.portfolio import ProductCases
from pharos.agents.sentinel.rise import Series

_VOLUME_WEEKS = 13


class RarerParts(NamedTuple):
    groups: Ints
    # Groups by cases.
    cases: csr_array
    series: Series


def series_of(product: ProductCases, reactions: Ints, kept: Mask) -> Series:
    """These reactions among the kept cases. A case that is left out does not become part of the background."""
    return _series(product, reactions, product.by_reaction[reactions], product.background.weekly[reactions], kept)


def rarer_parts(product: ProductCases, groups: Ints, kept: Mask) -> RarerParts:
    """The groups whose common terms could hide a rise among their rare ones, with the cases and series of those.

    A term is rare if the background expects under one case of it in the product's last quarter. The product's own
    cases of it play no part in that, or choosing would itself look like a rise.
    """
    background = product.background
    terms, volume = background.cases[: background.first_group], product.per_week(kept)[-_VOLUME_WEEKS:].sum()
    rare = csr_array(background.holds[groups].multiply(terms * volume < background.total_cases))
    hidden = 2 * (rare @ terms) < background.cases[groups]
    rare = rare[np.flatnonzero(hidden)]
    found = rare @ product.by_reaction[: background.first_group]
    # Rare terms seldom share a case, so their sum will do for the background.
    everywhere = rare @ background.weekly[: background.first_group]
    return RarerParts(groups[hidden], found, _series(product, groups[hidden], found, everywhere, kept))


def _series(product: ProductCases, reactions: Ints, found: csr_array, everywhere: Ints, kept: Mask) -> Series:
    cases, every = product.weekly(found, kept), np.ones(len(product), np.bool_)
    return Series(
        cases=cases,
        serious=product.weekly(found, kept & product.serious),
        rest=product.per_week(kept) - cases,
        elsewhere=everywhere - (cases if kept.all() else product.weekly(found)),
        all_elsewhere=product.background.weekly_cases - product.per_week(every),
        serious_share=float(product.serious.sum() / max(len(product), 1)),
        grave=product.background.grave[reactions],
    )


def narrowed(series: Series, product: ProductCases, rows: Ints) -> Series:
    """One pair's series with only these of its cases, against the same volume and background."""
    return replace(
        series, cases=product.per_week(rows)[None], serious=product.per_week(rows[product.serious[rows]])[None]
    )
