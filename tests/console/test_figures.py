"""A figure has one value, wherever it is shown."""

import pytest
from lxml import html

from pharos.agents import pipeline, scribe
from pharos.cli.signal_views import print_summary
from pharos.console.app import create_app
from pharos.records.source import Source
from pharos.review import queue
from pharos.sources.ingest import ingest
from tests.support.cases import case, load
from tests.support.console import Person
from tests.support.walk import walk
from tests.support.world import HISTORY, planted, signal, story, watching

# A salt, a brand and four of the samples' commonest suspects.
WATCHED = ("Tofacitinib", "Humira", "Methotrexate", "Rituximab", "Risperidone", "Prednisone")


def test_every_signal_of_the_real_samples(engine, make_home, data):
    home = watching(make_home, *WATCHED)
    for sample in ("faers_ascii_2022Q4.zip", "2025q4_1000"):
        ingest(home, [data / "faers" / sample])
        pipeline.run(home)
    person = Person(create_app(home), "reader", "reviewer")
    signals = walk(home, person)
    assert len(signals) > 25 and {each["level"] for each in signals} >= {"term", "group"}
    assert all(any(each[name] for each in signals) for name in ("median_onset", "deaths", "course"))

    for query in ("reaction=pain", "reaction=pain&role=primary&sex=f", "drug=tofacitinib&drug=humira&country=US"):
        links = html.fromstring(person.get(f"/explore?{query}").text).xpath("//td[@data-label='Cases']/a")[:12]
        totals = [person.get(each.get("href").replace("/explore", "/api/v1")).json()["total"] for each in links]
        assert links and totals == [int(each.text) for each in links], query


def lot(name):
    return [{"seq": 1, "role": "PS", "name": "X", "ingredients": "X", "lot": name}]


@pytest.mark.parametrize("background", [True, False])
def test_deaths_a_lot_and_narratives(make_home, background):
    home = watching(make_home)
    lots = [c for n in range(12) for c in planted(8, "Ailment 1", HISTORY, drugs=lot(f"L{n}"), serious=False)]
    news = [c for n in range(9) for c in planted(2, f"Mishap {n}", drugs=lot("BAD1"), country=["JP", None][n % 2])]
    news += [c for n in range(9) for c in planted(1, f"Ailment {n}", ("2026-05-01", "2026-05-02"), outcomes=["DE"])]
    news += planted(4, "Intussusception") + planted(5, "Ailment 2", narrative="He developed intussusception.")
    story(home, news, lots, background=background)
    signals = {each["level"]: each for each in walk(home, Person(create_app(home), "reader", "reviewer"))}
    assert (signals["lot"]["measures"]["cases"], signals["deaths"]["deaths"]) == (18, 9)
    assert len(signal(home, "Intussusception").narrative_case_ids) == 5


def test_a_source_without_dates_gives_its_signals_no_data_date(make_home, capsys):
    cases = [case(n, "X", "Agranulocytosis", None, serious=True) for n in range(4)]
    load(home := watching(make_home), cases, "own", background=False)
    pipeline.run(home)
    found = signal(home, "Agranulocytosis")
    assert "source own, undated" in Person(create_app(home), "reader", "reviewer").get(f"/signals/{found.id}").text
    print_summary(found)
    assert "own, undated" in capsys.readouterr().out
    (row,) = map(queue.listed, queue.signals(home))
    assert (found.model_dump()["cutoff"], row["cutoff"], row["by_source"][0]["cutoff"]) == (None, None, None)
    reader = Person(create_app(home), "other", "reviewer")
    assert reader.get(f"/api/v1/signals/{found.id}").json()["cutoff"] is None
    assert reader.get("/api/v1/signals").json()["items"][0]["cutoff"] is None
    summary = scribe.summary(home, found, "ann")
    assert summary.cutoff is None and "In data without dates" in summary.content


def test_a_signal_has_the_cases_whose_test_results_alone_affirm_it(engine, make_home):
    tested = planted(2, "Ailment 2", tests="Ultrasound confirmed intussusception.")
    story(home := watching(make_home), [*planted(4, "Intussusception"), *tested])
    home.records.update(Source, "fda", lambda source: setattr(source.extracts[-1], "format", "VAERS"))
    assert set(signal(home, "Intussusception").narrative_case_ids) == {each["case_id"] for each in tested}
