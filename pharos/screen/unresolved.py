"""Brands whose ingredient nothing gives: they may hide a product's cases, and a count must say so."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.wording import commonest_names, counted, some
from pharos.records.cases.selection import AnyOf, DrugColumn
from pharos.settings import Product
from pharos.store.dataset import Dataset

# An extract is a listing of one product if this share of its cases name it. A guess.
_LISTING_SHARE = 0.9
_EXAMPLES = 3


def name_caveats(dataset: Dataset, *products: Product, role: DrugColumn = "suspect_drugs") -> list[str]:
    """What must stand beside the counts of these products or, with none, of all ingredients."""
    names = dataset.drug_names
    unresolved = names.reported.unresolved(role)
    if products and len(unresolved):
        # A count of the reports under one name misses nothing, and no product hides behind its own names.
        exposed = [names.resolve(product, role).values for product in products if not product.brand_only]
        own = set(exposed[0]).intersection(*exposed) if exposed else unresolved["name"].to_pylist()
        unresolved = _without(unresolved, list(own))
    longer = [note for product in products if (note := _longer_names(dataset, product, role))]
    if not len(unresolved):
        return longer
    cases = min(pc.sum(unresolved["cases"]).as_py(), dataset.total(dataset.everything, keep=True))
    return [
        f"Counts may be too low: in source {dataset.source.id}, {counted(len(unresolved), 'drug name')} in up to "
        f"{counted(cases, 'case')} cannot be resolved to an ingredient, and may be brands. "
        f"{_remedy(dataset)}{_examples(unresolved)}",
        *longer,
    ]


def _longer_names(dataset: Dataset, product: Product, role: DrugColumn) -> str | None:
    """Whoever asks for tenofovir may mean tenofovir disoproxil, if that is what most of the cases have."""
    names = dataset.drug_names
    if (meaning := names.meanings(product)[0]).kind != "ingredient":
        return None
    readings, stored = names.reported.readings(role), names.resolve(product, role)
    rows = readings.filter(pc.starts_with(readings["ingredient"], f"{meaning.name} "))
    if not len(rows := _without(rows.filter(rows["source"].is_valid()), list(stored.values))):
        return None
    own, others = (
        dataset.total(dataset.everything.where(each)) for each in (stored, AnyOf(role, rows["name"].to_pylist()))
    )
    if others <= own:
        return None
    ingredients = some(sorted(set(rows["ingredient"].to_pylist())), _EXAMPLES)
    return (
        f"Not counted as {meaning.name}: {counted(others, 'case')} of source {dataset.source.id} with {ingredients}. "
        "To count such an ingredient, name it in full, or add it to the product's `synonyms`."
    )


def hidden_products(dataset: Dataset, watched: Sequence[Product]) -> dict[str, str]:
    """By key, the products that this source never names but may hold under a brand, and what to tell the operator.

    A case that names another watched product is accounted for, and so is a listing of one known ingredient.
    """
    names = dataset.drug_names
    found = names.resolve_all(watched)
    absent = [product for product in watched if not found[product.key].values and not product.brand_only]
    unresolved = names.reported.unresolved("suspect_drugs")
    if not absent or not len(unresolved) or _lists_one_ingredient(dataset):
        return {}
    strays = dataset.everything.where(AnyOf("suspect_drugs", unresolved["name"].to_pylist()))
    strays = strays.without(*(stored for stored in found.values() if stored.values))
    counts = dataset.count(strays, "suspect_drugs").rename_columns(["name", "cases"])
    if not len(brands := counts.filter(pc.is_in(counts["name"], unresolved["name"]))):
        return {}
    examples = _examples(brands.sort_by([("cases", "descending"), ("name", "ascending")]))
    cases = counted(dataset.total(strays), "case")
    return {
        product.key: f"The product {product.key} matches no case in source {dataset.source.id}, but may be hidden in "
        f"{cases} under brands that cannot be resolved to an ingredient. {_remedy(dataset)}{examples}"
        for product in absent
    }


def listings_of(dataset: Dataset, product: Product) -> list[bool]:
    """For each of the source's extracts, whether it is a listing of this product's cases."""
    named, sizes = (
        {row["extract"]: row["cases"] for row in dataset.count(cases, "extract", keep=True).to_pylist()}
        for cases in (dataset.everything.where(dataset.product(product)), dataset.everything)
    )
    return [named.get(extract, 0) >= _LISTING_SHARE * size for extract, size in sizes.items()]


def _lists_one_ingredient(dataset: Dataset) -> bool:
    counts = dataset.count(dataset.everything, "suspect_drugs", keep=True)
    commonest = counts.sort_by([("cases", "descending")])["suspect_drugs"][0].as_py()
    is_known = commonest not in dataset.drug_names.reported.unresolved("suspect_drugs")["name"].to_pylist()
    return is_known and all(listings_of(dataset, Product(name=commonest)))


def _without(unresolved: pa.Table, names: list[str]) -> pa.Table:
    return unresolved.filter(pc.invert(pc.is_in(unresolved["name"], pa.array(names, pa.string()))))


def _examples(names: pa.Table) -> str:
    return commonest_names(names["name"].to_pylist())


def _remedy(dataset: Dataset) -> str:
    if dataset.drug_names.reported.has_files:
        return "If one is your product, add it to the product's `synonyms`."
    return "Run `pharos fetch names` for FDA's lists of brands, or add `synonyms` to the product."
