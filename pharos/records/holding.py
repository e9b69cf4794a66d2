"""What an engine should hold of a source's cases. As a record, it lets records and cases check each other."""

from typing import ClassVar

from pharos.records.base import Record


class Holding(Record):
    """The id is the source's. It describes one engine's files or index, so a backup leaves it out."""

    kind: ClassVar[str] = "holding"
    # The engine's own fingerprint of the cases, as the last ingest left them.
    state: str = ""
    # Names this state in the cache. It is empty while cases are being added, and after that was interrupted.
    stamp: str = ""
    # The first stamp, and how many rows have been added in all: from these, how far two states are apart.
    origin: str = ""
    turnover: int = 0
    # The rows that are current, or a few more.
    rows: int = 0

    def is_near(self, earlier: "Holding", tolerance: float) -> bool:
        """Whether it has come from the earlier state by adding at most this share of that one's rows."""
        if self.stamp == earlier.stamp:
            return True
        return self.origin == earlier.origin and 0 < self.turnover - earlier.turnover <= tolerance * earlier.rows
