"""The conditions that narratives affirm. The code often lags the narrative by months."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pharos.agents.sentinel.background import Background
from pharos.agents.sentinel.calendar import Ints, Mask
from pharos.agents.sentinel.portfolio import Portfolio
from pharos.evidence.text.context import assertion
from pharos.evidence.text.phrases import Phrases, bag, wordings
from pharos.evidence.text.words import sentences, stem

_NONE = np.empty(0, np.int64)
# A guess. A word that narratives use this many times as often as coders do means something else there.
_LAG = 10


class _Index(NamedTuple):
    # By stem.
    numbers: dict[str, int]
    spellings: dict[str, list[str]]
    # Stems by narratives.
    found: csr_array


class Mentions:
    """An index of the words finds the few narratives that need reading for a term."""

    def __init__(self, portfolio: Portfolio, rows: Ints, narratives: pa.ChunkedArray) -> None:
        self._portfolio, self._rows, self._narratives = portfolio, rows, narratives.combine_chunks()
        self._affirming: dict[int, Ints] = {}

    def uncoded(self, background: Background, among: Mask | None = None) -> csr_array:
        """Cases by reactions: where a narrative affirms a grave term, and the codes do not have the reaction."""
        portfolio, reactions = self._portfolio, self._portfolio.reactions
        terms = np.flatnonzero(background.grave[: reactions.first_group]).tolist() if len(self._rows) else []
        found = [self._cases(term) for term in terms]
        cases, columns = np.concatenate([_NONE, *found]), np.repeat(terms, list(map(len, found))).astype(np.int64)
        if among is not None:
            cases, columns = cases[among[cases]], columns[among[cases]]
        credible = reactions.listed_grave | (np.bincount(columns, minlength=len(reactions)) <= _LAG * background.cases)
        cases, columns = cases[credible[columns]], columns[credible[columns]]
        by_term = csr_array((np.ones(len(cases), np.bool_), (cases, columns)), (len(portfolio), reactions.first_group))
        rows = np.unique(cases)
        said = ((by_term[rows] @ reactions.holds.T) > portfolio.coded[rows]).tocoo()
        return csr_array((said.data, (rows[said.row], said.col)), portfolio.coded.shape)

    def _cases(self, term: int) -> Ints:
        if term not in self._affirming:
            self._affirming[term] = self._read(term)
        return self._affirming[term]

    def _read(self, term: int) -> Ints:
        reactions = self._portfolio.reactions
        name = reactions.all[term].name
        if not reactions.vocabulary.is_condition(name):
            return _NONE
        said = wordings(name)
        places = np.unique(np.concatenate([self._holding(bag(wording)) for wording in said]))
        coded = self._coded
        places = np.setdiff1d(places, coded.indices[coded.indptr[term] : coded.indptr[term + 1]], assume_unique=True)
        if not len(places):
            return _NONE
        phrases, words = Phrases((wording, name) for wording in said), [_words(wording) for wording in said]
        # Only a sentence with the first word of some wording needs reading.
        cues = {word for wording in said for root in bag(wording)[:1] for word in self._index.spellings.get(root, ())}
        texts, terms = self._narratives.take(places), self._portfolio.table["terms"].take(self._rows[places])
        # A case of cerebral haemorrhage says "haemorrhage" of that, and not of something more.
        affirmed = [
            not any(each <= _words(coded) for coded in own for each in words) and _affirms(text, phrases, cues)
            for text, own in zip(texts.to_pylist(), terms.to_pylist(), strict=True)
        ]
        return np.asarray(self._rows[places[affirmed]])

    def _holding(self, roots: tuple[str, ...]) -> Ints:
        """The narratives that have all of these words."""
        numbers, _, index = self._index
        if not roots or any(root not in numbers for root in roots):
            return _NONE
        found = [index.indices[index.indptr[n] : index.indptr[n + 1]] for n in {numbers[root] for root in roots}]
        places, counts = np.unique(np.concatenate(found), return_counts=True)
        return np.asarray(places[counts == len(found)], np.int64)

    @cached_property
    def _coded(self) -> csr_array:
        return csr_array(self._portfolio.coded[self._rows].T)

    @cached_property
    def _index(self) -> _Index:
        words = pc.split_pattern_regex(self._narratives, r"[^\pL\pN]+")
        coded, spellings = words.flatten().dictionary_encode(), dict[str, list[str]]()
        for word in (distinct := coded.dictionary.to_pylist()):
            spellings.setdefault(stem(word), []).append(word)
        numbers = {root: n for n, root in enumerate(spellings)}
        roots = np.array([numbers[stem(word)] for word in distinct], np.int32)
        places = roots[np.asarray(coded.indices)], np.asarray(pc.list_parent_indices(words))
        return _Index(
            numbers, spellings, csr_array((np.ones(len(coded), np.bool_), places), (len(numbers), len(words)))
        )


@lru_cache(maxsize=1 << 15)
def _words(term: str) -> frozenset[str]:
    return frozenset(bag(term))


def _affirms(text: str, phrases: Phrases, cues: set[str]) -> bool:
    return any(
        assertion(sentence, found.start, found.end) == "affirmed"
        for _, sentence in sentences(text)
        if any(cue in sentence for cue in cues)
        for found in phrases.every(sentence)
    )
