"""Records under their products' present names, from the moment that the settings change.

Two products are the same if they share a name or a synonym. The next run stores the new names (`review.renaming`).
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pharos.common.wording import product_key
from pharos.records.audit import AuditEntry
from pharos.records.bookkeeping import KnownProducts
from pharos.records.evidence import Label
from pharos.settings import Product
from pharos.store.engines.base import RecordStore, Row, Where

# The fields, in any record and at any depth, that hold a product's name, a list of them, or a mapping by them.
_FIELDS = {"drug", "drugs", "products", "co_suspects"}


def renames(known: KnownProducts, products: Sequence[Product]) -> dict[str, str]:
    """From each name that records may be stored under to the watched product that has taken it over."""
    watched = {product.key for product in products}
    owners = {product_key(name): product.key for product in reversed(products) for name in product.synonyms}
    owners |= {key: key for key in watched}
    followed = {(name, key) for key, each in known.known.items() for name in each.synonyms}
    found = {name: key for name, key in owners.items() if (name, key) not in followed}
    for key, each in known.known.items():
        if heirs := [owners[name] for name in (key, *each.synonyms) if name in owners]:
            found[key] = heirs[0]
    return {old: new for old, new in found.items() if old not in watched}


class RenamedRecords:
    """A `RecordStore` that reads the new names. Whatever is saved again has them."""

    def __init__(self, stored: RecordStore, names: Mapping[str, str]) -> None:
        self.stored, self.names = stored, names
        self.kinds, self.write, self.append, self.delete = stored.kinds, stored.write, stored.append, stored.delete
        self.tokens = stored.tokens

    def read(self, kind: str, id: str) -> Row | None:
        row = self.stored.read(kind, id)
        if not row and kind == Label.kind:
            earlier = filter(None, (self.stored.read(kind, old) for old in self._earlier([id])))
            return next((Row(id, json.dumps(json.loads(each.json) | {"id": id})) for each in earlier), None)
        return row and self.renamed(kind, row)

    def last(self, kind: str) -> Row | None:
        row = self.stored.last(kind)
        return row and self.renamed(kind, row)

    def scan(self, kind: str, where: Where, omit: Sequence[str] = ()) -> Iterator[Row]:
        if not isinstance(wanted := where.get("drug", False), bool):
            drugs = [self.names.get(name, name) for name in ([wanted] if isinstance(wanted, str) else wanted)]
            where = {**where, "drug": [*drugs, *self._earlier(drugs)]}
        return (self.renamed(kind, row) for row in self.stored.scan(kind, where, omit))

    def renamed(self, kind: str, row: Row) -> Row:
        """The same object if it has no old name. The audit log keeps the names that it was written with."""
        if kind == AuditEntry.kind:
            return row
        record = json.loads(row.json)
        changed = self._within(record)
        return row if changed == record else row._replace(json=json.dumps(changed))

    def _earlier(self, drugs: Sequence[str]) -> list[str]:
        return [old for old, new in self.names.items() if new in drugs]

    def _within(self, value: Any, is_name: bool = False) -> Any:
        if isinstance(value, dict):
            return {
                self._within(key, is_name): inner if key == "pending_audit" else self._within(inner, key in _FIELDS)
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [self._within(each, is_name) for each in value]
        return self.names.get(product_key(value), value) if is_name and isinstance(value, str) else value
