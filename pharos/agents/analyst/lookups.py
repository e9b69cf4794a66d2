"""The questions that totals cannot answer. ANALYST asks them only about the few candidates that are beyond chance."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from pharos import duplicates
from pharos.evidence import narratives
from pharos.evidence.labels import listings
from pharos.home import Home
from pharos.records.cases.columns import found_schema
from pharos.records.cases.selection import AnyOf, Keyword
from pharos.records.evidence import Listedness
from pharos.records.link import CaseKey
from pharos.records.source import DAY
from pharos.store.dataset import Dataset


class Lookups:
    def __init__(self, home: Home, dataset: Dataset) -> None:
        self._home, self._dataset, self.source = home, dataset, dataset.source.id
        self._rejected = cache(lambda: narratives.rejected_terms(home, self.source))
        self._listing = cache(
            lambda name, terms: listings(home, home.settings.product(name), {terms: terms}).get(terms)
        )

    def read(self, ids: Sequence[str], columns: Sequence[str]) -> pa.Table:
        """These cases, in this order."""
        if not ids:
            return found_schema(columns).empty_table()
        cases = self._dataset.cases(ids, ["case_id", *columns])
        return cases.take(pc.index_in(pa.array(ids), cases["case_id"]))

    def patients(self, cases: Collection[CaseKey]) -> Mapping[CaseKey, object]:
        """For each of them and of their duplicates, a value that is equal for the records of one patient."""
        found = duplicates.update(self._home).patients(cases)
        return {case: patient.key for patient in found.values() for case in patient.cases}

    def rejected(self) -> Collection[tuple[str, str]]:
        """The cases and terms where a reviewer has rejected what was read in the narrative."""
        return self._rejected()

    def listing(self, product: str, terms: Sequence[str]) -> Listedness | None:
        """Whether the product's label lists all of these terms."""
        return self._listing(product, tuple(terms))

    def earlier_share(self, product: AnyOf, column: Keyword, value: str, before: date) -> float:
        """The share of the product's earlier cases that have this value."""
        earlier = replace(self._dataset.everything, until=before - DAY).where(product)
        return self._dataset.total(earlier.where(AnyOf(column, [value]))) / max(self._dataset.total(earlier), 1)
