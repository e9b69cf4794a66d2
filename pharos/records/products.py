"""The products that runs have watched, by which a rename is told from a removal."""

from typing import ClassVar

from pharos.records.base import Record, Value


class KnownProduct(Value):
    synonyms: list[str] = []
    brand_only: bool = False


class KnownProducts(Record):
    """There is one. A product that leaves the settings stays here, as it was last defined."""

    kind: ClassVar[str] = "known_products"
    id: str = "all"
    # By the product's key.
    known: dict[str, KnownProduct] = {}
