"""Explanations remove cases, not signals: take the explained ones out, and test the rest again."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

import numpy as np

from pharos.agents.analyst.facts import FactsByRow
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.portfolio import Portfolio

Explained = Mapping[str, Ints]
"""The rows that each explanation takes out."""


class Words(NamedTuple):
    # Completes "The excess disappears without …", and "3 of 9 cases …".
    cases: str
    reason: str


EXPLANATIONS = {
    "lawyers": Words("lawyers' reports", "came from lawyers"),
    "late": Words("reports that came over a year after the event", "came in over a year after the event"),
    "indication": Words(
        "cases in which it is what the product was given for", "had as the reaction what the product was given for"
    ),
    "copies": Words(
        "copies of one case", "may be copied from another (the same event date, age, sex, country and drugs)"
    ),
}

# A guess: how many cases must give a term as the indication before it is presumed for those that give none.
_STATED_AT_LEAST = 3


def explain(portfolio: Portfolio, rows: Ints, terms: Collection[str], facts: FactsByRow) -> Explained:
    """For the cases of a reaction with these stored terms. A case is under the first explanation that fits it."""
    lawyers, prompted = portfolio.from_lawyer[rows], portfolio.prompted(rows)
    treated, rest = _treated_for_it(portfolio, rows, terms, facts), rows[~prompted].tolist()
    found = {
        "lawyers": rows[lawyers].tolist(),
        "late": rows[prompted & ~lawyers].tolist(),
        "indication": [row for row in rest if row in treated],
        "copies": _copies(portfolio, [row for row in rest if row not in treated], facts),
    }
    return {name: np.asarray(own, np.int64) for name, own in found.items() if own}


def all_rows(explained: Explained) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *explained.values()])


def _treated_for_it(portfolio: Portfolio, rows: Ints, terms: Collection[str], facts: FactsByRow) -> set[int]:
    """Cases whose only terms in the reaction are what the product was given for.

    The term itself must match: suicide is not explained by depression, whatever group holds them both.
    """
    preferred = portfolio.reactions.vocabulary.preferred
    stated = {preferred(term) for row in rows.tolist() for term in facts[row].indications}
    wanted = set(map(preferred, terms))
    if not stated & wanted:
        return set()
    reported = {
        row: wanted.intersection(map(preferred, own))
        for row, own in zip(rows.tolist(), portfolio.table["terms"].take(rows).to_pylist(), strict=True)
    }
    accounted: dict[int, set[str]] = defaultdict(set)
    for term in stated & wanted:
        having = [row for row, own in reported.items() if term in own]
        given = [row for row in having if term in map(preferred, facts[row].indications)]
        silent = [row for row in having if not facts[row].indications]
        usual = len(given) >= _STATED_AT_LEAST and 2 * len(given) > len(having) - len(silent)
        for row in given + silent * usual:
            accounted[row].add(term)
    return {row for row, own in accounted.items() if reported[row] <= own}


def _copies(portfolio: Portfolio, rows: list[int], facts: FactsByRow) -> list[int]:
    """All but one of each set of like cases. The gravest, and then the earliest, is the one that stays."""
    seen: set[Hashable] = set()
    copies = []
    for row in sorted((row for row in rows if facts[row].likeness), key=lambda row: (-portfolio.gravity[row], -row)):
        if facts[row].likeness in seen:
            copies.append(row)
        seen.add(facts[row].likeness)
    return sorted(copies)
