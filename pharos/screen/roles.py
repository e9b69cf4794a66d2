"""A product's cases in one role, and the cases of several products together.

Ingredients are stored for each role. A brand or a combination is known by how a drug was reported, which is stored
for suspect drugs only. For another role the cases are therefore read, and the product becomes a list of their ids.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.derive import in_each_role
from pharos.records.cases.schema import SPELLING_SEPARATOR
from pharos.records.cases.selection import AnyOf, DrugColumn
from pharos.settings import Product
from pharos.store.dataset import Dataset


def in_role(dataset: Dataset, products: Sequence[Product], role: DrugColumn) -> dict[str, AnyOf]:
    """By each product's key, what selects its cases."""
    found = dataset.drug_names.resolve_all(products, role)
    by_spelling = [product for product in products if found[product.key].column == "spellings"]
    if role in ("suspect_drugs", "spellings") or not by_spelling:
        return found
    possible = AnyOf(role, (name for each in by_spelling for name in dataset.drug_names.containing(each, role).values))
    cases = dataset.find(
        dataset.everything.where(possible), ["case_id", "drugs.role", "drugs.name", "drugs.ingredients"]
    )
    lists = cases["drugs"].combine_chunks()
    chosen = in_each_role(lists)[role]
    drugs, ids = lists.flatten().filter(chosen), cases["case_id"].take(pc.list_parent_indices(lists).filter(chosen))
    parts = drugs.field("name"), drugs.field("ingredients")
    spellings = pc.binary_join_element_wise(*parts, SPELLING_SEPARATOR, null_handling="replace")
    for product, own in zip(by_spelling, dataset.drug_names.among(spellings.unique(), by_spelling), strict=True):
        named = np.asarray(pc.is_in(spellings, pa.array(own, pa.string())))
        found[product.key] = AnyOf("case_id", ids.filter(named).to_pylist())
    return found


def union(dataset: Dataset, products: Sequence[Product], stored: Mapping[str, AnyOf]) -> AnyOf:
    """The cases with any of these products, each once. `stored` is what `in_role` gave."""
    conditions = [stored[product.key] for product in products]
    if {condition.column for condition in conditions} == {"suspect_drugs", "spellings"}:
        conditions = [dataset.product(product, "spellings") for product in products]
    return either(dataset, conditions)


def either(dataset: Dataset, conditions: Sequence[AnyOf]) -> AnyOf:
    """The cases that meet any of these conditions."""
    column, *others = {condition.column for condition in conditions}
    if not others:
        return AnyOf(column, (value for condition in conditions for value in condition.values))
    found = dataset.find_each(dataset.everything, conditions, ["case_id"])
    return AnyOf("case_id", (case_id for _, cases in found for case_id in cases["case_id"].to_pylist()))
