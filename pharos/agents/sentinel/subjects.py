"""What a series can be about, as numbers: any reaction at all, a group, a preferred term or a lot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from pharos.agents.sentinel.constants import PAIRS_A_CASE
from pharos.agents.sentinel.totals import SUBJECT_BITS
from pharos.common.arrays import Ints, Mask, list_items, unique
from pharos.records.signal import SignalLevel
from pharos.statistics.arrays import Floats
from pharos.vocabulary.reactions import Vocabulary


class Reaction(NamedTuple):
    level: SignalLevel
    name: str


ANY_REACTION = 0
DEATHS = Reaction("deaths", "DEATHS")
"""The fatal cases of `ANY_REACTION`."""
FIRST_LOT = 1 << 20
LOT_PREFIX = "LOT "


def lot_number(lot: str) -> int:
    """A hash, since a source can hold millions. ANALYST reads the cases, and so tells apart lots that share one."""
    return FIRST_LOT + xxh3_64_intdigest(lot.encode()) % ((1 << SUBJECT_BITS) - FIRST_LOT)


def weights(cases: pa.Table) -> Floats:
    """How much of a case each of its pairs stands for. `cases` has `suspect_drugs` and `terms`."""
    suspects, terms = (np.asarray(pc.list_value_length(cases[name])) for name in ("suspect_drugs", "terms"))
    return np.asarray(PAIRS_A_CASE / np.maximum(suspects * terms, PAIRS_A_CASE))


class Subjects:
    """A term gets its number when it is first met, and keeps it."""

    def __init__(self, vocabulary: Vocabulary, terms: Sequence[str] = ()) -> None:
        self.vocabulary = vocabulary
        self.all = [DEATHS, *(Reaction("group", name) for name in sorted(vocabulary.groups))]
        self.first_term = len(self.all)
        self._groups = {reaction.name: number for number, reaction in enumerate(self.all) if number}
        self._terms: dict[str, int] = {}
        self._tests: dict[int, bool] = {}
        self._groups_of: dict[str, list[int]] = {}
        for name, number in self._groups.items():
            for term in vocabulary.groups[name]:
                self._groups_of.setdefault(term, []).append(number)
        self._listed = [False, *map(self._is_listed, self._groups)]
        for term in terms or sorted(vocabulary.grave_terms | vocabulary.designated):
            self._term(term)
        self.designated = [self._terms[term] for term in vocabulary.designated]

    def __len__(self) -> int:
        return len(self.all)

    @property
    def terms(self) -> list[str]:
        return list(self._terms)

    @property
    def listed_grave(self) -> Mask:
        """By number: the vocabulary calls it grave, or a designated event."""
        return np.array(self._listed)

    def is_test(self, number: int) -> bool:
        """A test, its result or a procedure. The answer is kept, since a backtest asks every week."""
        if number not in self._tests:
            self._tests[number] = number >= self.first_term and self.vocabulary.is_investigation(self.all[number].name)
        return self._tests[number]

    def number(self, reaction: Reaction) -> int | None:
        if reaction.level == "lot":
            return lot_number(reaction.name.removeprefix(LOT_PREFIX))
        if reaction == DEATHS:
            return ANY_REACTION
        return (self._terms if reaction.level == "term" else self._groups).get(reaction.name)

    def members(self, group: int) -> Ints:
        """The numbers of those of its terms that have been met."""
        names = self.vocabulary.groups[self.all[group].name]
        return np.array(sorted(self._terms[name] for name in names if name in self._terms), np.int64)

    def of_cases(self, terms: pa.ListArray) -> Ints:
        """Each case's terms and groups, once each and in order, as `row << SUBJECT_BITS | subject`."""
        coded = terms.flatten().dictionary_encode()
        names = map(self.vocabulary.preferred, coded.dictionary.to_pylist())
        lists = [(self._term(name), *self._groups_of.get(name, ())) for name in names]
        sizes, codes = np.array([len(each) for each in lists], np.int64), np.asarray(coded.indices)
        item, places = list_items(sizes, codes)
        numbers = np.array([number for each in lists for number in each], np.int64)
        rows = np.asarray(terms.value_parent_indices())[item]
        return unique(rows << SUBJECT_BITS | numbers[places])

    def _term(self, name: str) -> int:
        if name not in self._terms:
            self._terms[name] = len(self.all)
            self.all.append(Reaction("term", name))
            self._listed.append(self._is_listed(name))
        return self._terms[name]

    def _is_listed(self, name: str) -> bool:
        return name in self.vocabulary.grave or name in self.vocabulary.designated
