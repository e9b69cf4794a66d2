"""Small records that PHAROS keeps about its own work."""

from datetime import date
from typing import ClassVar

from pharos.records.base import Record, Value


class Cursor(Record):
    """How far FAERS, openFDA, the name files or the inbox have been read."""

    kind: ClassVar[str] = "cursor"
    # The receipt date to resume from. That day is read again, since it may have been incomplete.
    reached: date | None = None
    # The first date of an unfinished pass through the API's pages.
    begun: date | None = None
    # The date of openFDA's last update, as of our last complete pass.
    last_updated: str | None = None
    # The FAERS quarters that are stored; or openFDA's bulk partitions, each with its count and size at the time.
    partitions: list[str] = []
    # The name files in use, each with its SHA-256; or the inbox's folders of done files, each with its state.
    files: dict[str, str] = {}


class Holding(Record):
    """What the engine should hold of the source with this id. It is specific to one engine, so backups omit it."""

    kind: ClassVar[str] = "holding"
    # The engine's own fingerprint of the cases, as the last ingest left them.
    state: str = ""
    # Random, and new with each change. It is empty while cases are being changed, and after that was interrupted.
    stamp: str = ""
    # The log's last position, and the stamps of the latest changes by their last positions.
    position: int = 0
    stamps: dict[int, str] = {}

    def stamp_at(self, position: int) -> str | None:
        """Identifies the log up to this position. It differs if, say, a restored snapshot was continued differently."""
        return self.stamps.get(min((end for end in self.stamps if end >= position), default=-1))


class FittedPrior(Record):
    """EBGM's prior for the source with this id, as the last run fitted it: `parameters`, or else a `failure`."""

    kind: ClassVar[str] = "prior"
    position: int = 0
    # A fingerprint of the names and settings that it was fitted with.
    definitions: str = ""
    parameters: list[float] = []
    failure: str = ""


class KnownProduct(Value):
    synonyms: list[str] = []
    brand_only: bool = False


class KnownProducts(Record):
    """Every product that runs have watched, as it was last defined. It tells a rename from a removal."""

    kind: ClassVar[str] = "known_products"
    id: str = "all"
    # By the product's key.
    known: dict[str, KnownProduct] = {}


class Remark(Record):
    """A message for the operator about something that PHAROS did by itself. It is stored until HERALD sends it."""

    kind: ClassVar[str] = "remark"
    text: str
