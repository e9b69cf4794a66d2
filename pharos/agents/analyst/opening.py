"""Which pairs are worth a signal without an excess of new cases. One clinical story is one signal."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pharos.agents.analyst.counts import Counts, rows_holding
from pharos.agents.analyst.reading import stored_terms
from pharos.agents.sentinel.constants import MOST
from pharos.agents.sentinel.subjects import weights
from pharos.common.arrays import Ints, Mask
from pharos.records.figures import Tier
from pharos.records.signal import OpenedAs, SignalLevel, Subject
from pharos.settings import Settings
from pharos.statistics.arrays import Floats
from pharos.statistics.disproportion import measures
from pharos.statistics.tiers import tier_ranks

Grave = Collection[tuple[SignalLevel, str]]
_BY_NAME = ("designated", "targeted")
OPENING_COLUMNS = ("terms", "suspect_drugs")


class Opening(NamedTuple):
    opened: dict[Subject, OpenedAs]
    # For an opened or an open signal, the reactions that would only repeat it.
    absorbed: dict[Subject, list[str]]


class Opener:
    def __init__(self, settings: Settings, counts: Counts, grave: Grave) -> None:
        self._settings, self._counts, self._grave = settings, counts, grave
        self._dataset, self._vocabulary = counts.dataset, counts.dataset.vocabulary
        self._listed = self._vocabulary.grave | self._vocabulary.designated

    def worthy(self, pairs: pa.Table, cases: Floats | None = None) -> dict[Subject, OpenedAs]:
        """Among rows of `Counts.pairs`. `cases` replaces their counts with weighted ones."""
        tiers, vocabulary = self._settings.tiers, self._vocabulary
        whole, serious, deaths, exposed, everywhere, total = (
            np.asarray(pairs[name])
            for name in ("cases", "serious_cases", "deaths", "drug_cases", "reaction_cases", "total_cases")
        )
        cases = whole.astype(np.float64) if cases is None else cases
        rated = (total - exposed >= tiers.min_background) & self._dataset.source.background
        standing = rated & (cases >= tiers.high_cases) & (2 * serious >= whole)
        found = measures(*(each[standing] for each in (cases, exposed, everywhere - whole + cases, total)))
        standing[standing] = (tier_ranks(found["prr"], cases[standing], tiers) >= Tier.HIGH.rank) & (found["ic025"] > 0)
        raised = (cases > 1 / 2) & (cases * total >= tiers.high_prr * exposed * everywhere)
        targeted = {
            product.key: {term for name in product.targeted for term in vocabulary.terms_of(name)}
            for product in self._settings.products
        }
        grounds: dict[OpenedAs, Mask] = {
            "targeted": _terms_among(pairs, set().union(*targeted.values())),
            "designated": _terms_among(pairs, vocabulary.designated) & (raised | ~rated),
            "standing": standing,
            "cluster": ~rated & (serious >= tiers.high_cases),
        }
        worthy: dict[Subject, OpenedAs] = {}
        for why, rows in grounds.items():
            rows = rows & (whole > 0)
            for subject, fatal in zip(subjects_of(pairs.filter(rows)), deaths[rows].tolist(), strict=True):
                if why == "targeted":
                    holds = subject.reaction in targeted.get(subject.drug, ())
                else:
                    telling = subject.reaction in self._listed or vocabulary.is_condition(subject.reaction)
                    holds = telling and (why != "cluster" or fatal or subject[1:] in self._grave)
                if holds and subject.level != "deaths":
                    worthy.setdefault(subject, why)
        return worthy

    def repeats(self, subject: Subject, why: OpenedAs, lead: Subject | None) -> bool:
        """Whether the open signal that has it among its related terms stands for it."""
        return bool(lead and lead.level != "deaths" and why != "targeted" and self._rank(lead) >= self._rank(subject))

    def opening(self, candidates: Collection[Subject], pairs: pa.Table, cases: pa.Table) -> Opening:
        """`pairs` has one product's candidates and its open signals. `cases` has `OPENING_COLUMNS`, of the former's."""
        sizes = dict(zip(subjects_of(pairs), pairs["cases"].to_pylist(), strict=True))
        terms = {each: stored_terms(self._dataset, each.level, each.reaction) for each in sizes}
        rows, weight = rows_holding(cases["terms"], terms), weights(cases)
        worthy = self.worthy(pairs, np.array([weight[rows[each]].sum() for each in sizes]))
        new = {each: worthy[each] for each in candidates if each in worthy}
        leads = self._leads(new, [each for each in sizes if each not in candidates], rows, sizes)
        absorbed: dict[Subject, list[str]] = {}
        for each, lead in leads.items():
            absorbed.setdefault(lead, []).append(each.reaction)
        return Opening({each: why for each, why in new.items() if each not in leads}, absorbed)

    def _rank(self, subject: Subject) -> int:
        return (subject[1:] in self._grave) + (subject.reaction in self._listed)

    def _leads(
        self,
        new: Mapping[Subject, OpenedAs],
        absorbing: Collection[Subject],
        rows: Mapping[Subject, Ints],
        sizes: Mapping[Subject, int],
    ) -> dict[Subject, Subject]:
        """The signal that each new reaction is part of, if any. A milder one never takes in a graver one."""

        def members(subject: Subject) -> frozenset[str]:
            return (
                self._vocabulary.groups.get(subject.reaction, frozenset()) if subject.level == "group" else frozenset()
            )

        def precedence(each: Subject) -> tuple[object, ...]:
            return each in new, len(members(each)), new.get(each) not in _BY_NAME, -self._rank(each), -sizes[each], each

        order, leads = sorted([*absorbing, *new], key=precedence), dict[Subject, Subject]()
        if not new:
            return leads
        own = [rows[each] for each in order]
        flat = np.concatenate(own)
        cases = csr_array((np.ones(len(flat), np.int32), flat, np.cumsum([0, *map(len, own)])))
        shared = (cases @ cases.T).tocsr()
        for place, each in enumerate(order):
            if new.get(each, "designated") in _BY_NAME:
                continue
            within = slice(*shared.indptr[place : place + 2])
            for both, other_place in sorted(zip(-shared.data[within], shared.indices[within], strict=True)):
                other, both = order[other_place], -both
                member = other.level == "term" and other.reaction in members(each)
                # A group says nothing new where one of its terms is a signal.
                covered = member and (both >= self._settings.tiers.high_cases or both == sizes[each])
                size = sizes[each] if members(each) else max(sizes[each], sizes[other])
                alike = both > MOST * size and self._rank(other) >= self._rank(each) and other not in leads
                if other_place < place and (covered or alike):
                    leads[each] = leads.get(other, other)
                    break
        return leads


def subjects_of(pairs: pa.Table) -> list[Subject]:
    return list(map(Subject, *(pairs[name].to_pylist() for name in Subject._fields)))


def _terms_among(pairs: pa.Table, terms: Collection[str]) -> Mask:
    named = pc.is_in(pairs["reaction"], pa.array(terms, pa.string()))
    return np.asarray(pc.and_(named, pc.equal(pairs["level"], "term")))
