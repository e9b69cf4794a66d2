"""What a reader is: something that recognises its files, and turns each extract into tables of reports."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from pharos.records.base import Value
from pharos.records.source import Period
from pharos.settings import Settings
from pharos.sources.members import Member

if TYPE_CHECKING:
    import pyarrow as pa


class SetAside(Value):
    """A line or record that could not be read. `why` quotes no patient-level data."""

    file: str
    line: int | None
    why: str
    # False for a line that is only part of a report, such as one drug.
    whole_report: bool = True
    # More than one where `line` is the first of many with the same cause.
    count: int = 1

    def __str__(self) -> str:
        line = f", line {self.line}" if self.line else ""
        more = f" and {self.count - 1:,} more" if self.count > 1 else ""
        return f"{self.file}{line}{more}: {self.why}"


class ColumnsRead(Value):
    """A table's headers, and what was made of them."""

    # Each column of the case model, and the headers that it was read from.
    used: dict[str, list[str]]
    ignored: list[str]


@dataclass
class Extract(ABC):
    """The files that are read together, and refused together: a FAERS quarter, an XML file, a table."""

    format: ClassVar[str]
    # Its periods come from its name, so they are checked against its reports: it may be only a sample.
    named_for_periods: ClassVar[bool] = False
    # Its reports are filed by first receipt, where most formats file a follow-up under the day on which it came.
    dated_by_first_receipt: ClassVar[bool] = False
    name: str
    members: list[Member]
    # Where its cases go unless the user says otherwise, and whether it has a background until its cases are counted.
    source: str
    background: bool
    # `read` may add to these. With no periods, the extract covers the span of its reports' receipt dates.
    periods: list[Period] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    # False for a sample or a search result, whose dates say nothing of what is covered.
    covers_its_dates: bool = field(default=True, kw_only=True)
    # It holds only a share of its days' reports.
    partial: bool = field(default=False, kw_only=True)
    # `read` fills these in for a table.
    columns: ColumnsRead | None = field(default=None, kw_only=True)
    from_company: bool = field(default=False, kw_only=True)
    # Versions that later ones in the same file replace. They go into the change log, but are not counted as reports.
    earlier_versions: list["pa.Table"] = field(default_factory=list, kw_only=True)

    def fingerprint(self) -> str:
        """Names the content, wherever it lies and however it is packed. An extract is stored once under this."""
        content = sorted((member.size, member.checksum()) for member in self.members)
        return hashlib.sha256(repr(content).encode()).hexdigest()[:16]

    @abstractmethod
    def read(self) -> Iterator["pa.Table"]:
        """Tables with columns of `REPORT`, at least `case_id` and `revision`. Raises `InputError` to refuse."""


Reader = Callable[[Sequence[Member], Settings], list[Extract]]
"""Given the members that no earlier reader took, returns extracts for those in its format."""
