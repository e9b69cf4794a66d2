"""Which pairs are worth a signal without an excess of new cases. One clinical story is one signal."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from pharos.agents.analyst.notices import Marks
from pharos.agents.analyst.pairs import ProductCases
from pharos.agents.sentinel.calendar import Ints, Mask
from pharos.agents.sentinel.portfolio import FATAL, SERIOUS
from pharos.agents.sentinel.reactions import DEATHS, Reaction
from pharos.records.figures import Tier
from pharos.records.signal import OpenedAs
from pharos.settings.tiers import TierSettings
from pharos.statistics.disproportion import measures
from pharos.statistics.tiers import tier_ranks

# Two terms are one story if they share more than this of their cases.
_MOST = 2 / 3


class Opening(NamedTuple):
    # By reaction number.
    opened: dict[int, OpenedAs]
    # For an opened or an open signal, the reactions that would only repeat it.
    absorbed: dict[int, list[int]]


def openings(
    product: ProductCases,
    touched: Mask,
    marks: Marks,
    signals: Mapping[int, bool],
    repeated: Mapping[str, Reaction],
    tiers: TierSettings,
) -> Opening:
    """Among the touched reactions. `signals` holds those that have a signal, and whether it is still open.

    `repeated` leads from the other names of open signals' stories to those signals.
    """
    reactions, vocabulary = product.portfolio.reactions, product.portfolio.reactions.vocabulary
    worthy: dict[int, OpenedAs] = {}
    rank = product.background.grave.astype(np.int64) + reactions.listed_grave
    for why, found in _grounds(product, touched & (product.counts > 0), marks, tiers).items():
        for n in np.flatnonzero(found).tolist():
            telling = reactions.listed_grave[n] or why == "targeted" or vocabulary.is_condition(reactions.all[n].name)
            lead = reactions.number.get(repeated.get(reactions.all[n].name, DEATHS), reactions.deaths)
            told = lead != reactions.deaths and rank[lead] >= rank[n] and why != "targeted"
            if telling and not told and n not in signals:
                worthy.setdefault(n, why)
    absorbing = [n for n, is_open in signals.items() if is_open and n != reactions.deaths and product.counts[n]]
    leads = _leads(product, worthy, absorbing, rank) if worthy else {}
    absorbed: dict[int, list[int]] = {}
    for n, lead in leads.items():
        absorbed.setdefault(lead, []).append(n)
    return Opening({n: why for n, why in worthy.items() if n not in leads}, absorbed)


def _grounds(product: ProductCases, among: Mask, marks: Marks, tiers: TierSettings) -> dict[OpenedAs, Mask]:
    portfolio, background, reactions = product.portfolio, product.background, product.portfolio.reactions
    gravity, terms = portfolio.gravity[product.rows], np.arange(len(reactions)) < reactions.first_group
    serious, deaths = product.sums(gravity >= SERIOUS), product.sums(gravity == FATAL)
    among[reactions.deaths] = False
    targeted, designated = (among & terms & reactions.named(names) for names in (marks.targeted, marks.designated))
    if not product.rated:
        cluster = among & (serious >= tiers.high_cases) & ((deaths > 0) | background.grave)
        return {"targeted": targeted, "designated": designated, "cluster": cluster}
    # A case with dozens of drugs and terms is shared out among them.
    cases = product.sums(portfolio.weight[product.rows])
    designated &= (cases > 1 / 2) & (
        cases >= tiers.high_prr * len(product.rows) * background.cases / background.total_cases
    )
    standing = among & (cases >= tiers.high_cases) & (2 * serious >= product.counts)
    if standing.any():
        everywhere = background.cases[standing] - product.counts[standing] + cases[standing]
        found = measures(cases[standing], len(product.rows), everywhere, background.total_cases)
        standing[standing] = (tier_ranks(found["prr"], cases[standing], tiers) >= Tier.HIGH.rank) & (found["ic025"] > 0)
    return {"targeted": targeted, "designated": designated, "standing": standing}


def _leads(
    product: ProductCases, new: Mapping[int, OpenedAs], absorbing: Collection[int], rank: Ints
) -> dict[int, int]:
    """The signal that each new reaction is part of, if any. A milder one never takes in a graver one."""
    reactions, counts = product.portfolio.reactions, product.counts

    def precedence(n: int) -> tuple[object, ...]:
        is_group = n >= reactions.first_group
        alone = new.get(n) in ("designated", "targeted")
        return n in new, is_group, len(reactions.stored_terms[n]) * is_group, not alone, -rank[n], -counts[n], n

    order = sorted([*absorbing, *new], key=precedence)
    cases = product.by_reaction[order].astype(np.int32)
    shared = (cases[len(absorbing) :] @ cases.T).tocsr()
    leads: dict[int, int] = {}
    for place, n in enumerate(order[len(absorbing) :]):
        if new[n] in ("designated", "targeted"):
            continue
        within = slice(*shared.indptr[place : place + 2])
        others, both = shared.indices[within], shared.data[within]
        earlier = others < place + len(absorbing)
        members = set(reactions.holds[[n]].indices) if n >= reactions.first_group else ()
        for other_place, number in sorted(
            zip(others[earlier].tolist(), both[earlier].tolist(), strict=True), key=lambda e: (-e[1], e[0])
        ):
            other = order[other_place]
            # A group says nothing new where one of its terms is a signal.
            covered = other in members and number >= 3
            alike = (
                number > _MOST * (counts[n] if members else max(counts[n], counts[other])) and rank[other] >= rank[n]
            )
            if covered or (alike and other not in leads) or (other in members and number == counts[n]):
                leads[n] = leads.get(other, other)
                break
    return leads
