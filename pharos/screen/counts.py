"""The four counts of each drug-reaction pair."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.records.cases.selection import AnyOf, Dimension, DrugColumn, Selection, Sets
from pharos.records.signal import Level
from pharos.screen.ingredients import every_ingredient
from pharos.store.dataset import Dataset

COUNTS = ("cases", "drug_cases", "reaction_cases", "total_cases")


@dataclass(frozen=True)
class Crossing:
    """Drugs by reactions, among some cases. Where `drugs` or `reactions` is None, every ingredient or term."""

    dataset: Dataset
    selection: Selection
    role: DrugColumn = "suspect_drugs"
    drugs: Mapping[str, AnyOf] | None = None
    level: Level = "term"
    reactions: Mapping[str, AnyOf] | None = None

    def among(self, selection: Selection) -> "Crossing":
        return replace(self, selection=selection)

    def pairs(self, *by: Dimension) -> pa.Table:
        """`drug`, the dimensions, `reaction` and `cases`."""
        # Each run fits the prior to the table of everything.
        keep = not by and self == Crossing(self.dataset, self.dataset.everything)
        return self._for_each_drug(partial(self._count_reactions, keep=keep), *by)

    def by_drug(self, *by: Dimension) -> pa.Table:
        return self._for_each_drug(partial(self.dataset.count, keep=True), *by)

    def by_reaction(self, *by: Dimension) -> pa.Table:
        return self._count_reactions(self.selection, *by, keep=True)

    def totals(self, *by: Dimension) -> pa.Table:
        return self.dataset.count(self.selection, *by, keep=True)

    @cached_property
    def total(self) -> int:
        return self.dataset.total(self.selection, keep=True)

    @cached_property
    def counts(self) -> pa.Table:
        """`drug`, `reaction` and the four counts, for each pair with a case."""
        return self.with_margins(self.pairs())

    def listed(self, min_cases: int) -> pa.Table:
        """The pairs with so many cases, in order. With 0, named drugs and reactions are listed even if never met."""
        counts = self.counts
        if min_cases == 0 and self.drugs and self.reactions:
            met = {(row["drug"], row["reaction"]): row["cases"] for row in counts.to_pylist()}
            pairs = [(*pair, met.get(pair, 0)) for pair in product(self.drugs, self.reactions)]
            counts = self.with_margins(pa.table(list(zip(*pairs, strict=True)), ["drug", "reaction", "cases"]))
        return in_order(counts.filter(pc.field("cases") >= min_cases) if min_cases > 1 else counts)

    def listed_in_parts(self, min_cases: int, rows: int | None) -> Iterator[pa.Table]:
        """As `listed`, so many rows at a time or else all at once."""
        if not rows or len(self.counts) <= rows:
            yield self.listed(min_cases)
            return
        order = _order(self.counts)
        order = order[np.asarray(self.counts["cases"])[order] >= min_cases]
        yield from (self.counts.take(order[start : start + rows]) for start in range(0, len(order) or 1, rows))

    def with_margins(self, pairs: pa.Table) -> pa.Table:
        margins = {
            "drug_cases": cases_of(pairs["drug"], self.by_drug(), "drug"),
            "reaction_cases": cases_of(pairs["reaction"], self.by_reaction(), "reaction"),
            "total_cases": np.full(len(pairs), self.total),
        }
        return pa.table({name: pairs[name] for name in ("drug", "reaction", "cases")} | margins)

    @cached_property
    def _ingredients(self) -> dict[str, AnyOf]:
        return every_ingredient(self.dataset, self.role)

    def _for_each_drug(self, count: Callable[..., pa.Table], *by: Dimension) -> pa.Table:
        drugs = self._ingredients if self.drugs is None else self.drugs
        if self.drugs is None and all(drug == AnyOf(self.role, [name]) for name, drug in drugs.items()):
            return count(self.selection, self.role, *by).rename_columns({self.role: "drug"})
        if len(drugs) != 1:
            return count(self.selection, Sets("drug", drugs, self.role if self.drugs is None else None), *by)
        # Selecting one drug's cases is much quicker than spreading all cases over a set.
        ((name, drug),) = drugs.items()
        counts = count(self.selection.where(drug), *by)
        return counts.add_column(0, "drug", pa.repeat(name, len(counts)))

    def _count_reactions(self, selection: Selection, *by: Dimension, keep: bool) -> pa.Table:
        if self.reactions is None:
            return self.dataset.count_reactions(selection, self.level, *by, keep=keep)
        return self.dataset.count(selection, *by, Sets("reaction", self.reactions), keep=keep)


def in_order(pairs: pa.Table) -> pa.Table:
    """By drug, then reaction."""
    return pairs.take(_order(pairs))


def _order(pairs: pa.Table) -> NDArray[np.intp]:
    """Ranking the few distinct names is much quicker than sorting the many rows by name."""
    drug, reaction = (places(pairs[name], pairs[name].unique().sort()) for name in ("drug", "reaction"))
    return np.argsort(drug << 32 | reaction)


def places(names: pa.ChunkedArray, among: pa.ChunkedArray | pa.Array) -> NDArray[np.intp]:
    """Each name's place among distinct names, or their number if it is not there."""
    return np.asarray(pc.index_in(names, among).fill_null(len(among)), np.intp)


def cases_of(names: pa.ChunkedArray, counts: pa.Table, column: str) -> NDArray[np.int64]:
    """The count for each name, which is 0 where it has no row."""
    return np.append(np.asarray(counts["cases"], np.int64), 0)[places(names, counts[column])]
