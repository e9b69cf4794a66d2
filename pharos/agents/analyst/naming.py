"""What an excess of cases is called."""

from collections import Counter
from collections.abc import Sequence

from pharos.agents.analyst.context import Context
from pharos.agents.sentinel.constants import MOST
from pharos.agents.sentinel.scan import Candidate
from pharos.agents.sentinel.subjects import ANY_REACTION, FIRST_LOT, LOT_PREFIX, Reaction, lot_number
from pharos.common.wording import commonest
from pharos.records.cases.profile import lots_of

LEVELS = ("term", "group", "lot", "deaths")


def can_head_a_page(context: Context, candidate: Candidate) -> bool:
    """A test can if it says which way its result went. Other tests and procedures can only if they are grave."""
    subjects = context.subjects
    if not subjects.first_term <= candidate.subject < FIRST_LOT:
        return True
    term, vocabulary = subjects.all[candidate.subject].name, subjects.vocabulary
    if context.is_marked(candidate) or term in vocabulary.grave or vocabulary.is_finding(term):
        return True
    # A test that no pattern knows is given away by the terms for its results.
    normal, up, down = (
        subjects.number(Reaction("term", f"{term} {way}")) for way in ("NORMAL", "INCREASED", "DECREASED")
    )
    return not (vocabulary.is_investigation(term) or normal or (up and down))


def reaction_of(context: Context, candidate: Candidate) -> Reaction:
    if candidate.subject < FIRST_LOT:
        return context.subjects.all[candidate.subject]
    *_, lots = lots_of(context.lookups.read(sorted(candidate.cases), ["drugs.lot"])["drugs"].combine_chunks())
    (lot, _), *_ = commonest(Counter(lot for lot in lots.to_pylist() if lot_number(lot) == candidate.subject))
    return Reaction("lot", LOT_PREFIX + lot)


def best_name(context: Context, first: Candidate, pending: Sequence[Candidate]) -> Candidate:
    """The gravest and then the narrowest that holds most of the story, and leaves nothing that would page by itself."""
    vocabulary = context.subjects.vocabulary

    def fits(other: Candidate) -> bool:
        holds_most = other.product == first.product and len(first.cases & other.cases) >= MOST * len(first.cases)
        return holds_most and not first.without(first.has(other.cases)).passes

    def merit(other: Candidate) -> tuple[object, ...]:
        level, name = ("lot", "") if other.subject >= FIRST_LOT else context.subjects.all[other.subject]
        marked = context.is_marked(other)
        return (
            level in ("lot", "deaths"),
            # A test's result gives way to a diagnosis.
            level == "term" and not (marked or vocabulary.is_condition(name)),
            not other.grave,
            LEVELS.index(level),
            level == "group" and name in vocabulary.builtin,
            -len(first.cases & other.cases),
            other.population,
            not marked,
            name not in vocabulary.grave,
            other.strength,
            name,
        )

    return min((other for other in pending if other is first or fits(other)), key=merit)


def named_terms(context: Context, candidate: Candidate) -> list[str]:
    """A group's terms that the cases have. A series without a reaction names the conditions that most of them share."""
    subjects, vocabulary, ids = context.subjects, context.subjects.vocabulary, sorted(candidate.cases)
    if subjects.first_term <= candidate.subject < FIRST_LOT:
        return [subjects.all[candidate.subject].name]
    coded = context.lookups.read(ids, ["terms"])["terms"].to_pylist()
    each_case = (
        {*map(vocabulary.preferred, terms), *context.narrated(id)} for id, terms in zip(ids, coded, strict=True)
    )
    counts = commonest(Counter(term for terms in each_case for term in terms))
    if candidate.subject == ANY_REACTION or candidate.subject >= FIRST_LOT:
        return [term for term, cases in counts if cases >= MOST * len(ids) and vocabulary.is_condition(term)]
    return [term for term, _ in counts if term in terms_held(context, candidate)]


def terms_held(context: Context, candidate: Candidate) -> frozenset[str]:
    """The preferred terms that put a case in the series. Deaths and lots have none."""
    subjects = context.subjects
    held = [subjects.all[each] for each in candidate.holds.tolist() if ANY_REACTION < each < FIRST_LOT]
    return frozenset().union(
        *(subjects.vocabulary.groups[name] if level == "group" else [name] for level, name in held)
    )
