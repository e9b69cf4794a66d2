"""What a source holds: its extracts, and the periods that they cover."""

import hashlib
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import ClassVar

from pharos.records.audit import Audited
from pharos.records.base import Value

DAY = timedelta(days=1)
LONG_WEEKEND = timedelta(days=4)
QUIET_SPELL = timedelta(days=45)
"""Between extracts that are dated only by their reports, this long without one is no gap in the data."""
_LEGACY_ENDS, _PADDED_AGAIN = date(2012, 9, 30), date(2021, 10, 1)
# By the database's name: the source that its cases go to, and the formats of its files.
_PUBLIC_DATABASES = {
    "FAERS": ("fda", {"FAERS ASCII", "openFDA JSON", "FAERS dashboard export"}),
    "VAERS": ("vaers", {"VAERS"}),
    "EudraVigilance": ("eudravigilance", {"EudraVigilance listing"}),
}
_PUBLIC_SOURCES = {source for source, _ in _PUBLIC_DATABASES.values()}
PUBLIC_FORMATS = {format for _, formats in _PUBLIC_DATABASES.values() for format in formats}
_FORMATS_WITH_TESTS = {"VAERS", "E2B(R2)", "E2B(R3)"}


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
    # It holds only some of its days' reports, so those days count as covered only if all extracts are partial.
    partial: bool = False
    # It has columns that only a company's safety database has.
    from_company: bool = False
    last_receipt: date | None = None
    at: datetime
    # Its place in the source's change log, and the first place of the extracts that were ingested with it.
    position: int = 0
    first_position: int = 0

    @property
    def pads_start_dates(self) -> bool:
        """Whether it writes a partial start date as the first day of its month or year, as legacy AERS does."""
        return self._is_faers_up_to(date.min, _LEGACY_ENDS)

    @property
    def pads_event_dates(self) -> bool:
        return self.pads_start_dates or self._is_faers_up_to(_PADDED_AGAIN, date.max)

    def _is_faers_up_to(self, earliest: date, latest: date) -> bool:
        ends = [period.end for period in self.periods]
        return self.format == "FAERS ASCII" and bool(ends) and earliest <= max(ends) <= latest


class Source(Audited):
    kind: ClassVar[str] = "source"
    # False for a collection made around the team's own products, where ratios would mean nothing.
    background: bool = True
    extracts: list[Ingested] = []
    unfinished: list[Ingested] = []
    cases: int = 0
    incomplete_cases: int = 0
    # The cut-offs of the backups that it was restored from. Days without reports after one of these are a gap.
    breaks: list[date] = []
    # Goes up by one with each extract that is stored, and with each undo.
    position: int = 0
    # The positions of the extracts that were taken back.
    undone: list[int] = []
    # The fingerprints of the extracts at positions 1, 2 and so on that were stored before there was a log. The versions
    # that they replaced are lost, so they cannot be taken back.
    before_log: list[str] = []

    @property
    def taken_back(self) -> bool:
        """Whether every ingest was undone. The record stays, so that no position is used twice."""
        return bool(self.undone) and not (self.extracts or self.unfinished)

    @property
    def last_stored(self) -> int:
        """The last position that may have cases. Any beyond it were left by an unfinished ingest or undo."""
        return max([len(self.before_log), *(extract.position for extract in self.extracts)])

    @property
    def lost_positions(self) -> dict[str, int]:
        """The positions, by fingerprint, of extracts that were lost to damage and must be ingested again."""
        lost = set(range(self.last_stored + 1, self.position + 1)) - set(self.undone)
        return {extract.fingerprint: extract.position for extract in self.unfinished if extract.position in lost}

    @property
    def positions_before_log(self) -> dict[str, int]:
        return {fingerprint: position for position, fingerprint in enumerate(self.before_log, 1)}

    @property
    def own(self) -> bool:
        """Whether these are the team's own cases, whose receipt starts a reporting clock, and not public ones."""
        return self.id not in _PUBLIC_SOURCES and any(each.format not in PUBLIC_FORMATS for each in self.extracts)

    @property
    def public_database(self) -> str | None:
        """The name of the public database that its id or its files point to, if any."""
        held = {extract.format for extract in self.extracts}
        return next(
            (name for name, (id, formats) in _PUBLIC_DATABASES.items() if id == self.id or held & formats), None
        )

    @property
    def may_have_tests(self) -> bool:
        """Whether any of its files is of a format that gives test results."""
        return any(each.format in _FORMATS_WITH_TESTS for each in self.extracts)

    @property
    def coverage(self) -> list[Period]:
        """The covered days, as separate periods in order."""
        merged: list[list[date]] = []
        for start, end, inferred in sorted(self._spans()):
            if merged and start - merged[-1][1] <= DAY + self._quiet(merged[-1][1], inferred):
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        return [Period(start=start, end=end) for start, end in merged]

    @property
    def gaps(self) -> list[Period]:
        return _between(self.coverage)

    @property
    def caveats(self) -> list[str]:
        """Warnings to show beside a count of all the source's cases."""
        return self.caveats_between(None, None)

    def caveats_between(self, since: date | None, until: date | None) -> list[str]:
        """Warnings to show beside a count of the cases first received in these days."""
        names = ", ".join(extract.name for extract in self.unfinished)
        unfinished = [f"The ingest of {names} is unfinished, so the counts may be incomplete."] if names else []
        coverage, first, last = self.coverage, since or date.min, until or date.max
        lacking = [f"{gap.start} to {gap.end}" for gap in _between(coverage) if gap.start <= last and gap.end >= first]
        if coverage and (since or last) < coverage[0].start - LONG_WEEKEND:
            lacking.insert(0, f"the days before {coverage[0].start}")
        if coverage and first > coverage[-1].end:
            lacking.append(f"the days after {coverage[-1].end}")
        # "May be", since the source can still hold a few cases of those days, such as those that were followed up
        # later.
        return unfinished + [
            f"Source {self.id} does not cover {days}, so cases first received then may be missing." for days in lacking
        ]

    @property
    def cutoff(self) -> date | None:
        return max((end for _, end, _ in self._spans()), default=None)

    def _spans(self) -> list[tuple[date, date, bool]]:
        """Each covered period's first and last day, and whether it was inferred from the reports' dates."""
        extracts = [each for each in self.extracts if each.periods and not each.partial] or self.extracts
        return [(period.start, period.end, each.inferred) for each in extracts for period in each.periods]

    def _quiet(self, after: date, inferred: bool) -> timedelta:
        """The longest time without reports after this day that is not a gap."""
        return QUIET_SPELL if inferred and after not in self.breaks else LONG_WEEKEND

    @property
    def data_cut(self) -> str:
        """A fingerprint of the set of extracts, whatever order they came in."""
        return hashlib.sha256(" ".join(sorted(e.fingerprint for e in self.extracts)).encode()).hexdigest()[:16]


def _between(periods: list[Period]) -> list[Period]:
    return [Period(start=before.end + DAY, end=after.start - DAY) for before, after in pairwise(periods)]
