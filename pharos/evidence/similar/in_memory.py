"""On the embedded engine, the few facts that a search needs of every signal are read and scored here."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import ClassVar

import numpy as np

from pharos.evidence.similar.matches import JUDGEMENTS, MIN_COSINE, Groups, Matches, Wanted, groups_of
from pharos.evidence.similar.words import Bm25, words
from pharos.evidence.text.words import stem
from pharos.records.base import Record, Value
from pharos.records.embedding import Embedding
from pharos.records.review import State
from pharos.records.signal import Signal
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
    def __init__(self, records: Repository, groups: Groups, reviewed: bool) -> None:
        unused = [name for name in Signal.model_fields if name not in _Past.model_fields]
        self._past = [each for each in records.scan(_Past, unused) if each.history or not reviewed]
        self._reactions = sorted({each.reaction for each in self._past})
        self._groups = {name: set(terms) for name, terms in groups.items()}

    def reactions(self, like: Embedding | None) -> Collection[str]:
        return self._reactions

    def matches(self, wanted: Sequence[Wanted], vectors: Mapping[str, Embedding], most: int) -> list[Matches]:
        if not self._past:
            return [Matches() for _ in wanted]
        bm25 = Bm25([self._tokens(reaction) for reaction in self._reactions])
        # Words such as ACUTE make no two reactions alike, but bring nearer those that are.
        verbatim = Bm25([reaction.split() for reaction in self._reactions])
        dense = np.stack([vectors[reaction].floats for reaction in self._reactions]) if vectors else None
        judged = {each.id for each in self._past if any(step.state in JUDGEMENTS for step in each.history)}
        found = []
        for one in wanted:
            alike = bm25.scores(self._tokens(one.reaction))
            alike += verbatim.scores(one.reaction.split()) * (alike > 0)
            scores = dict(zip(self._reactions, alike.tolist(), strict=True))
            cosines = {}
            if dense is not None and one.embedding:
                cosines = dict(zip(self._reactions, (dense @ np.asarray(one.embedding.floats)).tolist(), strict=True))
            admits, matches = cache(one.admits), Matches(judged=judged)
            for each in (each for each in self._past if each.id != one.id and admits(each.drug)):
                if score := scores[each.reaction]:
                    matches.by_words[each.id] = score + _SAME_PRODUCT * (each.drug == one.drug)
                if (cosine := cosines.get(each.reaction, 0)) >= MIN_COSINE:
                    matches.by_vector[each.id] = cosine
            found.append(matches)
        return found

    def _tokens(self, reaction: str) -> list[str]:
        """A word counts twice as much as a group. An organ's inflammation is like its other disorders."""
        stems = [stem(word.removesuffix("itis")) for word in words(reaction)]
        return [*stems * 2, *(f"group {name}" for name in groups_of(reaction, self._groups))]
