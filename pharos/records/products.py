"""The products that runs have watched, kept so that a rename can be distinguished from a removal."""

from typing import ClassVar

from pharos.records.base import Record, Value


class KnownProduct(Value):
    synonyms: list[str] = []
    brand_only: bool = False


class KnownProducts(Record):
    """A home has one such record. A product that leaves the settings stays here, as it was last defined."""

    kind: ClassVar[str] = "known_products"
    id: str = "all"
    # By the product's key.
    known: dict[str, KnownProduct] = {}
