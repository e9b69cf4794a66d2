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

from benchmarks.bench import Bench, say
from benchmarks.table import Unmeasured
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
# A kept home goes on from its last night, so these are enough for several calls.
_DAYS = 30
_PLANTED = 8
_FIRST_ID = 900_000_000
# They take turns, so that one night's deaths are not background for the next one's.
_GRAVE_TERMS = (
    *("Toxic epidermal necrolysis", "Aplastic anaemia", "Torsade de pointes", "Acute hepatic failure"),
    *("Agranulocytosis", "Ventricular fibrillation", "Hepatic necrosis"),
)
# With its numbers or its event's date, a copy would be linked to the stored case as a duplicate.
_NOT_COPIED = {"version", "latest_date", "event_date", "sender_case_id", "authority_case_id", "literature"}


class Timed(NamedTuple):
    seconds: float
    peak_mb: int
    paged: bool = True


def opened(pharos: Pharos) -> Home:
    """An embedded home, in this process, whatever cluster the environment names."""
    settings = load_settings(pharos.home)
    return Home(pharos.home, settings.model_copy(update={"elasticsearch": ElasticsearchSettings()}))


class Nights:
    """The days after the world's last. Each home is given the next one that it has not had."""

    def __init__(self, bench: Bench) -> None:
        self._files = sorted(bench.prepared("days", lambda folder: _write_days(bench.lookups, folder)).glob("*.zip"))
        self._products = bench.products

    def _next(self, pharos: Pharos) -> tuple[int, tuple[object, ...]]:
        """The day's number, and the command that ingests it."""
        counter = pharos.home / ".nights"
        if (number := int(counter.read_text()) if counter.exists() else 0) >= len(self._files):
            raise Unmeasured(f"`{pharos.home.name}` in --keep has had all its nights; delete it")
        counter.write_text(str(number + 1))
        return number, ("ingest", self._files[number], "--until", self._files[number].stem)

    def one(self, pharos: Pharos) -> Timed:
        """Up to the page about the planted deaths. The queue's figures and the drafts come after it."""
        (number, command), began = self._next(pharos), time.time()
        ingest, run, ended = pharos(*command), pharos("run", "--json"), time.time()
        signals = json.loads(run.output)["paged"]

        def is_the_page(message: Path) -> bool:
            text = message.read_text("utf-8").upper()
            return self._products[number].upper() in text and any(signal in text for signal in signals)

        new = [message for message in (pharos.home / "outbox").iterdir() if message.stat().st_mtime > began]
        sent = [message.stat().st_mtime for message in new if is_the_page(message)]
        afterwards, paged = ended - min(sent, default=ended), bool(sent)
        page = f"{afterwards:.2f} s of it after the page" if paged else "the planted deaths were not paged"
        say(f"{pharos.home.name}: ingest {ingest}; run {run}; {len(signals)} paged; {page}")
        return Timed(ingest.seconds + run.seconds - afterwards, max(ingest.peak_mb, run.peak_mb), paged)

    def in_turn(self, homes: Sequence[Pharos]) -> list[Timed]:
        """Each home's median night and highest memory. They take turns, so that a busy spell falls on all alike."""
        nights = zip(*([self.one(pharos) for pharos in homes] for _ in range(TIMED)), strict=True)
        return list(map(_median, nights))

    def profile(self, pharos: Pharos) -> str:
        return f"{pharos.profile(*self._next(pharos)[1])}\n{pharos.profile('run')}"


def _median(nights: Sequence[Timed]) -> Timed:
    """A night that pages nobody has less to do, and is left out."""
    if not (seconds := [each.seconds for each in nights if each.paged]):
        raise RuntimeError("The planted deaths were never paged.")
    return Timed(statistics.median(seconds), max(each.peak_mb for each in nights))


def _write_days(pharos: Pharos, folder: Path) -> None:
    """Stored cases, drawn at random and made other patients. Each day has a few deaths with another product."""
    home = opened(pharos)
    dataset, everything = home.dataset(), home.dataset().everything
    ids = dataset.find(everything, ["case_id"])["case_id"]
    ids = ids.take(np.random.default_rng().choice(len(ids), _DAYS * CASES, replace=len(ids) < _DAYS * CASES))
    drawn = dataset.find(everything.where(AnyOf("case_id", ids.to_pylist())), REPORT.names)
    drawn = drawn.take(pc.index_in(ids, drawn["case_id"]))
    folder.mkdir()
    for n, product in enumerate(home.settings.products[:_DAYS]):
        exposed = dataset.find(everything.where(dataset.product(product)), REPORT.names, _PLANTED).to_pylist()
        grave = {"reactions": [{"term": _GRAVE_TERMS[n % len(_GRAVE_TERMS)]}], "outcomes": ["DE"], "reporter": "MD"}
        deaths = pa.Table.from_pylist([case | grave for case in exposed], REPORT)
        cases = pa.concat_tables([deaths, drawn.slice(n * CASES, CASES - len(deaths))])
        _write_day(cases, _FIRST_ID + n * CASES, dataset.source.cutoff + timedelta(days=n + 1), folder)


def _write_day(cases: pa.Table, first_id: int, day: date, folder: Path) -> None:
    new = {
        "case_id": pa.array(np.arange(len(cases)) + first_id).cast(pa.string()),
        "report_date": pa.repeat(day, len(cases)),
    }
    columns = {name: cases[name] for name in cases.column_names if name not in _NOT_COPIED} | new
    write_quarter(pa.table(columns), folder / f"{day}.zip", f"{day.year}Q{(day.month + 2) // 3}")
