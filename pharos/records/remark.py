"""A message for the operator about something that PHAROS did by itself, such as an upgrade."""

from typing import ClassVar

from pharos.records.base import Record


class Remark(Record):
    """Stored until HERALD has passed it on."""

    kind: ClassVar[str] = "remark"
    text: str
