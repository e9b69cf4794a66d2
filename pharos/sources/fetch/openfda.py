"""Fetching and storing openFDA's reports. A period is marked as covered only once all its reports are stored."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Literal
from urllib.parse import urljoin

import orjson
import pyarrow as pa

from pharos.common.http import FetchError, public
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.records.bookkeeping import Cursor
from pharos.records.source import DAY, Period, Source
from pharos.sources.extract import Extract
from pharos.sources.faers.quarters import SOURCE, Quarter
from pharos.sources.fetch.download import download
from pharos.sources.fetch.faers import held_quarters
from pharos.sources.fetch.openfda_api import OpenFda, Partition, Report
from pharos.sources.funnel import Funnel
from pharos.sources.ingest import recognise, store

Route = Literal["bulk", "api"]
PAGES_AT_ONCE = 24


def fetch_openfda(
    home: Home,
    *,
    route: Route | None = None,
    since: date | None = None,
    progress: Progress = silent,
    actor: str = "fetch",
) -> Funnel:
    """Go on from where FDA's data ends, through the API. A home with none begins with the bulk partitions."""
    with home.lease("fetch", "fetch"):
        fetch = _Fetch(home, progress, actor)
        start = since or fetch.resume_from()
        bulk_unfinished = fetch.cursor.partitions and not fetch.cursor.reached and not since
        if route == "bulk" or (not route and (not start or bulk_unfinished)):
            fetch.bulk(since)
        else:
            fetch.walk(start or Quarter.of(fetch.today).after(-home.settings.fetch.quarters).start, again=bool(since))
    return fetch.funnel


@dataclass
class _Covered(Extract):
    format = "openFDA period"

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self.periods).encode()).hexdigest()[:16]

    def read(self) -> Iterator[pa.Table]:
        yield from ()


class _Fetch:
    def __init__(self, home: Home, progress: Progress, actor: str) -> None:
        self.home = home
        self.progress = progress
        self.actor = actor
        self.site = home.settings.fetch.openfda_url
        self.api = OpenFda(self.site)
        self.cursor = home.records.get(Cursor, "openfda") or Cursor(id="openfda")
        self.folder = home.path / "downloads" / "openfda"
        self.today = home.clock().date()
        self.funnel = Funnel()

    def resume_from(self) -> date | None:
        if self.cursor.begun:
            return self.cursor.reached
        source = self.home.records.get(Source, SOURCE) or Source(id=SOURCE)
        # A stray sample's dates do not show that all before them is held.
        end = max((p.end for each in source.extracts if not each.inferred for p in each.periods), default=None)
        return end + DAY if end and end != self.cursor.reached else end

    def walk(self, start: date, again: bool) -> None:
        cursor = self.cursor
        first = self.api.peek(start, self.today) if start <= self.today else None
        if not first or (not again and not cursor.begun and first.last_updated == (cursor.last_updated or "")):
            return
        cursor.begun, cursor.reached = start if again else cursor.begun or start, start
        pages, done = self.api.pages(start, self.today), 0
        file = self.folder / "pages.json"
        while True:
            count, newest = self._write(islice(pages, PAGES_AT_ONCE), file)
            if not count:
                break
            cursor.reached = max(cursor.reached, newest)
            self._store(file, f"{public(self.site)}/drug/event.json, up to {cursor.reached}")
            self.home.records.save(cursor)
            done += count
            self.progress("openFDA", done, first.total)
        if not done:
            raise FetchError(self.site, f"it announced {first.total:,} reports and sent none. Fetch again")
        self._cover(cursor.begun, cursor.reached)
        cursor.begun, cursor.last_updated = None, first.last_updated
        self.home.records.save(cursor)

    def _write(self, pages: Iterator[list[Report]], file: Path) -> tuple[int, date]:
        """Pages as one file. Returns how many reports it holds, and their last day of receipt."""
        count, days = 0, set[str]()
        self.folder.mkdir(parents=True, exist_ok=True)
        with file.open("wb") as out:
            out.write(b'{"results":[')
            for reports in pages:
                out.write((b"," if count else b"") + orjson.dumps(reports)[1:-1])
                count += len(reports)
                days |= {str(report.get("receiptdate")) for report in reports}
            out.write(b"]}")
        if not count:
            file.unlink()
        return count, max((day for day in map(_day, days) if day and day <= self.today), default=date.min)

    def bulk(self, since: date | None) -> None:
        by_quarter: dict[Quarter | None, list[Partition]] = defaultdict(list)
        for partition in self.api.partitions():
            by_quarter[Quarter.named_in(partition.display_name) or Quarter.named_in(partition.file)].append(partition)
        quarters = sorted(quarter for quarter in by_quarter if quarter and quarter.start <= self.today)
        if not quarters:
            raise FetchError(f"{self.site}/download.json", "it lists no quarter of drug reports")
        first = Quarter.of(since) if since else quarters[-1].after(1 - self.home.settings.fetch.quarters)
        held = held_quarters(self.home)
        # Reports outside FDA's range of quarters may be the newest of all.
        self._take(by_quarter[None])
        for quarter in (quarter for quarter in quarters if quarter >= first and quarter not in held):
            self._take(by_quarter[quarter])
            end = quarter.period.end
            if quarter == quarters[-1]:
                end = self._last_receipt(quarter) or quarter.start
                if not self.cursor.begun:
                    self.cursor.reached = max(end, self.cursor.reached or end)
            self._cover(quarter.start, end)
        self.cursor.reached = self.cursor.reached or quarters[-1].period.end
        self.home.records.save(self.cursor)

    def _last_receipt(self, quarter: Quarter) -> date | None:
        """The newest quarter may be loaded only in part."""
        source = self.home.records.require(Source, SOURCE)
        ends = (each.last_receipt for each in source.extracts if each.last_receipt and each.format != _Covered.format)
        return max((end for end in ends if Quarter.of(end) == quarter), default=None)

    def _take(self, partitions: list[Partition]) -> None:
        for partition in partitions:
            if partition.records and partition.edition not in self.cursor.partitions:
                url = urljoin(f"{self.site}/", partition.file)
                name = hashlib.sha256(partition.edition.encode()).hexdigest()[:16]
                self._store(download(url, self.folder / f"{name}.json.zip", self.progress), public(url))
                self.cursor.partitions.append(partition.edition)
                self.home.records.save(self.cursor)

    def _store(self, file: Path, name: str) -> None:
        try:
            extracts, _ = recognise([file], self.home.settings)
            for extract in extracts:
                extract.name, extract.source, extract.covers_its_dates = name, SOURCE, False
            self.funnel.add(store(self.home, extracts, progress=self.progress, actor=self.actor))
        finally:
            file.unlink()

    def _cover(self, start: date, end: date) -> None:
        covered = _Covered(public(self.site), [], SOURCE, True, [Period(start=start, end=end)])
        self.funnel.add(store(self.home, [covered], actor=self.actor))


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None
