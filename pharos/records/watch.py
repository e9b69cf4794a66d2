"""What the last finished run saw of a source, so that the next one knows what is new."""

from datetime import date
from typing import ClassVar

from pharos.records.base import Record
from pharos.records.source import Period


class Watch(Record):
    """The id is the source's."""

    kind: ClassVar[str] = "watch"
    data_cut: str = ""
    cutoff: date | None = None
    # The fingerprints of the extracts that it saw, and the days that they covered.
    extracts: list[str] = []
    coverage: list[Period] = []
    # For each product, the first day that its baseline does not cover.
    watched_from: dict[str, date] = {}
    # Fingerprints: of each product's definition, and of all else that bears on a signal.
    products: dict[str, str] = {}
    rules: str = ""
    other_sources: str = ""
    warnings: list[str] = []
