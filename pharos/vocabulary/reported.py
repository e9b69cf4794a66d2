"""The drug names in one source's cases, read once and cached until the cases change."""

from collections.abc import Callable
from functools import cache, cached_property

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.selection import DrugColumn
from pharos.vocabulary.dictionary import Dictionary
from pharos.vocabulary.ingredients import DISPUTED, IngredientReader, split_spellings, stated_moieties
from pharos.vocabulary.name_files import NameFiles
from pharos.vocabulary.substances import forms, rules, without_salt

Keep = Callable[[str, Callable[[], pa.Table]], pa.Table]


class ReportedNames:
    def __init__(
        self,
        count_by: Callable[[DrugColumn], pa.Table],
        keep: Keep,
        reference: "ReportedNames | None",
        files: NameFiles | None,
    ) -> None:
        """`reference` is another source, whose reports give the ingredients that this one's lack."""
        self._count_by, self._keep, self._reference, self._files = count_by, keep, reference, files
        self.readings = cache(self._readings)
        self.unresolved = cache(self._unresolved)

    @property
    def has_files(self) -> bool:
        return bool(self._files and self._files.paths)

    @property
    def fingerprint(self) -> str:
        """A fingerprint of the name files and spelling rules."""
        return self._files.fingerprint if self._files else repr(rules())

    @cached_property
    def spellings(self) -> pa.Table:
        return split_spellings(self._count_by("spellings"))

    @cached_property
    def reader(self) -> IngredientReader:
        sources = [self, self._reference] if self._reference else [self]
        stated = pa.concat_arrays([each._stated for each in sources])
        return IngredientReader(self._dictionary, stated, pa.concat_tables([each._learned for each in sources]))

    @cached_property
    def commonest(self) -> pa.Array:
        """Ingredients and reported names, the most reported first."""

        def compute() -> pa.Table:
            drugs, named = self._count_by("suspect_drugs"), self.spellings.filter(pc.field("name") != "")
            ingredients = without_salt(forms(drugs["suspect_drugs"].combine_chunks()))
            names = pa.chunked_array([ingredients, forms(named["name"].combine_chunks())])
            cases = pa.chunked_array([drugs["cases"].combine_chunks(), named["cases"].combine_chunks()])
            totals = pa.table({"name": names, "cases": cases}).group_by("name").aggregate([("cases", "sum")])
            return totals.sort_by([("cases_sum", "descending"), ("name", "ascending")]).select(["name"])

        return self._own("commonest", compute)["name"].combine_chunks()

    def kept(self, key: str, compute: Callable[[], pa.Table]) -> pa.Table:
        """Caches a table that depends on what names mean, unless a reference source could change that meaning."""
        return compute() if self._reference else self._own(key, compute)

    def _own(self, key: str, compute: Callable[[], pa.Table]) -> pa.Table:
        return self._keep(f"drug names: {key} {self.fingerprint}", compute)

    @cached_property
    def _dictionary(self) -> Dictionary:
        return self._files.dictionary() if self._files else Dictionary()

    @cached_property
    def _stated(self) -> pa.Array:
        return self._own("stated", lambda: stated_moieties(self.spellings))["moiety"].combine_chunks()

    @cached_property
    def _learned(self) -> pa.Table:
        return self._own("learned", lambda: IngredientReader(self._dictionary, self._stated).learn(self.spellings))

    def _readings(self, role: DrugColumn) -> pa.Table:
        """`IngredientReader.read` of each name that is stored in this role."""
        return self.kept(f"read {role}", lambda: self.reader.read(self._count_by(role)[role].combine_chunks()))

    def _unresolved(self, role: DrugColumn) -> pa.Table:
        """Each stored `name` with a part whose ingredient is not known, and its `cases`, the commonest first."""

        def compute() -> pa.Table:
            unknown = pc.field("source").is_null() | (pc.field("source") == DISPUTED)
            names = self.readings(role).filter(pc.field("listed") & unknown)["name"]
            counts = self._count_by(role).rename_columns(["name", "cases"])
            return counts.filter(pc.is_in(counts["name"], names)).sort_by(
                [("cases", "descending"), ("name", "ascending")]
            )

        return self.kept(f"unresolved {role}", compute)
