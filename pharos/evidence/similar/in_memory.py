"""On the embedded engine, the few facts that a search needs of every signal are read and scored here."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from typing import ClassVar

import numpy as np

from pharos.evidence.similar.matches import (
    JUDGEMENTS,
    MIN_COSINE,
    Matches,
    ReactionGroups,
    SimilarQuery,
    groups_of,
    specific_words,
)
from pharos.evidence.text.bm25 import Bm25
from pharos.evidence.text.words import stem
from pharos.records.base import Record, Value
from pharos.records.embedding import Embedding
from pharos.records.review import State
from pharos.records.signal import Signal, all_but
from pharos.store.engines.repository import Repository

# What the same product adds to a score: about half of what one shared word does.
_SAME_PRODUCT = 1.0


class _Step(Value):
    state: State


class _Past(Record):
    kind: ClassVar[str] = Signal.kind
    drug: str
    reaction: str
    history: list[_Step] = []


class InMemory:
    def __init__(self, records: Repository, groups: ReactionGroups, reviewed: bool) -> None:
        past = records.remembered(_Past, all_but(_Past.model_fields))
        self._past = [each for each in past if each.history or not reviewed]
        self._reactions = sorted({each.reaction for each in self._past})
        self._groups = {name: frozenset(terms) for name, terms in groups.items()}

    def reactions(self, like: Embedding | None) -> Collection[str]:
        return self._reactions

    def matches(self, searches: Sequence[SimilarQuery], vectors: Mapping[str, Embedding], most: int) -> list[Matches]:
        if not self._past:
            return [Matches() for _ in searches]
        bm25, verbatim = _indexed(tuple(self._reactions), tuple(self._groups.items()))
        dense = np.stack([vectors[reaction].floats for reaction in self._reactions]) if vectors else None
        judged = {each.id for each in self._past if any(step.state in JUDGEMENTS for step in each.history)}
        found = []
        for search in searches:
            alike = bm25.scores(_tokens(search.reaction, self._groups))
            # Generic words such as ACUTE add to the score only if the reactions already match.
            alike += verbatim.scores(search.reaction.split()) * (alike > 0)
            scores = dict(zip(self._reactions, alike.tolist(), strict=True))
            cosines = {}
            if dense is not None and search.embedding:
                cosines = dict(
                    zip(self._reactions, (dense @ np.asarray(search.embedding.floats)).tolist(), strict=True)
                )
            admits, matches = cache(search.admits), Matches(judged=judged)
            for each in (each for each in self._past if each.id != search.id and admits(each.drug)):
                if score := scores[each.reaction]:
                    matches.by_words[each.id] = score + _SAME_PRODUCT * (each.drug == search.drug)
                if (cosine := cosines.get(each.reaction, 0)) >= MIN_COSINE:
                    matches.by_vector[each.id] = cosine
            found.append(matches)
        return found


@lru_cache(maxsize=1)
def _indexed(reactions: tuple[str, ...], groups: tuple[tuple[str, frozenset[str]], ...]) -> tuple[Bm25, Bm25]:
    """Two BM25 indices of the reactions: one by stems and groups, and one by exact words."""
    named = dict(groups)
    return Bm25([_tokens(each, named) for each in reactions]), Bm25([each.split() for each in reactions])


def _tokens(reaction: str, groups: ReactionGroups) -> list[str]:
    """A reaction's stems, twice for weight, and its groups. "-itis" is dropped, so that an organ's disorders match."""
    stems = [stem(word.removesuffix("itis")) for word in specific_words(reaction)]
    return [*stems * 2, *(f"group {name}" for name in groups_of(reaction, groups))]
