"""From a product's name to the stored drug names that count as it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.names import tidy, tidy_all
from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.records.cases.selection import AnyOf, DrugColumn
from pharos.settings import Product
from pharos.vocabulary.ingredients import learn, read_names, split_spellings, stated_moieties
from pharos.vocabulary.name_files import NameFiles
from pharos.vocabulary.substances import components, forms, moieties, rules

Keep = Callable[[str, Callable[[], pa.Table]], pa.Table]


@dataclass(frozen=True)
class Meaning:
    """What one name that a user gives stands for."""

    name: str
    form: str
    # ingredient: with its salts. salt: that one. combination: these ingredients and no other. name: as reported.
    kind: Literal["ingredient", "salt", "combination", "name"]
    moieties: frozenset[str]


class DrugNames:
    def __init__(
        self,
        count_by: Callable[[DrugColumn], pa.Table],
        keep: Keep = lambda _, compute: compute(),
        ingredient_source: "DrugNames | None" = None,
        files: NameFiles | None = None,
    ) -> None:
        """`keep` caches a table. `ingredient_source` knows names that this source gives no ingredient for."""
        self._count_by = count_by
        self.files = files
        self._ingredient_source = ingredient_source
        self._keep: Keep = lambda key, compute: keep(f"drug names: {key} {rules()}", compute)
        self.readings = cache(self._readings)
        self.meanings = cache(self._meanings)
        self._resolved = cache(self._resolve)

    def resolve(self, product: Product, role: DrugColumn = "suspect_drugs") -> AnyOf:
        """A combination or a brand is told by how a drug was reported, which is stored for suspect drugs only.

        For these the answer's column is `spellings`, whatever the role.
        """
        return self._resolved(product, role)

    def ingredients(self, product: Product) -> list[str]:
        """The product's moieties, for a search of labels or literature."""
        return sorted(self.meanings(product)[0].moieties)

    def nearest(self, name: str, limit: int = 3) -> list[str]:
        """Stored names that the user may have meant."""
        from rapidfuzz import fuzz, process

        wanted = tidy(name)
        close = process.extract(wanted, self._common_list, scorer=fuzz.ratio, score_cutoff=70, limit=limit)
        longer = self._common.filter(pc.match_substring(self._common, wanted))[:limit].to_pylist() if wanted else []
        return list(dict.fromkeys([*(found for found, _, _ in close), *longer]))[:limit]

    def suggest(self, prefix: str, limit: int = 10) -> list[str]:
        """Ingredients and brands that begin so, the most reported first."""
        return list(self._common.filter(pc.starts_with(self._common, tidy(prefix)))[:limit].to_pylist())

    @cached_property
    def spellings(self) -> pa.Table:
        return split_spellings(self._count_by("spellings"))

    @cached_property
    def _stated(self) -> pa.Array:
        own = self._keep("stated", lambda: stated_moieties(self.spellings))["moiety"].combine_chunks()
        return pa.concat_arrays([own, self._ingredient_source._stated]) if self._ingredient_source else own

    @cached_property
    def _lessons(self) -> pa.Table:
        own = self._keep("lessons", lambda: learn(self.spellings))
        return pa.concat_tables([own, self._ingredient_source._lessons]) if self._ingredient_source else own

    @cached_property
    def _common(self) -> pa.Array:
        def compute() -> pa.Table:
            drugs, named = self._count_by("suspect_drugs"), self.spellings.filter(pc.field("name") != "")
            names = [moieties(forms(drugs["suspect_drugs"].combine_chunks())), forms(named["name"].combine_chunks())]
            cases = [drugs["cases"].combine_chunks(), named["cases"].combine_chunks()]
            counts = pa.table({"name": pa.chunked_array(names), "cases": pa.chunked_array(cases)})
            totals = counts.group_by("name").aggregate([("cases", "sum")])
            return totals.sort_by([("cases_sum", "descending"), ("name", "ascending")]).select(["name"])

        return self._keep("common", compute)["name"].combine_chunks()

    @cached_property
    def _common_list(self) -> list[str]:
        return list(self._common.to_pylist())

    def _readings(self, role: DrugColumn) -> pa.Table:
        def compute() -> pa.Table:
            return read_names(self._count_by(role)[role].combine_chunks(), self._stated, self._lessons)

        # What a ingredient_source knows changes apart from this source's data cut.
        return compute() if self._ingredient_source else self._keep(role, compute)

    def _meanings(self, product: Product) -> list[Meaning]:
        names = dict.fromkeys(map(tidy, (product.name, *product.synonyms)))
        return [self._meaning(name, product.brand_only) for name in names]

    def _meaning(self, name: str, brand_only: bool) -> Meaning:
        form = forms(pa.array([name]))
        moiety, text = moieties(form)[0].as_py(), form[0].as_py()
        if pc.index(self._stated, moiety).as_py() >= 0:
            found, lesson = frozenset([moiety]), -1
        else:
            lesson = pc.index(self._lessons["form"], text).as_py()
            taught = self._lessons["ingredients"][lesson].as_py() if lesson >= 0 else None
            found = frozenset(components(pa.array([taught or name]))["moiety"].to_pylist())
            brand_only |= lesson >= 0 and not taught
        if brand_only or not found:
            return Meaning(name, text, "name", found)
        if len(found) > 1:
            return Meaning(name, text, "combination", found)
        return Meaning(name, text, "ingredient" if lesson >= 0 or moiety == text else "salt", found)

    def _resolve(self, product: Product, role: DrugColumn) -> AnyOf:
        meanings = self.meanings(product)
        if role != "spellings":
            plain = [m for m in meanings if m.kind in ("ingredient", "salt")]
            stored = {name for meaning in plain for name in self._stored(meaning, role)}
            # A synonym that brings nothing more does not cost the role.
            if len(plain) == len(meanings) or (plain and self._spelt(meanings) == self._spelt(plain)):
                return AnyOf(role, stored)
        return AnyOf("spellings", self._spelt(meanings))

    def _spelt(self, meanings: list[Meaning]) -> set[str]:
        return {each for meaning in meanings for each in self.spellings_of(meaning)["spelling"].to_pylist()}

    def _stored(self, meaning: Meaning, role: DrugColumn) -> set[str]:
        """The stored names that hold the meaning's first moiety."""
        readings = self.readings(role)
        found = readings.filter(pc.equal(readings["moiety"], min(meaning.moieties)))
        if meaning.kind == "salt":
            found = found.filter(pc.starts_with(found["form"], meaning.form))
        return set(found["stored"].to_pylist())

    def spellings_of(self, meaning: Meaning) -> pa.Table:
        """The rows of `spellings` that count."""
        if meaning.kind == "name":
            return self._named(meaning)
        rows = self._holding(self._stored(meaning, "suspect_drugs"))
        if meaning.kind != "combination":
            return rows
        held = self._moieties_of(rows["drug"].combine_chunks())
        return rows.filter(pa.array([each == meaning.moieties for each in held], pa.bool_()))

    @cached_property
    def _parts(self) -> tuple[pa.Array, pa.DictionaryArray]:
        return _stored_names(self.spellings["drug"].combine_chunks())

    def _holding(self, stored: Collection[str]) -> pa.Table:
        rows, parts = self._parts
        wanted = pc.is_in(parts.dictionary, pa.array(stored, pa.string())).take(parts.indices)
        return self.spellings.take(rows.filter(wanted).unique())

    def _moieties_of(self, drugs: pa.Array) -> list[set[str]]:
        rows, parts = _stored_names(drugs)
        readings, known = self.readings("suspect_drugs"), dict[str, set[str]]()
        for reading in readings.filter(
            pc.and_(pc.is_in(readings["stored"], parts.dictionary), readings["apart"])
        ).to_pylist():
            known.setdefault(reading["stored"], set()).add(reading["moiety"])
        held: list[set[str]] = [set() for _ in range(len(drugs))]
        for row, part in zip(rows.to_pylist(), parts.to_pylist(), strict=True):
            held[row] |= known.get(part, set())
        return held

    def _named(self, meaning: Meaning) -> pa.Table:
        """Reports under this name, or under a longer one with the same ingredients, such as HUMIRA CF."""
        rows = self.spellings.filter(pc.match_substring(self.spellings["name"], meaning.name.partition(" ")[0]))
        names = rows["name"].combine_chunks()
        parts = components(names)
        spelt_out = set(parts.filter(pc.equal(parts["form"], meaning.form))["row"].to_pylist())
        held = self._moieties_of(rows["drug"].combine_chunks())
        counted = [
            row in spelt_out
            or form == meaning.form
            or (form.startswith(f"{meaning.form} ") and same == meaning.moieties)
            for row, (form, same) in enumerate(zip(forms(names).to_pylist(), held, strict=True))
        ]
        return rows.filter(pa.array(counted, pa.bool_()))


def _stored_names(drugs: pa.Array) -> tuple[pa.Array, pa.DictionaryArray]:
    """The names under which these drugs are stored, each with its drug's row."""
    parts = pc.split_pattern(drugs, INGREDIENT_SEPARATOR)
    names = parts.flatten().dictionary_encode()
    return pc.list_parent_indices(parts), pa.DictionaryArray.from_arrays(names.indices, tidy_all(names.dictionary))
