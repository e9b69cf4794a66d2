"""Every query that Kibana is given, run on the real node as Kibana would: with no filter."""

import json
import math
from datetime import date, timedelta

import pytest
import requests

from pharos.operations.kibana.agents import tools
from pharos.operations.kibana.dashboards import saved_objects
from pharos.statistics.disproportion import measures
from pharos.store.engines.base import Row
from tests.support.cases import case, load, tombstone

UNTIL = date(2026, 6, 30)
KINDS = {"keyword": "string", "long": "number", "integer": "number", "double": "number", "date": "date"}
SIGNAL = {
    "id": "S-1",
    "source": "fda",
    "drug": "Cardivex",
    "reaction": "BLINDNESS",
    "tier": "CRITICAL",
    "state": "new",
    "paged": True,
    "undelivered": True,
    "opened_at": "2026-07-01T06:00:00Z",
    "measures": {"cases": 9, "prr": 7.25},
    "pages": [{"at": "2026-07-01T06:00:00Z"}, {"at": "2026-07-02T06:00:00Z"}],
}


@pytest.fixture
def ask(make_home, elasticsearch):
    home = make_home(elasticsearch=elasticsearch)
    steady = [
        case(n, "OLD, W", "Rash, Cough" if n % 50 else "Blindness", UNTIL - timedelta(n % 97)) for n in range(970)
    ]
    spike = [case(f"s{n}", "NEW, W", "Blindness, Coma", UNTIL, country="JP", outcomes=["DE", "HO"]) for n in range(9)]
    others = [case("a", "NEW", "Rash", "2026-06-01"), case("b", "NEW", ""), case("c", "OLD, C:NEW", "Blindness")]
    load(home, [*steady, *spike, *others, tombstone("s8")])
    load(home, spike, source="own")
    home.engine.records.write("signal", [Row("S-1", json.dumps(SIGNAL))])
    home.engine.records.write("report", [Row("R-1", '{"id": "R-1", "form": "summary", "state": "draft"}')])
    home.audit.append(home.audit.event("test", "source scanned"))

    def ask(query, **values):
        body = {"query": query, "params": [{name: value} for name, value in values.items()]}
        response = requests.post(f"{elasticsearch['url']}/_query", json=body, timeout=60)
        assert response.ok, response.text
        assert "Warning" not in response.headers, query
        return response.json()

    return ask


def test_the_tools_count_rightly_and_the_prr_equals_pythons(ask, elasticsearch):
    offered = {tool["id"].partition(".")[2]: tool["configuration"] for tool in tools(elasticsearch["index_prefix"])}

    def run(name, term="BLINDNESS", **values):
        pair = {"product": "suspect_drugs:NEW", "reaction": f'terms:"{term}"', "among": "*", "min_background": 500}
        values = {"source": "fda", "drug": "new", "until": str(UNTIL)} | pair | values
        return ask(offered[name]["query"], **{key: values[key] for key in offered[name]["params"]})["values"]

    assert run("rising_drugs") == [["NEW", 8, pytest.approx(7 / 90)]]
    assert run("pair_counts") == [["BLINDNESS", 8], ["COMA", 8], ["RASH", 1]]
    assert run("weekly") == [["2026-06-29T00:00:00.000Z", 8, 8], ["2026-06-01T00:00:00.000Z", 0, 1]]
    assert run("countries") == [["JP", 8]]
    assert [row[0] for row in run("signals", product="CARDIVEX") + run("deliveries")] == ["S-1", "S-1"]
    pairs = {"BLINDNESS": (8, 29), "COMA": (8, 8), "RASH": (1, 951), "COUGH": (0, 950), "UNHEARD OF": (0, 0)}
    names = ("expected", "prr", "prr_low", "prr_high", "ror", "ror_low", "ror_high", "chi2", "ic")
    for term, (cases, reaction_cases) in pairs.items():
        (row,) = run("prr", term)
        assert row[:4] == [cases, 9, reaction_cases, 980]
        python = [measures(*([n] for n in row[:4]))[name][0] for name in names]
        assert row[4:] == [None if math.isnan(value) else pytest.approx(value, rel=1e-9) for value in python]
    assert run("prr", product="suspect_drugs:OLD")[0][4:] == [None] * len(names)


def test_every_panel_runs_and_returns_the_columns_that_it_draws(ask, elasticsearch):
    objects = list(map(json.loads, saved_objects(elasticsearch["index_prefix"]).splitlines()))
    views = {each["id"] for each in objects if each["type"] == "index-pattern"}
    dashboards = [each for each in objects if each["type"] == "dashboard"]
    assert len(dashboards) == 4
    for dashboard in dashboards:
        controls = json.loads(dashboard["attributes"].get("controlGroupInput", {}).get("panelsJSON", "{}"))
        for field, reference in zip(controls, dashboard["references"], strict=True):
            assert reference["id"] in views
            assert ask(f"FROM {reference['id']} | KEEP {field} | LIMIT 0")["columns"][0]["type"] == "keyword"
        for panel in json.loads(dashboard["attributes"]["panelsJSON"]):
            state = panel["embeddableConfig"]["attributes"]["state"]
            (layer,) = state["datasourceStates"]["textBased"]["layers"].values()
            query = layer["query"]["esql"]
            answer = ask(query, _tstart="2000-01-01T00:00:00.000Z", _tend="2100-01-01T00:00:00.000Z")
            # A panel that follows the time picker does so by its query alone.
            long_ago = ask(query, _tstart="1990-01-01T00:00:00.000Z", _tend="1991-01-01T00:00:00.000Z")
            assert (long_ago["values"] != answer["values"]) == ("timeField" in layer), panel["title"]
            assert answer["values"], panel["title"]
            drawn = [(column["fieldName"], column["meta"]["type"]) for column in layer["columns"]]
            assert [(column["name"], KINDS[column["type"]]) for column in answer["columns"]] == drawn
            if "-adverse-events" in query:
                # With no source chosen, each figure is one that a source gives by itself.
                alone = [query.replace(" | ", f' | WHERE source == "{name}" | ', 1) for name in ("fda", "own")]
                times = {"_tstart": "2000-01-01T00:00:00.000Z", "_tend": "2100-01-01T00:00:00.000Z"}
                rows = [row for each in alone for row in ask(each, **times)["values"]]
                assert all(row in rows for row in answer["values"]), panel["title"]


def test_the_analyzers_and_nested_reactions_can_be_searched(make_home, elasticsearch):
    reactions = [{"term": "Seizures", "outcome": "recovered"}, {"term": "Coma", "outcome": "fatal"}]
    load(make_home(elasticsearch=elasticsearch), [case(1, "Léo forte", reactions=reactions, country="JP")])

    def found(query):
        url = "{url}/{index_prefix}-adverse-events/_count".format(**elasticsearch)
        return requests.post(url, json={"query": query}, timeout=60).json()["count"]

    def fatal(term):
        tests = [{"match": {"reactions.term": term}}, {"term": {"reactions.outcome": "fatal"}}]
        return found({"nested": {"path": "reactions", "query": {"bool": {"filter": tests}}}})

    assert (fatal("comas"), fatal("seizure")) == (1, 0)
    assert (found({"match": {"drugs.name": "leo forte"}}), found({"match": {"drugs.name": "forte"}})) == (1, 0)
    assert found({"geo_distance": {"distance": "500km", "geo.location": {"lat": 35.7, "lon": 139.7}}}) == 1
