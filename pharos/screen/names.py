"""From the names in a request to what is stored, with a note for each that no case has."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import nearest_names, product_key
from pharos.records.cases.names import tidy
from pharos.records.cases.selection import AnyOf, DrugColumn
from pharos.records.signal import Level
from pharos.screen.filtering import nearest_terms
from pharos.screen.request import Filters
from pharos.screen.roles import in_role, union
from pharos.screen.unresolved import name_caveats
from pharos.settings import Product, Settings
from pharos.store.dataset import Dataset

# The last note wherever a brand stands for its ingredient. Each interface puts its own way to ask in its place.
BRAND_ALONE = "To count only the reports that name the brand, set brand_only."


def counted_as(name: str, drugs: str) -> str:
    return f"{name} is counted as {drugs}, under any name."


class Names:
    def __init__(self, dataset: Dataset, settings: Settings, filters: Filters) -> None:
        self._dataset, self._settings, self._filters = dataset, settings, filters
        classes = (*settings.vocabulary.classes.items(), *filters.classes)
        self._classes = {tidy(name): drugs for name, drugs in classes}
        self.notes: list[str] = []
        # What each brand or class that was asked for is counted as.
        self.counted_as: dict[str, str] = {}

    def drugs(
        self, names: Sequence[str], role: DrugColumn | None = None, *, needed: Callable[..., bool] = any
    ) -> dict[str, AnyOf]:
        """The drugs and classes that some case names, in the filters' role unless another is given.

        `needed` is `any` or `all`: with fewer found, `NotFound` is raised.
        """
        role = role or self._filters.drug_column
        members = {tidy(name): self.products(name) for name in names}
        products = list(dict.fromkeys(product for each in members.values() for product in each))
        if not products:
            return {}
        stored = in_role(self._dataset, products, role)
        found = {name: union(self._dataset, each, stored) for name, each in members.items()}
        doubts = name_caveats(self._dataset, *products, role="suspect_drugs" if role == "spellings" else role)
        try:
            found = self._known(found, needed, self._unknown_drug)
        except NotFound as unknown:
            raise NotFound("\n".join([str(unknown), *doubts])) from None
        self._explain({name: members[name] for name in found}, stored)
        self.notes += doubts
        return found

    def any_drug(self, names: Sequence[str], *, needed: Callable[..., bool] = any) -> AnyOf:
        """The cases with any of these drugs or classes."""
        self.drugs(names, needed=needed)
        products = [product for name in names for product in self.products(name)]
        return union(self._dataset, products, in_role(self._dataset, products, self._filters.drug_column))

    def products(self, name: str) -> list[Product]:
        """The drugs of a class, or else the one drug of this name."""
        if tidy(name) in self._classes and any(each.key == product_key(name) for each in self._settings.products):
            raise UsageError(f"{tidy(name)} is both a watched product and a class of drugs. Rename the class.")
        products = [self._settings.product(each) for each in self._classes.get(tidy(name), [name])]
        brands = self._dataset.drug_names.stands_for(products) if self._filters.brand_only else {}
        return [each.model_copy(update={"brand_only": True}) if each.key in brands else each for each in products]

    def reactions(self, names: Sequence[str], level: Level) -> dict[str, AnyOf]:
        vocabulary = self._dataset.vocabulary
        known = vocabulary.groups if level == "group" else self._dataset.stored_terms
        wanted = [tidy(name) if level == "group" else vocabulary.preferred(tidy(name)) for name in names]
        found = {name: self._dataset.reaction(name, level) if name in known else AnyOf("terms", []) for name in wanted}

        def explain(name: str) -> str:
            if level == "term" and name in vocabulary.groups:
                return f"{name} is a reaction group and no reported term: ask for groups instead of terms."
            return self._unknown(name, []) + nearest_terms(name, list(known))

        return self._known(found, any, explain)

    def labelled(self, pairs: pa.Table) -> pa.Table:
        """With a column `counted_as`, if any drug in it is a class or a brand that stands for its ingredient."""
        if not self.counted_as or self.counted_as.keys().isdisjoint(pairs["drug"].unique().to_pylist()):
            return pairs
        drugs = pairs["drug"].combine_chunks().dictionary_encode()
        meanings = pa.array(map(self.counted_as.get, drugs.dictionary.to_pylist()), pa.string())
        return pairs.append_column("counted_as", meanings.take(drugs.indices))

    def _explain(self, members: dict[str, list[Product]], stored: dict[str, AnyOf]) -> None:
        brands = self._dataset.drug_names.stands_for([product for each in members.values() for product in each])
        for name, products in members.items():
            if name in self._classes:
                drugs = (brands.get(each.key, each.key) for each in products)
                self.counted_as[name] = ", ".join(dict.fromkeys(drugs))
                self.notes += [self._unknown_drug(each.key) for each in products if not stored[each.key].values]
            elif products[0].key in brands:
                self.counted_as[name] = brands[products[0].key]
        self.notes += [*map(counted_as, brands, brands.values()), *[BRAND_ALONE] * bool(brands)]

    def _known(
        self, found: dict[str, AnyOf], needed: Callable[..., bool], explain: Callable[[str], str]
    ) -> dict[str, AnyOf]:
        missing = [explain(name) for name, stored in found.items() if not stored.values]
        if missing and not needed(stored.values for stored in found.values()):
            raise NotFound("\n".join(missing))
        self.notes += missing
        return {name: stored for name, stored in found.items() if stored.values}

    def _unknown_drug(self, name: str) -> str:
        if name in self._classes:
            return self._unknown(f"any drug of the class {name}", [])
        return self._unknown(name, self._dataset.drug_names.nearest(name))

    def _unknown(self, name: str, nearest: Sequence[str]) -> str:
        return f"No case in source {self._dataset.source.id} has {name}.{nearest_names(nearest)}"
