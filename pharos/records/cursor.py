"""How far FAERS, openFDA, the name files or the inbox have been read."""

from datetime import date
from typing import ClassVar

from pharos.records.base import Record


class Cursor(Record):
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
