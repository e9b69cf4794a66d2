"""Which of the watched products that were given together the cases point to."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, xlogy

from pharos.agents.sentinel.calendar import Ints, Mask
from pharos.agents.sentinel.portfolio import SERIOUS
from pharos.agents.sentinel.scan import Candidate, View

# The cases tell two products apart when they are a hundred times likelier under one of them.
_DECISIVE = np.log(100)
# A rival must be in more than this share of the cases.
_MOST = 1 / 2
_INTERACTION_P = 1e-3


class Suspicion(NamedTuple):
    # The cases that point to another product.
    elsewhere: Ints
    # The products that they cannot tell from this one.
    co_suspects: tuple[str, ...]


def suspicion(view: View, candidate: Candidate) -> Suspicion:
    """Each product is judged by how well being given it picks the reaction's cases out of the window's."""
    rows, own = candidate.rows, candidate.product
    rivals = [p for p in view.products.values() if p is not own and _share(rows, p.rows) > _MOST]
    if not rivals or candidate.key.lot:
        return Suspicion(rows[:0], ())
    portfolio, window = view.portfolio, candidate.window
    cases = np.unique(np.concatenate([product.rows[window.holds(product.day)] for product in (own, *rivals)]))
    # An excess of mild or of prompted reports is compared with their like.
    mildest, prompted = min(portfolio.gravity[rows].min(), SERIOUS), portfolio.prompted(rows).any()
    cases = cases[(portfolio.gravity[cases] >= mildest) & (prompted | ~portfolio.prompted(cases))]
    # Only like patients are compared.
    cases = cases[np.isin(portfolio.band[cases], portfolio.band[rows])]
    affected = view.having(cases, candidate.series)
    exposed = {product.name: np.isin(cases, product.rows) for product in (own, *rivals)}
    usual = min(window.expected / exposed[own.name].sum(), affected[exposed[own.name]].mean() / 2)
    if peers := candidate.series.peers:
        usual = min(usual, float(peers.share[0][portfolio.band[rows]].mean()))
    support = {name: _support(affected[each], usual) for name, each in exposed.items()}
    best = max(support, key=support.__getitem__)
    if support[best] - support[own.name] > _DECISIVE:
        if not _interact(affected, exposed[own.name], exposed[best]):
            return Suspicion(np.intersect1d(candidate.series.rows, view.products[best].rows), ())
        return Suspicion(rows[:0], (best,))
    alike = (name for name in support if name != own.name and support[best] - support[name] <= _DECISIVE)
    return Suspicion(rows[:0], tuple(alike))


def _share(rows: Ints, among: Ints) -> float:
    """`among` is sorted."""
    return float((among.take(np.searchsorted(among, rows), mode="clip") == rows).mean()) if len(among) else 0


def _support(affected: Mask, usual: float) -> float:
    """The binomial log-likelihood ratio of a share of its own against the usual one."""
    cases, rest, share = affected.sum(), (~affected).sum(), affected.mean() if len(affected) else 0
    if share <= usual:
        return 0
    return float(xlogy(cases, share / usual) + xlogy(rest, (1 - share) / (1 - usual)))


def _interact(affected: Mask, own: Mask, other: Mask) -> bool:
    """The other product has the reaction far more often with this one than without."""
    alone, both = affected[other & ~own], affected[other & own]
    share = (alone.sum() + 1) / (len(alone) + 1)
    return bool(both.mean() > 2 * share and bdtrc(np.float64(both.sum() - 1), len(both), share) < _INTERACTION_P)
