"""What became of the reports in an ingest."""

from datetime import date

from pharos.records.base import Value
from pharos.records.source import Ingested, Period
from pharos.sources.extract import ColumnsRead, SetAside


class ExtractRead(Ingested):
    source: str
    # It was stored before, so was not read again, and adds nothing to the funnel's figures.
    already_stored: bool = False
    columns: ColumnsRead | None = None


class SourceHeld(Value):
    """A source after the ingest."""

    name: str
    cases: int
    cases_before: int
    incomplete_cases: int
    cutoff: date | None
    gaps: list[Period]
    # Extracts of another ingest, which was interrupted.
    unfinished: list[str]


class Funnel(Value):
    """reports = set_aside + older_versions + deleted + live_cases."""

    reports: int = 0
    set_aside: int = 0
    older_versions: int = 0
    deleted: int = 0
    live_cases: int = 0
    # Live cases without a drug or without a reaction.
    incomplete_cases: int = 0
    # What became of the source's cases. An unchanged one was sent again as it was, or in an older version.
    added: int = 0
    changed: int = 0
    withdrawn: int = 0
    unchanged: int = 0
    # Fatal reports that were not stored, because their cases had been withdrawn.
    deaths_dropped: int = 0
    # Ids in deleted-case lists, whichever extract their cases are in.
    deletions_listed: int = 0
    lines_set_aside: list[SetAside] = []
    # Files in a folder or zip that are in no known format.
    not_read: list[str] = []
    extracts: list[ExtractRead] = []
    # The names of the extracts that an undo took back.
    undone: list[str] = []
    sources: list[SourceHeld] = []

    def add(self, later: "Funnel") -> None:
        """Sum with a later ingest. Each one's figures stay as they were when it ended."""
        before = {source.name: source.cases_before for source in self.sources}
        for name, value in later:
            setattr(self, name, getattr(self, name) + value)
        self.sources = list({source.name: source for source in self.sources}.values())
        for source in self.sources:
            source.cases_before = before.get(source.name, source.cases_before)
