"""Which of the watched products that were given together the cases point to."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, xlogy

from pharos.agents.analyst.context import Context
from pharos.agents.sentinel.constants import DECISIVE
from pharos.agents.sentinel.scan import Candidate
from pharos.agents.sentinel.subjects import ANY_REACTION, FIRST_LOT
from pharos.agents.sentinel.totals import BANDS, DRAWN_FROM, LAST_DAY, series_number


class Suspicion(NamedTuple):
    # The cases that point to another product.
    elsewhere: Set[str] = frozenset()
    # The products that they cannot tell from this one, each with those of the cases that it has.
    co_suspects: dict[int, frozenset[str]] = {}


def suspicion(context: Context, candidate: Candidate) -> Suspicion:
    """Each product is judged by how well being given it picks the reaction's cases out of the window's."""
    totals, own, cases = context.tests.totals, candidate.product, candidate.cases
    start, end = int(candidate.windows.start[candidate.best]), int(candidate.windows.end[candidate.best])
    if candidate.subject >= FIRST_LOT:
        return Suspicion()
    products = np.array(list(context.keys))
    series = series_number(products[:, None], candidate.holds, candidate.population)
    enough = 2 * totals.count(series, start, end).sum(axis=1) > candidate.observed[candidate.best]
    affected = {
        p: totals.cases(each, start, end).keys()
        for p, each in zip(products[enough].tolist(), series[enough], strict=True)
    }
    affected = {product: ids for product, ids in affected.items() if 2 * len(cases & ids) > len(cases)}
    if len(affected) < 2:
        return Suspicion()

    # Only patients of like ages are compared.
    population = DRAWN_FROM[candidate.population]

    def given(product: int, bands: np.ndarray) -> Set[str]:
        return totals.cases(series_number(product, ANY_REACTION, population, bands), start, end).keys()

    bands = np.array([band for band in range(BANDS) if not cases.isdisjoint(given(own, np.array(band)))], np.int64)
    exposed = {product: given(product, bands) | (cases & ids) for product, ids in affected.items()}
    anywhere = frozenset().union(*affected.values())
    hits = {product: len(ids & anywhere) for product, ids in exposed.items()}
    usual = min(float(candidate.windows.usual[candidate.best]), hits[own] / 2) / len(exposed[own])
    support = {product: _support(hits[product], len(ids), usual) for product, ids in exposed.items()}
    best = max(support, key=support.__getitem__)
    alike = [product for product in support if support[best] - support[product] <= np.log(DECISIVE)]
    if own not in alike:
        if not _interact(anywhere, exposed[own], exposed[best], context.tests.settings.max_p):
            return Suspicion(
                totals.cases(
                    series_number(best, candidate.holds, candidate.population), int(candidate.day[0]), LAST_DAY
                ).keys()
            )
        alike = [best]
    return Suspicion(
        co_suspects={product: cases.intersection(affected[product]) for product in alike if product != own}
    )


def _support(cases: int, among: int, usual: float) -> float:
    """The binomial log-likelihood ratio of a share of its own against the usual one."""
    if (share := cases / among) <= usual:
        return 0
    return float(xlogy(cases, share / usual) + xlogy(among - cases, (1 - share) / (1 - usual)))


def _interact(affected: Set[str], own: Set[str], other: Set[str], max_p: float) -> bool:
    """The other product has the reaction far more often with this one than without."""
    alone, both = other - own, other & own
    share, cases = (len(alone & affected) + 1) / (len(alone) + 1), len(both & affected)
    return bool(cases > 2 * share * len(both) and bdtrc(np.float64(cases - 1), len(both), share) < max_p)
