"""What a reader must know about a table travels with it, in its schema's metadata."""

import json

import pyarrow as pa

from pharos.common.countries import EU, EU_MEMBERS, country_name
from pharos.common.errors import UsageError
from pharos.common.wording import counted
from pharos.records.cases.selection import AnyOf
from pharos.screen.request import Filters
from pharos.screen.unresolved import name_caveats
from pharos.settings import Product
from pharos.store.dataset import Dataset

_KEY = b"notes"


def notes(table: pa.Table) -> list[str]:
    """Why figures are missing or may mislead: no background, no prior, an unknown name, an unfinished ingest."""
    return list(json.loads((table.schema.metadata or {}).get(_KEY, "[]")))


def noted(table: pa.Table, *more: str) -> pa.Table:
    all_notes = json.dumps(list(dict.fromkeys([*notes(table), *more])))
    return table.replace_schema_metadata({**(table.schema.metadata or {}), _KEY: all_notes})


def product_caveats(dataset: Dataset, *products: Product) -> list[str]:
    """What must stand beside these products' counts over all of a source's time: its gaps, and unresolved brands."""
    return [*dataset.source.caveats, *name_caveats(dataset, *products)]


def filter_caveats(dataset: Dataset, filters: Filters) -> list[str]:
    """What these filters cannot see in this source. Raises `UsageError` if that is everything."""
    gaps = dataset.source.caveats_between(filters.since, filters.until)
    return [*gaps, *_only_eu(dataset, filters), *_unranked(dataset, filters)]


def _only_eu(dataset: Dataset, filters: Filters) -> list[str]:
    members = [code for code in filters.countries if code in EU_MEMBERS]
    if not members or EU in filters.countries:
        return []
    anywhere = filters.model_copy(update={"countries": ()}).narrow(dataset.everything)
    if not (cases := dataset.total(anywhere.where(AnyOf("country", [EU])), keep=True)):
        return []
    return [
        f"Left out: {counted(cases, 'case')} of source {dataset.source.id} whose country is given only as EU, and may "
        f"be {' or '.join(map(country_name, members))}. Ask for the country EU to count them with all its members."
    ]


def _unranked(dataset: Dataset, filters: Filters) -> list[str]:
    if filters.role != "primary":
        return []
    ranked = dataset.count(dataset.everything, "primary_drugs", keep=True)["primary_drugs"]
    if not len(ranked):
        raise UsageError(f"Source {dataset.source.id} ranks no suspects, so no drug in it is the primary suspect.")
    unranked = filters.narrow(dataset.everything).without(AnyOf("primary_drugs", ranked.to_pylist()))
    if not (cases := dataset.total(unranked, keep=True)):
        return []
    return [f"No drug is ranked as the primary suspect in {counted(cases, 'case')} of source {dataset.source.id}."]
