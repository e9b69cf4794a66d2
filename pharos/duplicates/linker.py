"""The patient of any case, worked out from the index and the reviewers' decisions."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property, partial

import numpy as np
import pyarrow.compute as pc
from xxhash import xxh3_128_hexdigest

from pharos.common.arrays import Ints, unique
from pharos.common.threads import in_threads
from pharos.duplicates.grouping import CasePair, Patient, Person, group, people_of
from pharos.duplicates.index import FingerprintIndex
from pharos.duplicates.matching import Pairs, joined, plausible_pairs
from pharos.records.link import CaseKey

# The more cases are compared at once, the closer their keys lie in the index, and the more memory it takes.
_CASES_AT_ONCE = 60_000


class Linker:
    """Answers for one state of the cases and of the reviewers' decisions, and remembers its answers."""

    def __init__(self, index: FingerprintIndex, decided: dict[CasePair, bool]) -> None:
        self.index, self.decided = index, decided
        self._known: dict[CaseKey, Patient] = {}

    def patients(self, cases: Collection[CaseKey]) -> dict[CaseKey, Patient]:
        """A case that is not live is a patient by itself."""
        if unknown := [case for case in cases if case not in self._known]:
            rows, pairs = self._reach(self.index.rows_of(unknown).values())
            found = {case: patient for patient in self._grouped(pairs, rows) for case in patient.cases}
            self._known |= {case: Patient((case,)) for case in unknown} | found
        return {case: self._known[case] for case in cases}

    @cached_property
    def all_linked(self) -> list[Patient]:
        """Every patient who has several cases. It compares the whole store."""
        compare = partial(plausible_pairs, self.index, later_only=True)
        parts = list(in_threads(compare, self.index.batches(_CASES_AT_ONCE)))
        return sorted(self._grouped(joined(parts), self._confirmed), key=lambda patient: patient.key)

    def surplus(self, source: str) -> list[str]:
        """Of each patient's cases in the source, all but one: a fatal one, else that with most drugs and terms."""
        own = ([case for case in patient.cases if case[0] == source] for patient in self.all_linked)
        groups = [cases for cases in own if len(cases) > 1]
        rows = np.array(sorted(self.index.rows_of(case for cases in groups for case in cases).values()), np.int64)
        worth: dict[CaseKey, tuple[int, int]] = {}
        for prints in map(self.index.take, _batches(rows)):
            items = pc.add(pc.list_value_length(prints["drugs"]), pc.list_value_length(prints["terms"]))
            values = zip(prints["fatal"].to_pylist(), items.to_pylist(), strict=True)
            worth |= zip(self.index.cases(prints), values, strict=True)
        return [id for cases in groups for _, id in sorted(cases, key=worth.__getitem__, reverse=True)[1:]]

    @cached_property
    def state(self) -> str:
        """Changes with any case or decision."""
        sources = sorted((name, each.position, each.history) for name, each in self.index.sources.items())
        return xxh3_128_hexdigest(repr((sources, sorted(self.decided.items()))).encode())

    @cached_property
    def _confirmed(self) -> dict[int, list[int]]:
        """By row, the rows that reviewers have linked to it."""
        pairs = [pair for pair, same in self.decided.items() if same]
        rows, linked = self.index.rows_of(case for pair in pairs for case in pair), defaultdict(list)
        for first, second in pairs:
            if first in rows and second in rows:
                linked[rows[first]].append(rows[second])
                linked[rows[second]].append(rows[first])
        return dict(linked)

    def _reach(self, start: Iterable[int]) -> tuple[set[int], Pairs]:
        """All the rows to which links lead from these, since any of them may bear on the grouping, and their pairs."""
        reached, parts = set(start), []
        new = sorted(reached)
        while new:
            parts.append(pairs := joined([plausible_pairs(self.index, rows) for rows in _batches(np.array(new))]))
            confirmed = (other for row in new for other in self._confirmed.get(row, ()))
            new = sorted({*pairs.b[pairs.margin >= 0].tolist(), *confirmed} - reached)
            reached.update(new)
        return reached, joined(parts)

    def _grouped(self, pairs: Pairs, rows: Iterable[int]) -> list[Patient]:
        """Reviewers' confirmations count among `rows`."""
        a, b, margin = pairs
        confirmed = np.array([row for row in rows if row in self._confirmed], np.int64)
        if not len(linked := unique(np.concatenate([a[margin >= 0], b[margin >= 0], confirmed]))):
            return []
        people: dict[CaseKey, Person] = {}
        for prints in map(self.index.take, _batches(linked)):
            people |= zip(self.index.cases(prints), people_of(prints), strict=True)
        cases = list(people)
        # A pair may be there twice, and its number then has the last word.
        kept = np.flatnonzero(np.isin(a, linked) & np.isin(b, linked))
        kept = kept[np.argsort(margin[kept])]
        ends = ([cases[place] for place in np.searchsorted(linked, side[kept]).tolist()] for side in (a, b))
        # Rounded, so that equal margins stay equal whatever other cases were compared with them.
        found_pairs = zip(*ends, margin[kept].round(6).tolist(), strict=True)
        margins = {(min(one, other), max(one, other)): bits for one, other, bits in found_pairs}
        decided = {pair: same for pair, same in self.decided.items() if pair[0] in people and pair[1] in people}
        return group(margins, decided, people)


def _batches(rows: Ints) -> list[Ints]:
    return [rows[start : start + _CASES_AT_ONCE] for start in range(0, len(rows), _CASES_AT_ONCE)]
