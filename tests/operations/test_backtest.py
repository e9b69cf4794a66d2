"""A backtest's pages are those that `ingest` and `run` would have sent."""

from datetime import date
from pathlib import Path

import pytest

from benchmarks.tools.score_history import rows, score
from pharos.agents import pipeline
from pharos.operations.backtest import replay, scratch_home
from pharos.records.signal import Signal
from pharos.sources.ingest import ingest
from tests.support.command import pharos
from tests.support.faers import quarter
from tests.support.world import planted, steady, watching

EVENTS = Path(__file__).parents[2] / "benchmarks/vaers_events.csv"
QUARTERS = {
    "2025Q3": ("2025-07-01", "2025-09-30"),
    "2025Q4": ("2025-10-01", "2025-12-31"),
    "2026Q1": ("2026-01-01", "2026-03-31"),
    "2026Q2": ("2026-04-01", "2026-06-30"),
}


def test_with_follow_ups_co_suspects_and_repeats(make_home, tmp_path):
    known = planted(9, "Tinnitus", QUARTERS["2025Q3"], serious=False)
    later = {"version": 2, "latest_date": date(2026, 2, 2), "outcomes": ["DE"]}
    stories = {
        "2025Q3": known,
        "2025Q4": planted(9, "Aphasia", ("2025-12-01", "2025-12-20"), "X, Y", outcomes=["HO"]),
        "2026Q1": [each | later for each in known],
        "2026Q2": planted(30, "Aphasia", drugs="X", outcomes=["HO"]),
    }
    zips = [quarter(tmp_path, name, steady(span, ["X, Y"]) + stories[name]) for name, span in QUARTERS.items()]
    home, sent = watching(make_home, "X", "Y"), []
    for path in zips:
        ingest(home, [path])
        signals = [home.records.require(Signal, id) for id in pipeline.run(home).paged]
        sent += [(str(s.cutoff), s.drug, s.reaction, s.pages[-1].why_now) for s in signals]
    with scratch_home(home) as scratch:
        pages = replay(scratch, zips, step="extract")
    assert [(page.drug, page.reaction) for page in pages] == [("X;Y", "APHASIA"), ("X", "TINNITUS"), ("X", "APHASIA")]
    assert sent == [(str(p.paged_on), drug, p.reaction, p.why) for p in pages for drug in p.drug.split(";")]


@pytest.fixture
def vaers(data, home):
    (home.path / "pharos.toml").write_bytes((data / "vaers/pharos.toml").read_bytes())
    return lambda first, last: [data / f"vaers/{year}VAERSData.zip" for year in range(first, last + 1)]


def test_real_history_pages_the_known_harm_early_and_little_else(vaers, tmp_path):
    pharos("backtest", *vaers(1990, 2002), "--from", "1992-01-01", "--out", tmp_path / "pages.csv")
    found = score(rows(tmp_path / "pages.csv"), rows(EVENTS), 1992, 2002)
    assert min(found["leads"].values()) >= 100
    assert found["false"] <= 1
    assert found["a_year"] <= 4
