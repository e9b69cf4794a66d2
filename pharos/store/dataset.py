"""One source's cases, asked about by product and reaction. Names expand to stored values here, for both engines."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import NotFound
from pharos.records.cases.columns import found_schema
from pharos.records.cases.names import tidy
from pharos.records.cases.schema import CASE
from pharos.records.cases.selection import AnyOf, Dimension, DrugColumn, Selection, Sets, dimension_name
from pharos.records.signal import Level
from pharos.records.source import Source
from pharos.settings import Product
from pharos.store.held import HeldCases
from pharos.vocabulary.drugs import DrugNames
from pharos.vocabulary.name_files import NameFiles
from pharos.vocabulary.reactions import Vocabulary

_FEW_IDS = 1000


class Dataset:
    def __init__(
        self,
        source: Source,
        store: HeldCases,
        load_vocabulary: Callable[[], Vocabulary],
        ingredient_source: "Dataset | None" = None,
        name_files: NameFiles | None = None,
        duplicate_ids: Callable[[], Sequence[str]] = list,
        log_end: int | None = None,
    ) -> None:
        """`ingredient_source` supplies the ingredients of brands that this source names without any.

        `duplicate_ids` gives the cases to leave out so that each patient has one.
        """
        self.duplicate_ids = duplicate_ids
        self._ingredient_source = ingredient_source
        self._name_files = name_files
        self.source = source
        self.store = store
        self._load_vocabulary = load_vocabulary
        self.everything = Selection(source.id)
        self._holding = store.holding(source.id)
        self.log_end = log_end

    def as_of(self, source: Source) -> "Dataset":
        """The same cases when `source` was their record: every answer is as if the log ended at its position."""
        shared = (self._load_vocabulary, self._ingredient_source, self._name_files, self.duplicate_ids)
        return Dataset(source, self.store, *shared, log_end=source.position)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self._load_vocabulary()

    def total(self, selection: Selection, *, keep: bool = False) -> int:
        return int(self.count(selection, keep=keep)["cases"][0].as_py())

    def count(self, selection: Selection, *by: Dimension, keep: bool = False) -> pa.Table:
        """As `CaseStore.count`. `keep` is for the background counts that many questions share: they are kept up."""
        return self.store.count(self._ended(selection), by, keep=keep)

    def count_reactions(self, selection: Selection, level: Level, *by: Dimension, keep: bool = False) -> pa.Table:
        """Count by the dimensions and `reaction`: each preferred term, or each group."""
        if level == "group":
            return self.count(selection, *by, self._whole_groups if keep else self.groups, keep=keep)
        sets, names = self.merged_terms, [*map(dimension_name, by), "reaction", "cases"]
        counts = self.count(selection, *by, "terms", keep=keep).rename_columns(names)
        if not sets.members:
            return counts
        merged = pa.array([term for member in sets.members.values() for term in member.values])
        plain = counts.filter(pc.invert(pc.is_in(counts["reaction"], merged)))
        return pa.concat_tables([plain, self.count(selection, *by, sets, keep=keep)])

    def find(self, selection: Selection, columns: Sequence[str] = (), limit: int | None = None) -> pa.Table:
        return self.store.find(self._ended(selection), columns, limit)

    def batches(self, selection: Selection, columns: Sequence[str] = ()) -> Iterator[pa.Table]:
        """As `find`, but in no order and a part at a time, so in bounded memory."""
        return self.store.batches(self._ended(selection), columns)

    def versions(self, case_ids: Iterable[str], columns: Sequence[str] = ()) -> pa.Table:
        """Every logged version of these cases, tombstones too, oldest first. It adds `case_id` and `position`.

        Versions that came in one file have one position, and are in the order of their revisions.
        """
        schema = found_schema(columns := ["case_id", *(columns or CASE.names), "position"])
        logged = Selection(self.source.id, scope="log").where(AnyOf("case_id", case_ids))
        asked = [*columns, "revision"]
        found = pa.concat_tables([found_schema(asked).empty_table(), *self.batches(logged, asked)])
        return found.sort_by([(name, "ascending") for name in ("position", "case_id", "revision")]).select(schema.names)

    def find_each(
        self, selection: Selection, conditions: Collection[AnyOf], columns: Sequence[str]
    ) -> Iterator[tuple[AnyOf, pa.Table]]:
        """The cases of each distinct condition. One question for all would have to fetch their whole lists too."""
        return ((each, self.find(selection.where(each), columns)) for each in dict.fromkeys(conditions))

    def cases(self, case_ids: Sequence[str], columns: Sequence[str] = ()) -> pa.Table:
        """The current versions of those of these cases that are still live."""
        # The limit saves a cluster from counting them first.
        limit = len(case_ids) if len(case_ids) <= _FEW_IDS else None
        return self.find(Selection(self.source.id, scope="live").where(AnyOf("case_id", case_ids)), columns, limit)

    def case(self, case_id: str) -> dict[str, Any]:
        for case in self.cases([case_id]).to_pylist():
            return dict(case)
        raise NotFound(f"Source {self.source.id} has no live case {case_id}.")

    def product(self, product: Product, role: DrugColumn = "suspect_drugs") -> AnyOf:
        """The stored names that count as this product. It has no values if no case names the product."""
        return self.drug_names.resolve(product, role)

    def reaction(self, name: str, level: Level = "term") -> AnyOf:
        """The stored terms that count as this preferred term or group."""
        name = tidy(name)
        if level == "term":
            name = self.vocabulary.preferred(name)
            return self.merged_terms.members.get(name, AnyOf("terms", [name]))
        if name not in self.vocabulary.groups:
            raise NotFound(f"There is no reaction group {name}.")
        return self.groups.members.get(name, AnyOf("terms", []))

    @cached_property
    def drug_names(self) -> DrugNames:
        ingredient_source = self._ingredient_source.drug_names if self._ingredient_source else None
        count_by = partial(self.count, self.everything, keep=True)
        return DrugNames(count_by, self.cached, ingredient_source, self._name_files)

    @cached_property
    def stored_terms(self) -> dict[str, list[str]]:
        """Each preferred term in the data, and the stored terms that mean it."""
        spellings: dict[str, list[str]] = {}
        for term in self.count(self.everything, "terms", keep=True)["terms"].to_pylist():
            spellings.setdefault(self.vocabulary.preferred(term), []).append(term)
        return dict(sorted(spellings.items()))

    @cached_property
    def merged_terms(self) -> Sets:
        """The preferred terms that are stored under other names or codes too."""
        terms = self.stored_terms if self.vocabulary.synonyms else {}
        return Sets("reaction", {name: AnyOf("terms", stored) for name, stored in terms.items() if stored != [name]})

    @cached_property
    def groups(self) -> Sets:
        members = {
            name: AnyOf("terms", (stored for term in terms for stored in self.stored_terms.get(term, ())))
            for name, terms in self.vocabulary.groups.items()
        }
        return Sets("reaction", {name: member for name, member in members.items() if member.values})

    @cached_property
    def _whole_groups(self) -> Sets:
        """With the terms that no case has yet, so that a term's first case does not make a kept count another one."""
        merged = self.merged_terms.members
        members = {
            name: AnyOf("terms", (*terms, *(each for term in terms if term in merged for each in merged[term].values)))
            for name, terms in self.vocabulary.groups.items()
        }
        return Sets("reaction", members)

    def cached(self, key: str, compute: Callable[[], pa.Table]) -> pa.Table:
        """A table of aggregates, kept until the cases change."""
        key = key if self.log_end is None else f"{key} at {self.log_end}"
        return self.store.cached(self._holding, key, compute)

    def _ended(self, selection: Selection) -> Selection:
        return selection if self.log_end is None else replace(selection, log_end=self.log_end)
