"""What an engine should hold of a source's cases. As a record, it lets records and cases check each other."""

from typing import ClassVar

from pharos.records.base import Record


class Holding(Record):
    """The id is the source's. It describes one engine's files or index, so a backup leaves it out."""

    kind: ClassVar[str] = "holding"
    # The engine's own fingerprint of the cases, as the last ingest left them.
    state: str = ""
    # Random, and new with each change. It is empty while cases are being changed, and after that was interrupted.
    stamp: str = ""
    # The log's last position, and the stamps of the latest changes by their last positions.
    position: int = 0
    stamps: dict[int, str] = {}

    def stamp_at(self, position: int) -> str | None:
        """Tells the log up to this position from any other, such as one that went on from a restored snapshot."""
        return self.stamps.get(min((end for end in self.stamps if end >= position), default=-1))
