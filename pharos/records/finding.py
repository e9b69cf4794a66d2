"""What detection hands on: the news in the change log, and the excesses of cases that it found."""

from typing import ClassVar

from pydantic import ConfigDict

from pharos.records.base import Record, Value
from pharos.records.figures import Rise
from pharos.records.signal import SignalLevel


class Finding(Value):
    """An excess of one product's cases, in one source, under one name."""

    model_config = ConfigDict(frozen=True)

    source: str
    drug: str
    level: SignalLevel
    reaction: str
    rise: Rise
    # Its case ids, and whether each is fatal. `rise.cases` counts patients, so it may be lower.
    cases: dict[str, bool]
    deaths: int
    # Its terms, commonest first, and how many of its cases have the reaction only in their narrative.
    terms: list[str]
    from_narratives: int = 0
    why_now: str
    pages: bool = False
    # Why it does not page, though it is beyond chance.
    held_back: str | None = None
    co_suspects: list[str] = []
    # Other names under which the same cases stand out.
    related: list[str] = []
    # If this is part of a wave of reports, the signal whose page began it. This becomes an update to that page.
    wave: str | None = None


class PagedCase(Record):
    """Records that a case was in a page. It takes effect only once the signal has a page whose key is `page`."""

    kind: ClassVar[str] = "paged_case"
    source: str
    drug: str
    case_id: str
    fatal: bool
    signal_id: str
    page: str
    # The log position of the ingest that brought the case. If that ingest is undone, the case can page again.
    position: int | None = None
