"""What ANALYST has at hand when it decides which candidates page."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol

import pyarrow as pa

from pharos.agents.sentinel.excess import ExcessTests
from pharos.agents.sentinel.scan import Candidate
from pharos.agents.sentinel.subjects import Subjects
from pharos.common.arrays import Mask
from pharos.records.cases.selection import AnyOf, Keyword
from pharos.records.evidence import Listedness
from pharos.records.link import CaseKey


class Lookups(Protocol):
    """The questions that totals cannot answer. They are asked only about the few candidates that are beyond chance."""

    source: str

    def read(self, ids: Sequence[str], columns: Sequence[str]) -> pa.Table:
        """These cases, in this order."""

    def patients(self, cases: Collection[CaseKey]) -> Mapping[CaseKey, object]:
        """For each of them and of their duplicates, a value that is equal for the records of one patient."""

    def rejected(self) -> Collection[tuple[str, str]]:
        """The cases and terms where a reviewer has rejected what was read in the narrative."""

    def listing(self, product: str, terms: Sequence[str]) -> Listedness | None:
        """Whether the product's label lists all of these terms."""

    def earlier_share(self, product: AnyOf, column: Keyword, value: str, before: date) -> float:
        """The share of the product's earlier cases that have this value."""


@dataclass(frozen=True)
class Context:
    tests: ExcessTests
    subjects: Subjects
    # By subject.
    grave: Mask
    # The first of the days that this run added.
    since: int
    # By product, from 1: its name, the stored names that count as it, and its designated and targeted terms.
    keys: Mapping[int, str]
    names: Mapping[int, AnyOf]
    marked: Mapping[int, frozenset[str]]
    # The terms that a case's narrative adds to its codes.
    narrated: Callable[[str], Sequence[str]]
    lookups: Lookups

    def is_marked(self, candidate: Candidate) -> bool:
        """Whether it is about a designated event, or one that is targeted for its product."""
        is_term = self.subjects.first_term <= candidate.subject < len(self.subjects)
        return is_term and self.subjects.all[candidate.subject].name in self.marked[candidate.product]
