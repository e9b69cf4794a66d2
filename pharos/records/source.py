"""What a source holds: its extracts, and the periods that they cover."""

import hashlib
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import ClassVar

from pharos.records.audit import Audited
from pharos.records.base import Value

DAY = timedelta(days=1)
QUIET_SPELL = timedelta(days=45)
"""Between extracts that are dated only by their reports, this long without one is no gap in the data."""
_PUBLIC_SOURCES = {"fda", "vaers", "eudravigilance"}
_PUBLIC_FORMATS = {"FAERS ASCII", "openFDA JSON", "FAERS dashboard export", "VAERS", "EudraVigilance listing"}


class Period(Value):
    """Both days are included."""

    start: date
    end: date


class Ingested(Value):
    """One extract: a FAERS quarter, an XML file, a table."""

    fingerprint: str
    name: str
    format: str
    reports: int
    set_aside: int
    periods: list[Period]
    # The periods come from the reports' dates, since the files do not state them.
    inferred: bool = False
    last_receipt: date | None = None
    at: datetime


class Source(Audited):
    kind: ClassVar[str] = "source"
    # False for a collection made around the team's own products, where ratios would mean nothing.
    background: bool = True
    extracts: list[Ingested] = []
    unfinished: list[Ingested] = []
    cases: int = 0
    incomplete_cases: int = 0

    @property
    def own(self) -> bool:
        """The team's own cases, whose receipt starts a reporting clock, and not those of a public database."""
        return self.id not in _PUBLIC_SOURCES and not any(each.format in _PUBLIC_FORMATS for each in self.extracts)

    @property
    def coverage(self) -> list[Period]:
        """The covered days, as separate periods in order."""
        merged: list[Period] = []
        reach = date.min
        spans = sorted((p.start, p.end, extract.inferred) for extract in self.extracts for p in extract.periods)
        for start, end, inferred in spans:
            if merged and start <= (reach if inferred else merged[-1].end) + DAY:
                merged[-1].end = max(merged[-1].end, end)
            else:
                merged.append(Period(start=start, end=end))
            reach = max(reach, end + QUIET_SPELL)
        return merged

    @property
    def gaps(self) -> list[Period]:
        return [Period(start=before.end + DAY, end=after.start - DAY) for before, after in pairwise(self.coverage)]

    @property
    def caveats(self) -> list[str]:
        """What makes any count on it doubtful."""
        names = ", ".join(extract.name for extract in self.unfinished)
        unfinished = [f"The ingest of {names} is unfinished, so the counts may be incomplete."] if names else []
        return unfinished + [f"Source {self.id} has no data from {gap.start} to {gap.end}." for gap in self.gaps]

    @property
    def cutoff(self) -> date | None:
        return max((period.end for extract in self.extracts for period in extract.periods), default=None)

    @property
    def data_cut(self) -> str:
        """Names the set of extracts, whatever order they came in."""
        return hashlib.sha256(" ".join(sorted(e.fingerprint for e in self.extracts)).encode()).hexdigest()[:16]
