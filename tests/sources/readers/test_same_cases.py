"""One set of invented cases, in every format."""

import pytest

from pharos.records.cases.selection import Selection
from pharos.sources.ingest import ingest
from tests.support.command import pharos
from tests.support.formats import WRITERS, invented

COLUMNS = [
    "case_id",
    "report_date",
    "latest_date",
    "sex",
    "age_years",
    "country",
    "reporter",
    "drugs.role",
    "drugs.name",
    "spellings",
    "outcomes",
]


def test_every_format_gives_the_same_screen(home, tmp_path):
    screens, cases = [], []
    for number, (name, write) in enumerate(WRITERS.items()):
        source = f"s{number}"
        pharos("ingest", write(invented(700), tmp_path / name), "--source", source)
        screens.append([row | {"source": ""} for row in pharos("screen", "--all", "--source", source, "--json").json])
        found = home.engine.cases.find(Selection(source), COLUMNS).to_pylist()
        cases.append([case | {key: sorted(case[key]) for key in ("spellings", "outcomes")} for case in found])
    assert len(cases[0]) == 700
    assert any(row["prr"] for row in screens[0])
    for name, screen, found in zip(WRITERS, screens, cases, strict=True):
        assert found == cases[0], name
        assert screen == screens[0], name


@pytest.mark.parametrize("order", [1, -1])
def test_an_fda_case_is_one_case_by_any_route(stored, tmp_path, order):
    def version(name, number, term):
        case = next(invented(1)) | {"version": number, "reactions": [{"term": term}]}
        return WRITERS[name]([case], tmp_path / f"{term}-{name}")

    tie = [version("faers_ascii_2026q2.zip", 2, "Ascii"), version("openfda.json", 2, "Json")]
    for path in tie[::order]:
        cases = stored(path)
    assert [case["terms"] for case in cases.values()] == [["ASCII"]]
    assert [case["terms"] for case in stored(version("openfda.json", 3, "Later")).values()] == [["LATER"]]


def test_which_sources_have_a_background(make_home, tmp_path):
    def background(source, count, **settings):
        home = make_home(**settings)
        ingest(home, [WRITERS["table.csv"](invented(count), tmp_path / "cases.csv")], source=source)
        return home.dataset(source).source.background

    watched = [{"name": f"{chr(65 + n)}olamide"} for n in range(24)]
    assert background("research", 600, products=watched[:3])
    assert not background("company", 600, products=watched)
    assert not background("few", 50)
    assert background("few", 50, sources={"background": {"Few": True}})
    assert not background("research", 600, sources={"background": {"research": False}})
