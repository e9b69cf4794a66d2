"""Explanations remove cases, not signals: take the explained ones out, and test the rest again."""

from collections.abc import Hashable, Mapping

import numpy as np

from pharos.agents.analyst.facts import Facts
from pharos.agents.analyst.pair import Pair
from pharos.agents.sentinel.background import Reaction
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.rise import Look, RiseTest, Series
from pharos.agents.sentinel.series import narrowed, rarer_parts, series_of
from pharos.statistics.disproportion import measures
from pharos.vocabulary.reactions import Vocabulary

# How many cases must give a term as the indication before it is presumed for those that give none.
_STATED_AT_LEAST = 3


def explain(pair: Pair, facts: Mapping[int, Facts], vocabulary: Vocabulary) -> dict[str, Ints]:
    """The rows that each explanation takes out. A case is under the first that fits it."""
    lawyers = pair.rows[pair.product.from_lawyer[pair.rows]].tolist()
    rest = pair.rows[~pair.product.from_lawyer[pair.rows]].tolist()
    treated = _treated_for_it(pair, facts, vocabulary)
    found = {
        "lawyers": lawyers,
        "indication": [row for row in rest if row in treated],
        "copies": _copies(pair, [row for row in rest if row not in treated], facts),
    }
    return {name: np.asarray(rows, np.int64) for name, rows in found.items() if len(rows)}


def retest(pair: Pair, test: RiseTest) -> None:
    if pair.reaction.level == "group" and not serious_rise_in(pair, pair.unexplained, test):
        part = rarer_parts(pair.product, np.array([pair.number]), ~pair.product.from_lawyer)
        pair.part = part if len(part.groups) else None
        if not (pair.part and test(_series(pair, pair.unexplained), serious=True)):
            pair.part = None
    series = _series(pair, pair.unexplained)
    pair.rise, pair.serious_rise = test(series).get(0), test(series, serious=True).get(0)
    if look := pair.look:
        cases, rest, elsewhere, others = (
            int(weekly[..., look.start : look.end].sum())
            for weekly in (series.cases, series.rest, series.elsewhere, series.all_elsewhere)
        )
        prr = measures([cases], [cases + rest], [cases + elsewhere], [cases + rest + others])["prr"][0]
        pair.rise_prr = float(prr) if np.isfinite(prr) else None


def serious_rise_in(pair: Pair, rows: Ints, test: RiseTest) -> Look | None:
    """The rise that these of the pair's cases would page by themselves."""
    look = test(_series(pair, rows), serious=True).get(0)
    return look if look and look.doubt <= 1 else None


def _series(pair: Pair, rows: Ints) -> Series:
    product = pair.product
    whole = pair.part.series if pair.part else series_of(product, np.array([pair.number]), ~product.from_lawyer)
    return narrowed(whole, product, pair.tested(rows))


def _treated_for_it(pair: Pair, facts: Mapping[int, Facts], vocabulary: Vocabulary) -> set[int]:
    """Cases whose only terms in the reaction are what the product was given for.

    The term itself must match: suicide is not explained by depression, whatever group holds them both.
    """
    product, preferred = pair.product, vocabulary.preferred
    stated = {preferred(term) for row in pair.rows.tolist() for term in facts[row].indications}
    terms = {preferred(term) for term in pair.terms}
    accounted: dict[int, set[str]] = {}
    for term in stated & terms:
        rows = product.rows(product.background.number[Reaction("term", term)]).tolist()
        given = [row for row in rows if term in map(preferred, facts[row].indications)]
        silent = [row for row in rows if not facts[row].indications]
        usual = len(given) >= _STATED_AT_LEAST and 2 * len(given) > len(rows) - len(silent)
        for row in given + silent * usual:
            accounted.setdefault(row, set()).add(term)
    reported = product.table["terms"].take(np.array(list(accounted), np.int64)).to_pylist() if accounted else []
    return {
        row for row, own in zip(accounted, reported, strict=True) if terms & set(map(preferred, own)) <= accounted[row]
    }


def _copies(pair: Pair, rows: list[int], facts: Mapping[int, Facts]) -> list[int]:
    """All but one of each set of like cases. The gravest, and then the earliest, is the one that stays."""
    seen: set[Hashable] = set()
    copies = []
    comparable = [row for row in rows if facts[row].likeness]
    for row in sorted(comparable, key=lambda row: (not pair.product.died[row], not pair.product.serious[row], -row)):
        if facts[row].likeness in seen:
            copies.append(row)
        seen.add(facts[row].likeness)
    return sorted(copies)
