"""What the searches on the two engines have in common."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from pharos.evidence.text.words import WORD
from pharos.records.embedding import Embedding
from pharos.records.review import State

JUDGEMENTS = (State.VALIDATED, State.NON_VALIDATED, State.REFUTED, State.CLOSED)
# With no word in common, a signal must be this close to be offered at all. A guess, which suits small English models.
MIN_COSINE = 0.5
# These qualify a reaction of any organ.
_GENERIC = re.compile(
    r"abnormal|acute|and|blood|chronic|decreased|disease|disorder|drug|due|failure|for|in|increased|injury|loss|of|or"
    r"|other|reaction|reduced|severe|sudden|syndrome|test|the|to|with"
)

ReactionGroups = Mapping[str, Collection[str]]
"""The terms of each reaction group. A group ties reactions that share no word."""


class SimilarQuery(NamedTuple):
    """A query for signals like the one with this id, among the products that `admits` allows."""

    id: str
    drug: str
    reaction: str
    admits: Callable[[str], bool]
    embedding: Embedding | None


@dataclass
class Matches:
    """Scores by signal id, of which only the order matters, and the ids of the judged signals among them."""

    by_words: dict[str, float] = field(default_factory=dict)
    by_vector: dict[str, float] = field(default_factory=dict)
    judged: set[str] = field(default_factory=set)


class Finder(Protocol):
    def reactions(self, like: Embedding | None) -> Collection[str]:
        """The stored signals' reactions whose vectors it needs, of the same model as `like`."""

    def matches(self, searches: Sequence[SimilarQuery], vectors: Mapping[str, Embedding], most: int) -> list[Matches]:
        """For each search, at least the `most` best signals by either score, and as many judged ones."""


def specific_words(reaction: str) -> list[str]:
    found = WORD.findall(reaction.lower())
    return [word for word in found if not _GENERIC.fullmatch(word)] or found


def groups_of(reaction: str, groups: ReactionGroups) -> list[str]:
    return [name for name, terms in groups.items() if name == reaction or reaction in terms]
