"""A record of the cases that an engine should hold, so that a mismatch between cases and records is detected."""

from typing import ClassVar

from pharos.records.base import Record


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
