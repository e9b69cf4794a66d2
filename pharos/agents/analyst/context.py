"""What ANALYST has at hand when it decides which candidates page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pharos.agents.analyst.lookups import Lookups
from pharos.agents.sentinel.excess import ExcessTests
from pharos.agents.sentinel.scan import Candidate
from pharos.agents.sentinel.subjects import Subjects
from pharos.common.arrays import Mask
from pharos.records.cases.selection import AnyOf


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
