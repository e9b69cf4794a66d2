"""All of a source's drugs, one for each ingredient, each with the cases that asking for it by name gives."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.selection import AnyOf, DrugColumn
from pharos.screen.roles import in_role
from pharos.settings import Product
from pharos.store.dataset import Dataset
from pharos.vocabulary.ingredients import DISPUTED


def every_ingredient(dataset: Dataset, role: DrugColumn, watched: Sequence[Product] = ()) -> dict[str, AnyOf]:
    """A name that cannot be resolved is an ingredient of its own. A watched product brings its synonyms."""
    rows = dataset.drug_names.reported.kept(f"ingredients in role {role}", lambda: _table(dataset, role))
    found = {row["ingredient"]: AnyOf(row["column"], row["values"]) for row in rows.to_pylist()}
    special = [product for product in watched if product.key in found and (product.synonyms or product.brand_only)]
    return found | in_role(dataset, special, role)


def _table(dataset: Dataset, role: DrugColumn) -> pa.Table:
    names = dataset.drug_names
    readings = names.reported.readings(role)
    stored = defaultdict(list)
    for moiety, name in zip(readings["moiety"].to_pylist(), readings["name"].to_pylist(), strict=True):
        stored[moiety].append(name)
    titles = _titles(readings.filter(pc.field("listed") & (pc.field("moiety") != "")))
    asked = names.read(titles.values())
    found, others = {}, {}
    for moiety, title in titles.items():
        # Nearly every title means just its moiety. One that is also a brand, or is disputed, is asked for in full.
        meant = [(row["moiety"], row["salt"], row["source"] == DISPUTED) for row in asked[title]]
        if meant == [(moiety, False, False)]:
            found[title] = AnyOf(role, stored[moiety])
        else:
            others[title] = Product(name=title)
    resolved = in_role(dataset, list(others.values()), role)
    found |= {title: resolved[product.key] for title, product in others.items()}
    columns = [list(found), [each.column for each in found.values()], [each.values for each in found.values()]]
    return pa.table(
        columns, pa.schema({"ingredient": pa.string(), "column": pa.string(), "values": pa.list_(pa.string())})
    )


def _titles(readings: pa.Table) -> dict[str, str]:
    """For each moiety, one of its spellings: a known one if there is any, and an acid rather than its -ate."""
    keys = {"known": readings["source"].is_valid(), "acid": pc.ends_with(readings["ingredient"], " ACID")}
    ranked = pa.table(keys | {name: readings[name] for name in ("ingredient", "moiety")})
    ranked = ranked.sort_by([("known", "ascending"), ("acid", "ascending"), ("ingredient", "descending")])
    return dict(zip(ranked["moiety"].to_pylist(), ranked["ingredient"].to_pylist(), strict=True))
