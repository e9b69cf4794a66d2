"""Which cases, in which state, people have been told of, and in which way. A signal keeps those of its own pages."""

from datetime import date, datetime
from typing import ClassVar, Literal

from pharos.records.base import Record, Value

Way = Literal["baseline", "notice", "review"]
CaseState = Literal["non-serious", "serious", "fatal"]


class ToldCases(Value):
    drug: str
    way: Way
    state: CaseState
    # They have a designated or a targeted event.
    marked: bool
    # They are from before the product was watched, and so no evidence for a page.
    history: bool
    case_ids: list[str]


class Told(Record):
    """The cases that were serious, fatal or marked for the first time at one run. A source's ids sort by time."""

    kind: ClassVar[str] = "told"
    source: str
    data_cut: str
    run: str
    at: datetime
    # The days that the run added to the source.
    since: date
    until: date
    cases: list[ToldCases]
