"""What an excess of cases is called."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pharos.agents.sentinel.reactions import Reaction
from pharos.agents.sentinel.scan import Candidate, View
from pharos.common.wording import commonest

# A name fits a story if it holds this much of the story's cases.
_MOST = 2 / 3
LEVELS = ("term", "group", "lot", "deaths")


def heading(view: View, candidate: Candidate) -> Reaction | None:
    """A test or a procedure heads no page. One that is a sign of a grave condition goes under that condition."""
    reactions, key = view.portfolio.reactions, candidate.key
    if key.lot:
        return Reaction("lot", f"LOT {key.lot}")
    reaction, vocabulary = reactions.all[key.reaction], reactions.vocabulary
    if reaction.level != "term" or vocabulary.is_non_medical(reaction.name) or vocabulary.is_condition(reaction.name):
        return reaction
    groups = [name for name, terms in vocabulary.groups.items() if name in vocabulary.grave and reaction.name in terms]
    narrowest = min(groups, key=lambda name: (name in vocabulary.builtin, len(vocabulary.groups[name])), default=None)
    return Reaction("group", narrowest) if narrowest else None


def best_name(view: View, first: Candidate, pending: Sequence[Candidate]) -> Candidate:
    """The gravest and then the narrowest that holds most of the story, and leaves nothing that would page by itself."""
    rows, vocabulary = first.rows, view.portfolio.reactions.vocabulary

    def fits(other: Candidate) -> bool:
        if other.product is not first.product or np.isin(rows, other.rows).mean() < _MOST:
            return False
        rest = first.again(first.series.without(other.rows))
        return not (rest and rest.passes)

    def merit(other: Candidate) -> tuple[object, ...]:
        reaction = heading(view, other)
        assert reaction
        mild = reaction.level in LEVELS[:2] and not view.is_final(reaction)
        return (
            reaction.level in LEVELS[2:],
            mild or vocabulary.is_non_medical(reaction.name),
            LEVELS.index(reaction.level),
            reaction.level == "group" and reaction.name in vocabulary.builtin,
            -int(np.isin(rows, other.rows).sum()),
            other.key.part == "fatal",
            reaction.name not in vocabulary.designated,
            reaction.name not in vocabulary.grave,
            other.window.p_ratio,
        )

    return min((other for other in pending if other is first or fits(other)), key=merit)


def named_terms(view: View, candidate: Candidate) -> tuple[str, ...]:
    """A group's terms that the cases have. A series without a reaction names the conditions that most of them share."""
    reactions, number, rows = view.portfolio.reactions, candidate.key.reaction, candidate.rows
    if number < reactions.first_group:
        return (reactions.all[number].name,)
    found = view.reported(rows).indices
    if number != reactions.deaths:
        held = candidate.series.picks if candidate.key.part == "rarer" else reactions.holds[[number]]
        found = found[np.isin(found, held.indices)]
    counts = commonest(Counter(reactions.all[n].name for n in found[found < reactions.first_group].tolist()))
    if number != reactions.deaths:
        return tuple(name for name, _ in counts)
    return tuple(
        name for name, cases in counts if cases >= _MOST * len(rows) and reactions.vocabulary.is_condition(name)
    )
