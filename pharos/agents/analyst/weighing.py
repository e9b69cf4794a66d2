"""What the data says about a pair, whatever people have done with its signal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pharos.agents.analyst.explained_rows import all_rows, explain
from pharos.agents.analyst.facts import FactsByRow
from pharos.agents.analyst.pairs import Pair
from pharos.agents.analyst.reasons.case_reasons import case_reasons
from pharos.agents.sentinel.calendar import Ints, day_date
from pharos.agents.sentinel.portfolio import FATAL, SERIOUS
from pharos.common.wording import commonest
from pharos.records.evidence import Listedness
from pharos.records.figures import UNKNOWN_COUNTRY, Measures, Reason, Rise, Stage, Subgroup, Tier, Week
from pharos.settings.tiers import TierSettings

# How long a rise stays on a signal after its last case.
_RISE_DAYS = 196


class Excess(NamedTuple):
    rise: Rise | None
    case_ids: list[str]
    held_back: str | None


@dataclass(frozen=True)
class Reading:
    """What takes a reading of the cases to find. It holds until they change."""

    case_ids: list[str]
    case_digest: str
    explained_cases: int
    countries: dict[str, int]
    onset_days: list[int]
    reasons: list[Reason]


@dataclass(frozen=True)
class Weighed:
    pair: Pair
    measures: Measures
    tier: Tier
    excess: Excess
    weekly: list[Week]
    course: list[Stage]
    subgroups: list[Subgroup]
    listing: Listedness | None
    # None if its cases are as they were.
    reading: Reading | None
    other_sources: list[Reason]
    co_drugs: list[str]


def four_counts(pairs: Sequence[Pair]) -> pa.Table:
    """As `screen` scores them. A lot is compared with no other product, so all of its cases are the product's."""
    rows = [
        (pair.product.name, len(pair.rows), len(pair.product.rows), pair.product.background.total_cases)
        for pair in pairs
    ]
    table = pa.table(list(zip(*rows, strict=True)), ["drug", "cases", "drug_cases", "total_cases"])
    everywhere = [len(p.rows) if p.number is None else int(p.product.background.cases[p.number]) for p in pairs]
    return table.append_column("reaction_cases", pa.array(everywhere))


def excess_of(pair: Pair, cutoff: int) -> Excess:
    """Tonight's, unless the signal has a recent one that is stronger."""
    stored, finding = pair.stored, pair.finding
    recent = stored.rise if stored and stored.rise and (day_date(cutoff) - stored.rise.end).days <= _RISE_DAYS else None
    if stored and recent and not (finding and (finding.pages or not recent.beyond_chance or stored.held_back)):
        return Excess(recent, stored.rise_case_ids, stored.held_back)
    if not finding:
        return Excess(None, [], None)
    window = finding.window
    rise = Rise(
        start=day_date(min(finding.first_day, cutoff)),
        end=day_date(min(window.end - 1, cutoff)),
        cases=len(finding.rows),
        expected=window.expected,
        p_value=window.p_value,
        basis=window.basis,
        beyond_chance=window.beyond_chance,
    )
    return Excess(rise, pair.product.portfolio.ids(finding.rows), finding.held_back)


def tier_without_ratio(pair: Pair, excess: Excess, tiers: TierSettings) -> Tier:
    """HIGH for an excess, and for a death in a few serious cases or a designated event. Else by any serious case."""
    gravity, vocabulary = pair.product.portfolio.gravity[pair.rows], pair.product.portfolio.reactions.vocabulary
    serious = (gravity >= SERIOUS).sum()
    enough = serious >= tiers.high_cases or pair.reaction.name in vocabulary.designated or pair.opens_as == "targeted"
    if (excess.rise and excess.rise.beyond_chance and not excess.held_back) or (enough and (gravity == FATAL).any()):
        return Tier.HIGH
    return Tier.MONITORING if serious or (enough and len(pair.rows)) else Tier.NONE


def reading_of(
    pair: Pair, facts: FactsByRow, recent: Ints, subgroups: Sequence[Subgroup], more: Sequence[Reason]
) -> Reading:
    """`recent` are the cases of its excess."""
    portfolio, rows = pair.product.portfolio, pair.rows
    explained = explain(portfolio, rows, pair.terms if pair.reaction.level in ("term", "group") else (), facts)
    onsets = sorted(days for row in rows.tolist() if (days := facts[row].onset_days) is not None)
    return Reading(
        case_ids=portfolio.ids(rows),
        case_digest=pair.digest,
        explained_cases=len(all_rows(explained)),
        countries=dict(commonest(Counter(each or UNKNOWN_COUNTRY for each in portfolio.values("country", rows)))),
        onset_days=onsets,
        reasons=[*case_reasons(pair, facts, explained, np.intersect1d(recent, rows), onsets, subgroups), *more],
    )
