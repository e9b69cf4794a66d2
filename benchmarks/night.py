"""A night: one day's new cases, from the file to the page."""

import json
import statistics
import time
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.bench import say
from benchmarks.timing import Pharos
from pharos.home import Home
from pharos.records.cases.schema import REPORT
from pharos.records.cases.selection import AnyOf
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.settings.load import load_settings
from pharos.sources.faers.write import write_quarter

CASES = 1000
# A time is the median of so many nights.
TIMED = 3
_PLANTED = 8
# One for each night that pages, so that no night's deaths are background for the next one's.
_GRAVE_TERMS = (
    *("Toxic epidermal necrolysis", "Aplastic anaemia", "Torsade de pointes", "Acute hepatic failure"),
    *("Agranulocytosis", "Ventricular fibrillation", "Hepatic necrosis"),
)


class Day(NamedTuple):
    file: Path
    date: date

    @property
    def ingest(self) -> tuple[object, ...]:
        return "ingest", self.file, "--until", self.date


class Timed(NamedTuple):
    seconds: float
    peak_mb: int
    paged: bool = True


def opened(pharos: Pharos) -> Home:
    """An embedded home, in this process, whatever cluster the environment names."""
    settings = load_settings(pharos.home)
    return Home(pharos.home, settings.model_copy(update={"elasticsearch": ElasticsearchSettings()}))


def quarter_of(day: date) -> str:
    return f"{day.year}Q{(day.month + 2) // 3}"


class Days:
    """The days after a home's cut-off. Their cases are stored ones, drawn at random and made other patients."""

    def __init__(self, pharos: Pharos, folder: Path) -> None:
        home = opened(pharos)
        self._dataset, self._products, self._folder = home.dataset(), home.settings.products, folder
        self._random = np.random.default_rng()
        folder.mkdir()

    def drawn(self, number: int) -> pa.Table:
        """In no order. No case is drawn twice unless the store has too few."""
        ids = self._dataset.find(self._dataset.everything, ["case_id"])["case_id"]
        ids = ids.take(self._random.choice(len(ids), number, replace=number > len(ids)))
        cases = self._dataset.find(self._dataset.everything.where(AnyOf("case_id", ids.to_pylist())), REPORT.names)
        return cases.take(pc.index_in(ids, cases["case_id"]))

    def make(self, number: int, paging: Sequence[int], size: int = CASES) -> list[Day]:
        """The days whose places are in `paging` each hold a few deaths of another product, which must page."""
        drawn, days = self.drawn(number * size), []
        for n in range(number):
            cases = drawn.slice(n * size, size)
            if n in paging:
                cases = pa.concat_tables([self._planted(paging.index(n)), cases]).slice(0, size)
            day = self._dataset.source.cutoff + timedelta(days=n + 1)
            new = {
                "case_id": pa.array(np.arange(size) + 90_000_000 + n * size).cast(pa.string()),
                "report_date": pa.repeat(day, size),
                "age_years": pc.add(cases["age_years"], 0.5),
            }
            dropped = {"version", "latest_date", "event_date"}
            columns = {name: cases[name] for name in cases.column_names if name not in dropped} | new
            days.append(Day(write_quarter(pa.table(columns), self._folder / f"{day}.zip", quarter_of(day)), day))
        return days

    def _planted(self, product: int) -> pa.Table:
        exposed = self._dataset.everything.where(self._dataset.product(self._products[product]))
        cases = self._dataset.find(exposed, REPORT.names, _PLANTED).to_pylist()
        grave = {"reactions": [{"term": _GRAVE_TERMS[product]}], "outcomes": ["DE"], "reporter": "MD"}
        return pa.Table.from_pylist([case | grave for case in cases], REPORT)


def night(pharos: Pharos, day: Day) -> Timed:
    """Up to the run's last message. The drafts that follow it are not counted."""
    ingest, run = pharos(*day.ingest), pharos("run", "--json")
    afterwards = time.time() - max(message.stat().st_mtime for message in (pharos.home / "outbox").iterdir())
    paged = json.loads(run.output)["paged"]
    say(f"{pharos.home.name}: ingest {ingest}; run {run}; {afterwards:.2f} s of it after {len(paged)} pages")
    return Timed(ingest.seconds + run.seconds - afterwards, max(ingest.peak_mb, run.peak_mb), bool(paged))


def in_turn(homes: Sequence[Pharos], days: Sequence[Day]) -> list[Timed]:
    """Each home's median night and highest memory. They take turns, so that a busy spell falls on all alike."""
    nights = zip(*([night(pharos, day) for pharos in homes] for day in days), strict=True)
    return list(map(_median, nights))


def _median(nights: Sequence[Timed]) -> Timed:
    """A night that pages nobody has less to do, and is left out."""
    if not (seconds := [each.seconds for each in nights if each.paged]):
        raise RuntimeError("The planted deaths were never paged.")
    return Timed(statistics.median(seconds), max(each.peak_mb for each in nights))


def profile(pharos: Pharos, day: Day) -> str:
    return f"{pharos.profile(*day.ingest)}\n{pharos.profile('run')}"
