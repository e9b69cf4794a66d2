"""One clinical story is one signal, however many terms and groups it lights up."""

from collections.abc import Sequence

import numpy as np

from pharos.agents.analyst.explanations import serious_rise_in
from pharos.agents.analyst.pair import Pair
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.rise import RiseTest
from pharos.vocabulary.reactions import Vocabulary

# A narrower name leads the story if it holds this much of the story's excess cases.
_MOST = 2 / 3


def merge_rises(pairs: Sequence[Pair], test: RiseTest, vocabulary: Vocabulary) -> None:
    """Set `lead` and `related` among one product's pairs."""
    rising = sorted((pair for pair in pairs if pair.look), key=_precedence)
    while rising:
        first, *others = rising
        story = [first, *(pair for pair in others if _belongs(pair, first, test))]
        lead = first if _known(first) else _best_name(story, vocabulary)
        story += [pair for pair in others if lead is not first and pair not in story and _belongs(pair, lead, test)]
        rising = [pair for pair in others if pair not in story]
        # Pairs that stand out only through the story's cases belong to it too.
        cases = lead.recent(lead.rows)
        story += [
            pair
            for pair in pairs
            if not (pair.look or pair.lead or pair.stored) and _nested(pair, lead) and _share(pair.rows, cases) > 0.5
        ]
        for pair in story:
            if pair is not lead:
                pair.lead = lead
                lead.related.append(pair)


def merge_standing(pairs: Sequence[Pair], vocabulary: Vocabulary) -> None:
    """Set `lead` and `related` among one product's pairs that are neither rising nor signals already."""
    _merge_terms(
        [pair for pair in pairs if pair.reaction.level == "term" and len(pair.rows) and not pair.lead], vocabulary
    )
    _merge_groups(pairs)


def _merge_terms(terms: list[Pair], vocabulary: Vocabulary) -> None:
    """A few patients with dozens of reactions each are one story, not dozens. A designated event stays its own."""
    if not terms:
        return

    def fixed(pair: Pair) -> bool:
        return bool(pair.look or pair.stored) or pair.reaction.name in vocabulary.designated

    terms.sort(key=lambda pair: (not fixed(pair), pair.reaction.name not in vocabulary.grave, -len(pair.rows)))
    cases = terms[0].product.by_reaction[[pair.number for pair in terms]].astype(np.int64)
    shared, sizes = (cases @ cases.T).tocoo(), np.array([len(pair.rows) for pair in terms])
    alike = (shared.row < shared.col) & (shared.data > _MOST * np.maximum(sizes[shared.row], sizes[shared.col]))
    for first, second in sorted(zip(shared.row[alike].tolist(), shared.col[alike].tolist(), strict=True)):
        lead, pair = terms[first], terms[second]
        if not (lead.lead or pair.lead or fixed(pair)):
            pair.lead = lead
            lead.related.append(pair)


def _merge_groups(pairs: Sequence[Pair]) -> None:
    """A group that is not rising opens only if no term in it, and no group with most of its cases, is a signal."""
    leads = [pair for pair in pairs if not pair.lead]
    new = [pair for pair in leads if pair.reaction.level == "group" and not (pair.look or pair.stored)]
    terms = {term: pair.lead or pair for pair in pairs if pair.reaction.level == "term" for term in pair.terms}
    groups = [pair for pair in leads if pair.reaction.level == "group" and pair not in new]
    for pair in sorted(new, key=lambda pair: len(pair.terms)):
        within = [terms[term] for term in pair.terms if term in terms and len(terms[term].rows) >= 3]
        within += [group for group in groups if _share(pair.rows, group.rows) > 0.5]
        if within:
            pair.lead = max(within, key=lambda other: _share(pair.rows, other.rows))
            pair.lead.related.append(pair)
        else:
            groups.append(pair)


def _known(pair: Pair) -> bool:
    """People have heard of the story under this name, so it keeps it."""
    return bool(pair.stored and pair.stored.last_heard and pair.risen)


def _precedence(pair: Pair) -> tuple[bool, bool, bool, float]:
    assert pair.look
    return not _known(pair), not pair.news, not pair.held_back, pair.look.doubt


def _belongs(pair: Pair, lead: Pair, test: RiseTest) -> bool:
    assert pair.look and lead.look
    if not pair.look.overlaps(lead.look):
        return False
    if _nested(pair, lead):
        return True
    if pair.news:
        # What would page is given up only if the story's cases are all that makes it rise.
        shared = np.intersect1d(pair.recent(pair.unexplained), lead.recent(lead.rows))
        return _excess_within(pair, lead) >= 1 / 3 and not serious_rise_in(
            pair, np.setdiff1d(pair.unexplained, shared), test
        )
    return _excess_within(pair, lead) >= 1 / 2


def _best_name(story: Sequence[Pair], vocabulary: Vocabulary) -> Pair:
    """A term if one will do; else one of the user's groups before a built-in one; else the strongest."""
    first = story[0]
    fitting = [
        pair
        for pair in story
        if (pair.news, bool(pair.held_back)) == (first.news, bool(first.held_back))
        and (pair is first or _excess_within(first, pair) >= _MOST)
    ]
    return min(fitting, key=lambda pair: (pair.reaction.level != "term", pair.reaction.name in vocabulary.builtin))


def _excess_within(pair: Pair, other: Pair) -> float:
    """How much of the pair's rise is made of cases that the other has, beyond its usual number of them."""
    assert pair.look and other.look
    rows = pair.recent(pair.unexplained if pair.rise or pair.serious_rise else pair.rows)
    shared = np.isin(rows, other.rows).sum() - min(pair.look.expected, other.look.expected)
    return float(shared / max(len(rows) - pair.look.expected, 1))


def _nested(pair: Pair, other: Pair) -> bool:
    smaller, larger = sorted((pair.terms, other.terms), key=len)
    return all(term in larger for term in smaller)


def _share(rows: Ints, others: Ints) -> float:
    return float(np.isin(rows, others).sum() / max(len(rows), 1))
