import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from pharos import DataWarning, Pharos
from pharos.records.source import Source
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.findings import make_signal


def test_a_drug_with_more_than_ten_thousand_reactions_is_counted_whole(engine, home):
    load(home, [case(n, "AVAX", ",".join(f"TERM {n} {m}" for m in range(101))) for n in range(101)])
    assert len(pharos("screen", "--drug", "avax", "--min-cases", 1, "--json").json) == 101 * 101


def test_each_kind_of_output(home, reports, tmp_path):
    load(home, reports)
    rows = pharos("screen", "--drug", "avax", "--json").json
    assert rows == Pharos(home.path).screen("avax").to_pylist()
    plot, file = tmp_path / "forest.svg", tmp_path / "avax.parquet"
    said = pharos("screen", "--drug", "avax", "--out", file, "--forest", plot, "--methods").out
    assert pq.read_table(file).to_pylist() == rows and "BLINDNESS" in plot.read_text()
    assert "2,500 remained" in said and "α1 = " in said and home.dataset().source.data_cut in said
    assert "BLINDNESS" in pharos("screen", "--all", "--top", 2).out
    assert "Omega" in pharos("screen", "--drug", "cevax", "--with", "devax").out
    assert pharos("screen", "--all", "--min-cases", 9999, "--json").json == []
    early = pharos("screen", "--drug", "avax", "--as-of", "2025-12-31", "--json", "--methods")
    total = sum(report["report_date"].year == 2025 for report in reports)
    assert early.json[0]["total_cases"] == total and f"the {total:,} cases first received on or before" in early.err


@pytest.mark.parametrize(("name", "read"), [("all.csv", pyarrow.csv.read_csv), ("all.parquet", pq.read_table)])
def test_a_screen_that_is_written_in_parts_is_the_whole_screen(home, reports, tmp_path, monkeypatch, name, read):
    load(home, reports)
    said = pharos("screen", "--all", "--out", tmp_path / name).out
    whole = read(tmp_path / name)
    monkeypatch.setattr("pharos.cli.screen._ROWS_AT_ONCE", len(whole) // 3)
    assert pharos("screen", "--all", "--out", tmp_path / name).out == said
    assert read(tmp_path / name).equals(whole, check_metadata=True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [("", "--drug"), ("--drug zzz", "ZZZ"), ("--all --out a.txt", ".xlsx"), ("--all --role main", "suspect")],
)
def test_wrong_usage(home, words, cause):
    load(home, [case(1, "AVAX", "Rash")])
    assert cause in pharos("screen", *words.split(), expect=2).err


def test_readers_are_told_of_an_unfinished_ingest(home, reports):
    load(home, reports)
    home.records.update(Source, "fda", lambda source: source.unfinished.append(source.extracts[0]))
    assert "unfinished" in pharos("screen", "--drug", "avax", "--json").err
    with pytest.warns(DataWarning, match="unfinished"):
        Pharos(home.path).cases("avax", limit=1)


def test_the_python_interface(home, reports, data):
    load(home, reports, "own")
    api = Pharos(home.path)
    (row,) = api.screen("Avax", reactions="Blindness", sexes="F").to_pylist()
    cases = api.cases("Avax", "Blindness", sexes="F", columns=["case_id", "sex"])
    assert len(cases) == row["cases"] > 0 and set(cases["sex"].to_pylist()) == {"F"}
    home.records.save_all([make_signal(home, "AVAX", priority=1), urgent := make_signal(home, "BEVAX", priority=9)])
    assert api.signals()["drug"].to_pylist() == ["BEVAX", "AVAX"] and len(api.signals("avax")) == 1
    assert api.signal(urgent.id.lower()).measures.prr == api.signals()["prr"][0].as_py()
    funnel = api.ingest(data / "faers/faers_ascii_2022Q4.zip")
    assert len(api.cases(source="fda")) == funnel.live_cases - funnel.incomplete_cases > 0
