"""The reactions that a case's text adds to its codes, which often lag the narrative by months.

Pages, a signal's narrative count and the case page's suggestions all come from `added_reactions`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from threading import Lock
from typing import Any

import pyarrow as pa
from cachetools import LRUCache, cached

from pharos.evidence.narratives.context import NarrativeContext
from pharos.evidence.text.phrases import Occurrence, Phrases, bag, wordings
from pharos.records.narrative import Span, TextField
from pharos.vocabulary.reactions import Vocabulary

StoredCase = Mapping[str, Any]

VERSION = "4"
"""Changes whenever the rules do, so that stored answers can be dropped."""
COLUMNS = ("narrative", "tests", "history", "terms", "indications")
"""The columns of a case that `affirmed_terms` reads."""
FIELDS: tuple[TextField, ...] = ("narrative", "tests")
# Ten times what E2B(R3) allows.
MAX_CHARACTERS = 1_000_000

# Reporters' abbreviations. They are not among the common wordings, since labels and PubMed use them for other things.
_SHORTHAND = {
    bag(term): short
    for term, short in {
        "acute disseminated encephalomyelitis": ["ADEM"],
        "acute kidney injury": ["AKI"],
        "acute myocardial infarction": ["STEMI", "NSTEMI"],
        "acute respiratory distress syndrome": ["ARDS"],
        "atrial fibrillation": ["afib"],
        "cerebrovascular accident": ["CVA"],
        "chronic obstructive pulmonary disease": ["COPD"],
        "disseminated intravascular coagulation": ["DIC"],
        "Guillain-Barre syndrome": ["Guillain-Barre", "GBS"],
        "respiratory arrest": ["resp arrest"],
        "respiratory distress": ["resp distress"],
        "respiratory failure": ["resp failure"],
        "seizure": ["sz", "szs"],
        "sudden infant death syndrome": ["SIDS"],
        "urinary tract infection": ["UTI"],
        "ventricular fibrillation": ["vfib", "v fib"],
    }.items()
}


def affirmed_terms(cases: pa.Table, terms: Collection[str], vocabulary: Vocabulary) -> list[set[str]]:
    """For each case, those of the terms that its text says the patient had after the product, and its codes lack.

    The answer for a case and a term does not depend on the other cases or terms.
    """
    phrases, _ = _conditions(frozenset(terms), vocabulary)
    return [set(added_reactions(case, phrases, vocabulary)) for case in cases.select(COLUMNS).to_pylist()]


@cached(LRUCache(16), key=lambda terms, vocabulary: (terms, id(vocabulary)), lock=Lock())
def _conditions(terms: frozenset[str], vocabulary: Vocabulary) -> tuple[Phrases, Vocabulary]:
    """The phrases for the terms that are conditions. Caching the vocabulary too keeps its id from being reused."""
    return term_phrases(filter(vocabulary.is_condition, terms), vocabulary.synonyms), vocabulary


def term_phrases(terms: Iterable[str], synonyms: Mapping[str, str]) -> Phrases:
    """The terms in all their wordings. Where a wording means several, the term that is spelled so comes first."""
    wanted = dict.fromkeys(filter(is_distinct, terms))
    return Phrases(
        [(term, term) for term in wanted]
        + [(wording, term) for wording, term in synonyms.items() if term in wanted and is_distinct(wording)]
        + [(wording, term) for term in wanted for wording in _wordings(term)]
    )


def is_distinct(name: str) -> bool:
    """Whether a name is safe to search for. Codes and very short names match by accident."""
    return len(name) > 3 and not name.isdigit()


def is_too_long(case: StoredCase) -> bool:
    return any(len(case[field] or "") > MAX_CHARACTERS for field in FIELDS)


def added_reactions(case: StoredCase, phrases: Phrases, vocabulary: Vocabulary) -> dict[str, Span]:
    """Each term that the text affirms and the codes lack, with the first words that affirm it."""
    if is_too_long(case):
        return {}
    places = defaultdict[str, list[tuple[TextField, Occurrence]]](list)
    for field in FIELDS:
        for found in phrases.every(case[field] or ""):
            for term in found.names:
                places[term].append((field, found))
    if not places:
        return {}
    coded = coded_terms(case, vocabulary)
    places_left = {term: where for term, where in places.items() if not is_coded(term, coded)}
    contexts = {
        field: NarrativeContext(case[field]) for field in {f for where in places_left.values() for f, _ in where}
    }
    in_history = {term for found in phrases.every(case["history"] or "") for term in found.names} if contexts else ()
    added = {}
    for term, where in places_left.items():
        if span := next(_affirming(term, where, contexts, term in in_history), None):
            added[term] = span
    return added


def _affirming(
    term: str,
    places: list[tuple[TextField, Occurrence]],
    contexts: Mapping[TextField, NarrativeContext],
    in_history: bool,
) -> Iterator[Span]:
    said = [contexts[field].assertion(found.start, found.end) for field, found in places]
    # A condition that is in the history, or was ruled out, is often named again in passing.
    doubted = in_history or not {"history", "negated", "suspected"}.isdisjoint(said)
    for (field, found), assertion in zip(places, said, strict=True):
        if assertion == "affirmed" and (not doubted or contexts[field].is_event(found.start)):
            yield Span(kind="reaction", start=found.start, end=found.end, value=term, field=field)


def coded_terms(case: StoredCase, vocabulary: Vocabulary) -> list[str]:
    """The case's reactions, and what its drugs were given for."""
    indications = (each["term"] for each in case["indications"] or () if each["term"])
    return [vocabulary.preferred(term) for term in (*(case["terms"] or ()), *indications)]


def is_coded(term: str, coded: Iterable[str]) -> bool:
    """Whether a coded term has all the words of this one, as cerebral haemorrhage has those of haemorrhage."""
    return any(words <= own for each in coded for own in _word_sets(each) for words in _word_sets(term))


@lru_cache(maxsize=1 << 15)
def _word_sets(term: str) -> tuple[frozenset[str], ...]:
    """The stems of each of a term's wordings."""
    return tuple(frozenset(words) for wording in _wordings(term) if (words := bag(wording)))


def _wordings(term: str) -> list[str]:
    common = wordings(term)
    return common + [short for wording in common for short in _SHORTHAND.get(bag(wording), ())]
