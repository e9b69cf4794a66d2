"""A company that exports its own cases as a table each night, and runs PHAROS on it."""

import csv
import itertools
from datetime import date, timedelta
from typing import NamedTuple

from pharos.agents import pipeline
from pharos.records.notice import Notice, NoticedCase
from pharos.records.signal import Signal
from pharos.sources.ingest import ingest

COLUMNS = ("case_id", "version", "drug", "reaction", "date", "latest_date", "serious", "outcome", "lot", "withdrawn")
MILD = ("Headache", "Nausea", "Rash", "Dizziness", "Fatigue", "Cough", "Pruritus")


class Heard(NamedTuple):
    """What one night told: the reactions paged, each noticed case by its id, and the messages' text."""

    paged: list[str]
    noticed: dict
    messages: list[str]
    warnings: list[str]


class Company:
    def __init__(self, home):
        self.home, self._ids, self._files = home, itertools.count(1), itertools.count()

    @property
    def today(self):
        return self.home.clock().date()

    def cases(self, number, reaction, state="serious", *, ago=1, over=1, drug="X", **columns):
        """Received evenly `over` some days, of which the last is `ago`."""
        return [
            {"case_id": f"C{next(self._ids)}", "version": 1, "drug": drug, "reaction": reaction, **columns}
            | dict.fromkeys(("date", "latest_date"), self.today - timedelta(days=ago + n * over // number))
            | _gravity(state)
            for n in range(number)
        ]

    def usual(self, days=300, ago=1, drug="X"):
        """A case a day, of which one in five is serious."""
        return [
            self.cases(1, MILD[n % len(MILD)], "mild" if n % 5 else "serious", ago=ago + n, drug=drug)[0]
            for n in range(days)
        ]

    def followed_up(self, cases, state="fatal", **columns):
        latest = self.today - date.resolution
        return [c | {"version": c["version"] + 1, "latest_date": latest} | _gravity(state) | columns for c in cases]

    def export(self, cases):
        path = self.home.path / f"export-{next(self._files)}.csv"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS)
            writer.writeheader()
            writer.writerows(cases)
        return path

    def load(self, cases, source=None):
        return ingest(self.home, [self.export(cases)], source=source)

    def night(self, cases=(), source=None):
        """Load and run. A week then passes."""
        home, before = self.home, set(self.home.path.glob("outbox/*"))
        if cases:
            self.load(cases, source)
        run = pipeline.run(home)
        home.clock.advance(days=7)
        notices = [each.id for each in home.records.scan(Notice, run=run.id)]
        return Heard(
            sorted(home.records.require(Signal, id).reaction for id in run.paged),
            {case.case_id: case for case in home.records.scan(NoticedCase, notice_id=notices)},
            [path.read_text() for path in sorted(set(home.path.glob("outbox/*")) - before)],
            run.warnings,
        )


def ids(cases):
    return {case["case_id"] for case in cases}


def _gravity(state):
    return {"serious": "No" if state == "mild" else "Yes", "outcome": {"fatal": "DE", "serious": "HO"}.get(state)}
