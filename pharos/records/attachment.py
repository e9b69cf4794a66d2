"""A file or link that is kept with a signal. All of it is patient-level."""

from datetime import datetime
from typing import ClassVar

from pharos.records.audit import Audited
from pharos.records.base import Record
from pharos.records.review import Completion


class Attachment(Audited):
    kind: ClassVar[str] = "attachment"
    signal_id: str
    name: str
    at: datetime
    actor: str
    # A link has an address. A file has a size, a hash and as many `AttachmentPart`s as `parts` says.
    url: str | None = None
    size: int = 0
    sha256: str | None = None
    parts: int = 0
    removed: Completion | None = None


class AttachmentPart(Record):
    """A piece of a file, in Base64. Small pieces keep each request to an engine, and each batch of a backup, small."""

    kind: ClassVar[str] = "attachment_part"
    data: str
