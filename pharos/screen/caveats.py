"""What a reader must know about a table travels with it, in its schema's metadata."""

import json
from collections.abc import Iterable, Iterator, Sequence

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
    """What must stand beside these products' counts over all of a source's time: its gaps, and what brands mean."""
    return [*dataset.source.caveats, *_wider_than_the_brand(dataset, products), *name_caveats(dataset, *products)]


def _wider_than_the_brand(dataset: Dataset, products: Sequence[Product]) -> Iterator[str]:
    brands = dataset.drug_names.stands_for(products)
    for product in (each for each in products if each.key in brands):
        whole, alone = (
            dataset.total(dataset.everything.where(dataset.product(each)), keep=True)
            for each in (product, product.model_copy(update={"brand_only": True}))
        )
        if alone < whole:
            yield (
                f"{product.key} is counted as {brands[product.key]}, under any name: {alone:,} of its {whole:,} cases "
                f"in source {dataset.source.id} name the brand. To count only those, set the product's `brand_only`."
            )
