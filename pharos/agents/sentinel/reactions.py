"""A source's reactions, numbered: first its preferred terms, then its groups, and last death from any cause."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from pharos.agents.sentinel.calendar import Ints, Mask
from pharos.records.signal import SignalLevel
from pharos.vocabulary.reactions import Vocabulary


class Reaction(NamedTuple):
    level: SignalLevel
    name: str


DEATHS = Reaction("deaths", "DEATHS")


class Reactions:
    def __init__(
        self, terms: Mapping[str, Sequence[str]], groups: Mapping[str, Sequence[str]], vocabulary: Vocabulary
    ) -> None:
        """Each preferred term and each group comes with the stored terms that count towards it."""
        self.vocabulary = vocabulary
        self.all = [*(Reaction("term", n) for n in terms), *(Reaction("group", n) for n in sorted(groups)), DEATHS]
        self.number = {reaction: n for n, reaction in enumerate(self.all)}
        self.stored_terms = [*terms.values(), *(groups[name] for name in sorted(groups)), ()]
        self.first_group, self.deaths = len(terms), len(self.all) - 1
        self._names = pa.array([reaction.name for reaction in self.all], pa.string())
        self._stored = pa.array([term for stored in terms.values() for term in stored], pa.string())
        places = self._places(pa.array([term for stored in self.stored_terms for term in stored], pa.string()))
        starts = np.cumsum([0, *map(len, self.stored_terms)])
        self._by_stored = csr_array((np.ones(len(places), np.bool_), places, starts), (len(self), len(self._stored)))
        self._named: dict[frozenset[str], Mask] = {}
        self.listed_grave = self.named(vocabulary.grave | vocabulary.designated)
        # Reactions by preferred terms.
        self.holds = self._by_stored @ self._by_stored[: self.first_group].T

    def __len__(self) -> int:
        return len(self.all)

    def named(self, names: frozenset[str]) -> Mask:
        if names not in self._named:
            self._named[names] = np.asarray(pc.is_in(self._names, pa.array(names, pa.string())))
        return self._named[names].copy()

    def numbers(self, level: SignalLevel, names: pa.ChunkedArray) -> Ints:
        first, end = (0, self.first_group) if level == "term" else (self.first_group, self.deaths)
        return first + np.asarray(pc.index_in(names, self._names[first:end]), np.int64)

    def of_cases(self, terms: pa.ChunkedArray, died: Mask) -> csr_array:
        """Cases by reactions. Being boolean, it counts a case once in a group."""
        places, cases = self._places(pc.list_flatten(terms)), np.asarray(pc.list_parent_indices(terms))
        by_term = csr_array((np.ones(len(places), np.bool_), (places, cases)), (len(self._stored), len(terms)))
        return csr_array(vstack([self._by_stored[:-1] @ by_term, csr_array(died[None])]).T)

    def _places(self, terms: pa.Array) -> Ints:
        return np.asarray(pc.index_in(terms, self._stored), np.int64)
