"""Reconciliation: which of a product's serious cases in the public sources the team has among its own."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import pyarrow as pa
from pydantic import JsonValue

from pharos import duplicates
from pharos.common.errors import NotFound, UsageError
from pharos.home import Home
from pharos.records.cases.selection import NON_SERIOUS, AnyOf
from pharos.review.links import link_to
from pharos.settings import Product
from pharos.store.dataset import Dataset

_TEXTS = pa.list_(pa.string())
_COPIED = ("case_id", "report_date", "country", "age_years", "sex", "outcomes", "terms", "sender", "sender_case_id")
_MATCHED = pa.schema({"matched": pa.bool_(), "own_sources": _TEXTS, "own_cases": _TEXTS, "ground": pa.string()})


def reconcile(
    home: Home, products: Sequence[Product], actor: str, source: str | None = None, since: date | None = None
) -> pa.Table:
    """A row for each product and serious case: those without a match first, and then the newest.

    `ground` is that of the strongest link to one of the team's cases, as `pharos duplicates` gives it.
    """
    sources = [each for each in home.sources() if not source or each.own or each.id == home.dataset(source).source.id]
    own, public = {each.id for each in sources if each.own}, [each.id for each in sources if not each.own]
    if not own:
        raise NotFound("None of the team's own cases is loaded, so there is nothing to reconcile with.")
    if not public:
        raise NotFound("Reconciliation needs a public source, such as FAERS, beside the team's own cases.")
    if not products:
        raise UsageError("Name a product, or list [[products]] in pharos.toml.")
    datasets = [home.dataset(name) for name in public]
    table = pa.concat_tables(_rows(home, dataset, each, own, since) for each in products for dataset in datasets)
    facts: JsonValue = {"source": ", ".join(public), "cases": len(table)}
    home.audit.append(home.audit.event(actor, "cases listed", ", ".join(each.key for each in products), new=facts))
    return table.sort_by([("drug", "ascending"), ("matched", "ascending"), ("report_date", "descending")])


def _rows(home: Home, dataset: Dataset, product: Product, own: set[str], since: date | None) -> pa.Table:
    """A case whose source does not say whether it is serious counts as serious."""
    wanted = replace(dataset.everything, scope="live", since=since).where(dataset.product(product))
    cases, source = dataset.find(wanted.without(AnyOf("seriousness", [NON_SERIOUS])), _COPIED), dataset.source.id
    rows = []
    for case, patient in duplicates.update(home).patients([(source, id) for id in cases[0].to_pylist()]).items():
        links = {other: link for other, link in link_to(patient, case).items() if other[0] in own}
        rows.append(
            {
                "matched": bool(links),
                "own_sources": [name for name, _ in links],
                "own_cases": [id for _, id in links],
                "ground": next((link.ground for link in links.values()), None),
            }
        )
    matches = pa.Table.from_pylist(rows, _MATCHED)
    about = {"drug": pa.repeat(product.key, len(cases)), "source": pa.repeat(source, len(cases))}
    return pa.table(about | {name: table[name] for table in (cases, matches) for name in table.column_names})
