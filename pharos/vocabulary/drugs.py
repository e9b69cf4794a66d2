"""From a product's name to the stored drug names that count as it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from pharos.records.cases.names import tidy, tidy_all
from pharos.records.cases.selection import AnyOf, DrugColumn
from pharos.settings import Product
from pharos.vocabulary.dictionary import Dictionary
from pharos.vocabulary.ingredients import DISPUTED, IngredientReader, mixtures, split_ingredients, split_spellings
from pharos.vocabulary.name_files import NameFiles
from pharos.vocabulary.reported import Keep, ReportedNames
from pharos.vocabulary.substances import components, forms, moieties
from pharos.vocabulary.vaccines import Vaccines

_NEAREST, _SUGGESTED = 3, 10


@dataclass(frozen=True)
class Meaning:
    """What one name that a user gives stands for."""

    name: str
    # ingredient: with its salts. salt: that one. combination: these ingredients and no other. name: as reported.
    kind: Literal["ingredient", "salt", "combination", "name"]
    moieties: frozenset[str]
    ingredients: tuple[str, ...]
    # For a salt, its usual name.
    form: str
    # As in `IngredientReader.read`. None for a name that nothing knows.
    source: str | None


class DrugNames:
    def __init__(
        self,
        count_by: Callable[[DrugColumn], pa.Table],
        keep: Keep = lambda _, compute: compute(),
        ingredient_source: "DrugNames | None" = None,
        files: NameFiles | None = None,
    ) -> None:
        """`keep` caches a table. `ingredient_source` knows names that this source gives no ingredient for."""
        reference = ingredient_source.reported if ingredient_source else None
        self.reported: ReportedNames = ReportedNames(count_by, keep, reference, files)
        self._readings: dict[str, list[dict[str, Any]]] = {}
        self.meanings = cache(self._meanings)
        self._resolved = cache(self._resolve)

    def resolve(self, product: Product, role: DrugColumn = "suspect_drugs") -> AnyOf:
        """The stored names that count as this product in this role.

        A combination or a brand can only be recognised by its reported spelling, which is stored for suspect drugs
        only. For those, the answer's column is `spellings`, whatever the role.
        """
        return self._resolved(product, role)

    def resolve_all(self, products: Sequence[Product], role: DrugColumn = "suspect_drugs") -> dict[str, AnyOf]:
        """As `resolve`, by each product's key. It reads all names in one pass, which is much faster."""
        self.read(name for product in products for name in _names_of(product))
        return {product.key: self.resolve(product, role) for product in products}

    def containing(self, product: Product, role: DrugColumn) -> AnyOf:
        """The stored names in this role under which a brand or a combination may be, along with other products."""
        spellings = self.reported.spellings
        own = spellings.filter(
            pc.is_in(spellings["spelling"], pa.array(self.resolve(product, "spellings").values, "str"))
        )
        stored = (
            name for meaning in self.meanings(product) if meaning.moieties for name in self._stored(meaning, role)
        )
        return AnyOf(role, [*stored, *split_ingredients(own["drug"].combine_chunks())[1].to_pylist()])

    def among(self, spellings: pa.Array, products: Sequence[Product]) -> list[set[str]]:
        """For each product, those of these distinct spellings that count as it. They need not be of suspect drugs."""
        counts = {"spellings": pa.table({"spellings": spellings, "cases": pa.repeat(1, len(spellings))})}
        stored = split_ingredients(split_spellings(counts["spellings"])["drug"].combine_chunks())[1].unique()
        counts["suspect_drugs"] = pa.table({"suspect_drugs": stored})
        others = DrugNames(counts.__getitem__)
        others.reported.reader = self.reported.reader
        return [others._spelt(self.meanings(product)) for product in products]

    def stands_for(self, products: Sequence[Product]) -> dict[str, str]:
        """By product key, the ingredients of each product whose name, such as a brand, does not spell them out."""
        meanings = {each.key: meaning for each in products if (meaning := self.meanings(each)[0]).kind != "name"}
        if not (others := {key: each for key, each in meanings.items() if each.ingredients != (each.name,)}):
            return {}
        names = pa.array([each.name for each in others.values()])
        spelt = mixtures(
            names, IngredientReader(Dictionary(), pa.array([], "str")).read(split_ingredients(names)[1].unique())
        )
        return {
            key: each.form if each.kind == "salt" else " + ".join(each.ingredients)
            for (key, each), own in zip(others.items(), spelt, strict=True)
            if own != each.moieties
        }

    def ingredients(self, product: Product) -> list[str]:
        """The product's ingredients, for a search of labels or literature."""
        return list(self.meanings(product)[0].ingredients)

    def nearest(self, name: str) -> list[str]:
        """Stored names that the user may have meant."""
        wanted, common = tidy(name), self.reported.commonest
        close = process.extract(wanted, self._common_list, scorer=fuzz.ratio, score_cutoff=70, limit=_NEAREST)
        longer = common.filter(pc.match_substring(common, wanted))[:_NEAREST].to_pylist() if wanted else []
        return list(dict.fromkeys([*(found for found, _, _ in close), *longer]))[:_NEAREST]

    def suggest(self, prefix: str) -> list[str]:
        """Ingredients and brands that begin so, the most reported first."""
        common = self.reported.commonest
        return list(common.filter(pc.starts_with(common, tidy(prefix)))[:_SUGGESTED].to_pylist())

    @cached_property
    def _common_list(self) -> list[str]:
        return list(self.reported.commonest.to_pylist())

    def read(self, names: Iterable[str]) -> dict[str, list[dict[str, Any]]]:
        """For each tidied name, its `listed` rows from `IngredientReader.read`. Stored names come from the cache."""
        wanted = set(names)
        if new := pa.array(wanted - self._readings.keys(), pa.string()):
            stored = self.reported.readings("suspect_drugs")
            tables = [stored.filter(pc.is_in(stored["name"], new))]
            if unread := new.filter(pc.invert(pc.is_in(new, tables[0]["name"]))):
                tables.append(self.reported.reader.read(unread))
            found: dict[str, list[dict[str, Any]]] = {name: [] for name in new.to_pylist()}
            for row in (row for table in tables for row in table.to_pylist() if row["listed"] and row["moiety"]):
                found[row["name"]].append(row)
            self._readings |= found
        return {name: self._readings[name] for name in wanted}

    def _meanings(self, product: Product) -> list[Meaning]:
        names = _names_of(product)
        readings = self.read(names)
        return [self._meaning(name, readings[name], product.brand_only) for name in names]

    def _meaning(self, name: str, rows: list[dict[str, Any]], brand_only: bool) -> Meaning:
        held = {row["moiety"]: row["ingredient"] for row in rows}
        first: dict[str, Any] = rows[0] if rows else {"form": name, "source": None}
        facts = (frozenset(held), tuple(sorted(held.values())), first["form"], first["source"])
        if not brand_only and held and first["source"] != DISPUTED and not len(self._vaccines.named(name)):
            is_salt = len(rows) == 1 and first["salt"] and first["form"] != first["ingredient"]
            meaning = Meaning(name, "combination" if len(held) > 1 else "salt" if is_salt else "ingredient", *facts)
            # Some brands are only ever written in brackets, within a longer name.
            if self._stored(meaning, "suspect_drugs") or not self._is_in_brackets(name):
                return meaning
        return Meaning(name, "name", *facts)

    @cached_property
    def _vaccines(self) -> Vaccines:
        return Vaccines(self.reported.spellings)

    def _is_in_brackets(self, name: str) -> bool:
        return bool(pc.any(pc.match_substring(self.reported.spellings["name"], f"({name})")).as_py())

    def _resolve(self, product: Product, role: DrugColumn) -> AnyOf:
        meanings = self.meanings(product)
        if role != "spellings":
            plain = [m for m in meanings if m.kind in ("ingredient", "salt")]
            stored = {name for meaning in plain for name in self._stored(meaning, role)}
            # Answer by role if possible. A brand or combination among the synonyms prevents that only if it adds
            # spellings.
            if len(plain) == len(meanings) or (plain and self._spelt(meanings) == self._spelt(plain)):
                return AnyOf(role, stored)
        return AnyOf("spellings", self._spelt(meanings))

    def _spelt(self, meanings: list[Meaning]) -> set[str]:
        """The reported spellings that count for any of these meanings."""
        return {each for meaning in meanings for each in self.spellings_of(meaning)["spelling"].to_pylist()}

    def _stored(self, meaning: Meaning, role: DrugColumn) -> set[str]:
        """The stored names that hold the meaning's first moiety."""
        readings = self.reported.readings(role)
        found = readings.filter(pc.equal(readings["moiety"], min(meaning.moieties)))
        if meaning.kind == "salt":
            found = found.filter(pc.starts_with(moieties(found["form"]), moieties(pa.scalar(meaning.form)).as_py()))
        return set(found["name"].to_pylist())

    def spellings_of(self, meaning: Meaning) -> pa.Table:
        """The rows of `ReportedNames.spellings` that count."""
        if meaning.kind == "name":
            return self._named(meaning)
        rows = self._holding(self._stored(meaning, "suspect_drugs"))
        if meaning.kind != "combination":
            return rows
        return rows.filter(pa.array([each == meaning.moieties for each in self._moieties_of(rows)], pa.bool_()))

    @cached_property
    def _parts(self) -> tuple[pa.Array, pa.Array]:
        return split_ingredients(self.reported.spellings["drug"].combine_chunks())

    def _holding(self, stored: Collection[str]) -> pa.Table:
        """The rows of `ReportedNames.spellings` that contain any of these stored names."""
        rows, parts = self._parts
        return self.reported.spellings.take(rows.filter(pc.is_in(parts, pa.array(stored, pa.string()))).unique())

    def _moieties_of(self, spellings: pa.Table) -> list[set[str]]:
        return mixtures(spellings["drug"].combine_chunks(), self.reported.readings("suspect_drugs"))

    def _named(self, meaning: Meaning) -> pa.Table:
        """Reports under this name, or under a longer one with the same ingredients, such as HUMIRA CF."""
        if len(vaccines := self._vaccines.named(meaning.name)):
            return vaccines
        spellings, wanted = self.reported.spellings, forms(pa.array([meaning.name]))[0].as_py()
        rows = spellings.filter(pc.match_substring(spellings["name"], meaning.name.partition(" ")[0]))
        names = forms(rows["name"].combine_chunks())
        parts = components(names)
        spelt_out = set(parts.filter(pc.equal(parts["form"], wanted))["row"].to_pylist())
        spelt_out |= set(pc.indices_nonzero(pc.match_substring(rows["name"], f"({meaning.name})")).to_pylist())
        counted = [
            row in spelt_out or form == wanted or (form.startswith(f"{wanted} ") and same == meaning.moieties)
            for row, (form, same) in enumerate(zip(names.to_pylist(), self._moieties_of(rows), strict=True))
        ]
        return rows.filter(pa.array(counted, pa.bool_()))


def _names_of(product: Product) -> list[str]:
    return list(dict.fromkeys(tidy_all(pa.array([product.name, *product.synonyms])).fill_null("").to_pylist()))
