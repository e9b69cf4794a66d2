"""The ingest as a whole: order, repetition, the funnel, and the days that are covered."""

import zipfile
from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa
import pytest

from pharos.common.errors import Busy, InputError
from pharos.records.audit import AuditEntry
from pharos.records.cases.schema import REPORT
from pharos.records.source import Source
from pharos.sources.extract import Extract
from pharos.sources.ingest import ingest, store
from tests.support.cases import case
from tests.support.command import pharos
from tests.support.faers import quarter, stored, typed


@pytest.fixture
def quarters(tmp_path):
    first = [case(n, "A", "Rash", "2025-11-03") for n in (1, 2, 3, 4)]
    second = [case(1, "A", "Fall", "2025-11-03", 10), case(2, "B", "Rash", "2025-11-03"), case(5, "A", "")]
    third = [case(1, "A", "Itch", "2025-11-03", 9), case(3, "A", "Rash", "2025-11-03", 2)]
    return [
        quarter(tmp_path, "2025Q4", first),
        quarter(tmp_path, "2026Q1", second, deleted=[3, 77]),
        quarter(tmp_path, "2026Q2", third),
    ]


def source(home, name="fda"):
    return home.records.require(Source, name)


def covered(home, name="fda"):
    return [(str(period.start), str(period.end)) for period in source(home, name).coverage]


def test_any_order_gives_the_same_cases(engine, home, quarters):
    ingest(home, quarters, source="together")
    for path in (quarters[2], quarters[1], quarters[0], quarters[2]):
        ingest(home, [path], source="apart")
    cases = stored(home, "together")
    assert cases == stored(home, "apart")
    assert (sorted(cases), cases["1"]["terms"], cases["2"]["suspect_drugs"]) == (["1", "2", "4", "5"], ["FALL"], ["B"])
    assert source(home, "together").data_cut == source(home, "apart").data_cut
    assert (source(home, "apart").cases, source(home, "apart").incomplete_cases) == (4, 1)


def test_the_funnel(engine, quarters):
    funnel = pharos("ingest", *quarters, "--json").json
    names = ("reports", "set_aside", "older_versions", "deleted", "live_cases", "incomplete_cases", "deletions_listed")
    assert [funnel[name] for name in names] == [9, 0, 4, 1, 4, 1, 2]


def test_what_the_command_says(quarters, tmp_path):
    (tmp_path / "notes.bin").write_bytes(b"\0\1")
    quarters[1].unlink()
    done = pharos("ingest", tmp_path)
    assert "6  reports read" in done.out
    assert "Source fda holds 4 cases (+4), up to 2026-06-30.\n  Nothing covers 2026-01-01 to 2026-03-31." in done.out
    assert "notes.bin" in done.err
    assert "4 reports, 2025-10-01 to 2025-12-31 (already stored)" in pharos("ingest", quarters[0]).out


def test_the_same_quarter_unzipped_changes_nothing(home, quarters, tmp_path):
    ingest(home, [quarters[1]])
    before = source(home), home.audit.head()
    zipfile.ZipFile(quarters[1]).extractall(tmp_path / "unzipped")
    funnel = ingest(home, [tmp_path / "unzipped", quarters[1]])
    assert [extract.already_stored for extract in funnel.extracts] == [True] * 4
    assert (source(home), home.audit.head()) == before
    assert [entry.action for entry in home.records.scan(AuditEntry)] == ["ingest begun", "ingest finished"]


def test_a_lone_deleted_list(home, quarters, tmp_path):
    (tmp_path / "DELETE26Q3.txt").write_text(" \n4\n")
    ingest(home, [quarters[0]])
    (held,) = ingest(home, [tmp_path / "DELETE26Q3.txt"]).sources
    assert (held.cases_before, held.cases, held.cutoff) == (4, 3, date(2025, 12, 31))


def test_one_refused_file_keeps_all_out(home, quarters, tmp_path):
    with pytest.raises(InputError):
        ingest(home, [*quarters, typed(tmp_path, "26Q3", REAC=None)])
    assert (home.sources(), stored(home), list(home.data_folder.rglob("*.parquet"))) == ([], {}, [])


def test_an_ingest_does_not_start_during_a_run(home, quarters):
    with home.lease("cases", "run"), pytest.raises(Busy):
        ingest(home, quarters)


@pytest.mark.parametrize("name", ["../up", "two words", ".", "x\n"])
def test_a_source_name_is_a_plain_word(quarters, name):
    assert "cannot name a source" in pharos("ingest", quarters[0], "--source", name, expect=2).err


def test_until(home, quarters):
    pharos("ingest", quarters[2], "--until", "2026-05-31")
    assert covered(home) == [("2026-04-01", "2026-05-31")]
    pharos("ingest", quarters[2], "--until", "2026-04-07")
    assert covered(home) == [("2026-04-01", "2026-04-07")]
    assert "after --until" in pharos("ingest", quarters[1], "--until", "2025-04-07", expect=2).err


def test_a_quarter_that_is_not_over_ends_with_its_last_report(home, tmp_path):
    days = ["2026-07-02", "2026-07-20", "2026-09-29"]
    ingest(home, [quarter(tmp_path, "2026Q3", [case(n, "A", "Rash", day) for n, day in enumerate(days)])])
    assert covered(home) == [("2026-07-01", "2026-07-20")]


def test_a_clock_set_back_shortens_no_quarter(home, tmp_path, clock):
    clock.advance(days=-90)
    days = ["2026-04-02", *["2026-06-20", "2026-06-29"] * 60]
    ingest(home, [quarter(tmp_path, "2026Q2", [case(n, "A", "Rash", day) for n, day in enumerate(days)])])
    assert covered(home) == [("2026-04-01", "2026-06-30")]


@dataclass
class Dated(Extract):
    """Reports received on the days in its name."""

    format = "test"

    def fingerprint(self):
        return f"{abs(hash(self.name)):x}"

    def read(self):
        yield pa.Table.from_pylist([case(day, "A", "Rash", day) for day in self.name.split()], REPORT)


def receive(home, *files):
    store(home, [Dated(days, [], "own", False) for days in files])
    return covered(home, "own")


def test_many_small_files_are_stored_as_one(home):
    receive(home, *(f"2026-01-{day}" for day in range(10, 20)))
    assert (len(stored(home, "own")), len(list(home.data_folder.rglob("cases-*.parquet")))) == (10, 1)


def test_quiet_days_are_no_gap_but_a_missing_quarter_is(home):
    assert receive(home, "2026-01-09", "2026-02-02", "2026-01-12 2026-01-13") == [("2026-01-09", "2026-02-02")]
    assert receive(home, "2026-06-01") == [("2026-01-09", "2026-02-02"), ("2026-06-01", "2026-06-01")]


@pytest.mark.parametrize("odd", ["2062-01-05", "2026-09-01", "2025-06-05", "1900-01-01", "1970-01-01", "2004-01-05"])
def test_one_odd_date_moves_no_period(home, odd):
    days = " ".join(str(date(2024, 1, 1) + timedelta(n)) for n in range(20))
    assert receive(home, f"{days} {odd}") == [("2024-01-01", "2024-01-20")]
    assert odd in stored(home, "own")
