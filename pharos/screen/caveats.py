"""What a reader must know about a table travels with it, in its schema's metadata."""

import json
from collections.abc import Iterable

import pyarrow as pa

from pharos.screen.unresolved import name_caveats
from pharos.settings import Product
from pharos.store.dataset import Dataset

_KEY = b"notes"


def notes(table: pa.Table) -> list[str]:
    """Why figures are missing or may mislead: no background, no prior, an unknown name, an unfinished ingest."""
    return list(json.loads((table.schema.metadata or {}).get(_KEY, "[]")))


def noted(table: pa.Table, *more: str) -> pa.Table:
    return with_notes(table, [*notes(table), *more])


def with_notes(table: pa.Table, texts: Iterable[str]) -> pa.Table:
    all_notes = json.dumps(list(dict.fromkeys(texts)))
    return table.replace_schema_metadata({**(table.schema.metadata or {}), _KEY: all_notes})


def product_caveats(dataset: Dataset, *products: Product) -> list[str]:
    """What must stand beside these products' counts over all of a source's time: its gaps, and unresolved brands."""
    return [*dataset.source.caveats, *name_caveats(dataset, *products)]
