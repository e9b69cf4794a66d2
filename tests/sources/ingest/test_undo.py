"""What an ingest says that it changed, what it refuses, and taking it back."""

import csv

import pytest

from pharos.api import Pharos
from pharos.records.bookkeeping import Remark
from pharos.records.source import Source
from pharos.store.held import HeldCases
from tests.support.cases import case
from tests.support.command import pharos
from tests.support.faers import quarter, stored

COLUMNS = ("case_id", "report_date", "drug", "reaction", "age", "outcome")
OWN = [(n, f"2026-03-0{n}", "CARDIVEX", "Rash", 40 + n, "") for n in range(1, 6)]
PARTNERS = [(n, f"2026-05-0{n}", "CARDIVEX", "Cough", 70, "") for n in range(3, 8)]


@pytest.fixture
def table(tmp_path):
    def save(name, rows):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *rows])
        return tmp_path / name

    return save


def changes(*words):
    funnel = pharos("ingest", *words, "--json").json
    return [funnel[name] for name in ("added", "changed", "withdrawn", "unchanged")]


def test_a_cumulative_export_says_what_it_changed(engine, table):
    assert changes(table("monday.csv", OWN)) == [5, 0, 0, 0]
    followed_up = [(*row[:3], "Urticaria", row[4], "Death") for row in OWN[:4]]
    export = table("tuesday.csv", [*followed_up, OWN[4], (6, "2026-03-06", "CARDIVEX", "Rash", 30, "")])
    assert "1 added, 4 changed, 0 withdrawn, 1 left alone" in pharos("ingest", export).out


def test_a_cases_earlier_rows_in_one_table_are_in_the_log(home, table):
    rows = [OWN[0], (1, "2026-03-09", "CARDIVEX", "Rash", 41, "Death"), OWN[1]]
    assert changes(table("own.csv", rows)) == [2, 0, 0, 0]
    versions = home.dataset().versions(["1"], ["latest_date", "outcomes"]).to_pylist()
    assert [(each["latest_date"].day, each["outcomes"]) for each in versions] == [(1, []), (9, ["DE"])]


def test_a_partners_file_is_refused_and_if_forced_can_be_taken_back(engine, home, table):
    pharos("ingest", table("own.csv", OWN))
    before, (source,) = stored(home, "own"), home.sources()
    partners = table("partner.csv", PARTNERS)
    assert "--force" in (refusal := pharos("ingest", partners, expect=2).err)
    assert "would replace 3 cases" in refusal
    assert (stored(home, "own"), home.sources()) == (before, [source])

    assert changes(partners, "--force") == [2, 3, 0, 0]
    assert "Only the latest ingest" in pharos("ingest", "--undo", "own.csv", expect=2).err
    assert "No stored file" in pharos("ingest", "--undo", "other.csv", expect=2).err
    assert "holds 5 cases (-2), up to 2026-03-05" in pharos("ingest", "--undo", "partner.csv").out
    assert stored(home, "own") == before
    (after,) = home.sources()
    assert after.model_dump() == source.model_dump() | {"position": 3, "undone": [2]}
    assert '"ingest undone"' in pharos("audit", "export").out
    assert changes(partners, "--force") == [2, 3, 0, 0]
    assert home.records.require(Source, "own").extracts[-1].position == 4


def test_an_undo_takes_back_deletions_and_what_came_after_the_file(home, tmp_path):
    first = quarter(tmp_path, "2026Q1", [case(n, "A", "Rash", "2026-02-04") for n in (1, 2)])
    second = quarter(tmp_path, "2026Q2", [case(3, "A", "Rash")], deleted=["1"])
    third = quarter(tmp_path, "2026Q3", [case(4, "A", "Rash", "2026-07-01")])
    assert changes(first, second, third) == [3, 0, 0, 0]
    assert len(Pharos(home.path).undo_ingest(second).undone) >= 2
    assert sorted(stored(home)) == ["1", "2"]
    pharos("ingest", "--undo", first)
    assert (stored(home), home.sources()[0].cutoff) == ({}, None)
    pharos("ingest", first, "--source", "other")
    assert home.dataset().source.id == "other"


def test_an_interrupted_undo_leaves_the_source_unfinished(home, table, monkeypatch):
    pharos("ingest", table("own.csv", OWN[:2]))
    pharos("ingest", table("more.csv", OWN[2:]))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(HeldCases, "rewind", lambda *_: 1 / 0)
        Pharos(home.path).undo_ingest("more.csv")
    assert home.sources()[0].unfinished
    pharos("ingest", "--undo", "more.csv")
    assert (sorted(stored(home, "own")), home.sources()[0].unfinished) == (["1", "2"], [])


def test_a_death_that_is_dropped_for_its_withdrawn_id_alerts_the_operator(engine, home, tmp_path):
    known = case(7001, "A", "Rash", "2026-02-04", outcomes=["DE"])
    pharos("ingest", quarter(tmp_path, "2026Q1", [known, case(7002, "A", "Rash", "2026-02-04")]))
    pharos("ingest", quarter(tmp_path, "2026Q2", [case(1, "A", "Rash")], deleted=["7001", "7002"]))
    late = [known, case(7002, "A", "Rash", "2026-07-01", version=2, outcomes=["DE"])]
    assert "1 fatal report dropped" in pharos("ingest", quarter(tmp_path, "2026Q3", late)).err
    (remark,) = home.records.scan(Remark)
    assert "dropped 1 fatal report" in remark.text
    assert "7002" not in remark.text
