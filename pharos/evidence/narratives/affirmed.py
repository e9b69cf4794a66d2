"""The reactions that a case's text adds to its codes. The code often lags the narrative by months."""

from collections.abc import Collection

import pyarrow as pa
from cachetools import LRUCache, cached

from pharos.evidence.text.context import assertion
from pharos.evidence.text.phrases import Phrases, bag, wordings
from pharos.evidence.text.words import sentences
from pharos.vocabulary.reactions import Vocabulary

VERSION = "1"
"""Changes whenever the rules do, so that stored answers can be dropped."""
COLUMNS = ("narrative", "tests", "history", "terms", "indications")
"""The columns of a case that `affirmed_terms` reads."""


def affirmed_terms(cases: pa.Table, terms: Collection[str], vocabulary: Vocabulary) -> list[set[str]]:
    """For each case, those of the terms that its text says the patient had after the product, and its codes lack."""
    phrases, _ = _phrases(frozenset(terms), vocabulary)
    answers = []
    for narrative, tests, coded in zip(*(cases[c].to_pylist() for c in ("narrative", "tests", "terms")), strict=True):
        said = {
            name
            for text in (narrative, tests)
            for _, sentence in sentences(text or "")
            for found in phrases.every(sentence)
            if assertion(sentence, found.start, found.end) == "affirmed"
            for name in found.names
        }
        own = [set(bag(vocabulary.preferred(term))) for term in coded or ()] if said else []
        answers.append({t for t in said if not any(set(bag(w)) <= words for w in wordings(t) for words in own)})
    return answers


@cached(LRUCache(16), key=lambda terms, vocabulary: (terms, id(vocabulary)))
def _phrases(terms: frozenset[str], vocabulary: Vocabulary) -> tuple[Phrases, Vocabulary]:
    """The vocabulary is kept with the answer, so that its id cannot be reused."""
    return Phrases((w, term) for term in terms if vocabulary.is_condition(term) for w in wordings(term)), vocabulary
