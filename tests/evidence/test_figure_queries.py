"""Each query that a signal offers, pasted as it is into the real node, gives the figure that the signal shows."""

import html
import itertools
import json
import re

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

from pharos.common.resources import resource
from pharos.console.app import create_app
from pharos.evidence.figure_queries import figure_queries
from pharos.home import Home
from pharos.operations.current import current_signal
from pharos.records.cases.selection import AnyOf
from pharos.records.signal import CurrentSignal, Signal
from pharos.store.queries import of_pair
from tests.support.answering import serving
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.console import Person
from tests.support.findings import make_signal
from tests.support.relay import Relay
from tests.support.world import HISTORY, QUARTER, planted, run_on, steady

BRAND = 'XAL "FORTE"'
PRODUCTS = [{"name": "Xaline"}, {"name": "Duet"}]
GROUPS = {"builtin": False, "groups": {"Liver": ["Jaundice", "Hepatitis", "Crohn's liver"]}}


def given_as(*names):
    return [{"seq": n, "role": "SS", "name": name, "ingredients": of} for n, (name, of) in enumerate(names, 1)]


def paste(node, query):
    answer = requests.post(f"{node}/_query", json={"query": query}, timeout=60)
    assert answer.ok and "Warning" not in answer.headers, answer.text
    names = [column["name"] for column in answer.json()["columns"]]
    return [dict(zip(names, row, strict=True)) for row in answer.json()["values"]]


def assert_gives_the_figures(node, queries, signal):
    rows = {figure: paste(node, query) for figure, (_, query, _) in queries.items()}
    measures = signal.measures.model_dump()
    assert rows.pop("cases") == [
        {"cases": measures["cases"], "serious_cases": signal.serious_cases, "deaths": signal.deaths}
    ]
    (row,) = rows.pop("measures")
    assert row == pytest.approx({name: measures[name] for name in row})
    weeks = {row["week"][:10]: row["cases"] for row in rows.pop("weekly") if row["cases"]}
    assert weeks == {str(week.week): week.cases for week in signal.weekly if week.cases}
    assert rows.pop("course") == [pytest.approx(stage.model_dump(mode="json")) for stage in signal.course]
    assert {row["country"]: row["cases"] for row in rows.pop("countries")} == signal.countries
    subgroups = {row["patients"]: (row["cases"], row["drug_cases"]) for row in rows.pop("subgroups")}
    assert subgroups == {each.name: (each.cases, each.drug_cases) for each in signal.subgroups}
    assert len(rows.pop("rise", ())) == (signal.rise.cases if signal.rise else 0)
    assert not rows


def test_the_demo_sends_the_four_files_and_its_page_offers_each_figures_query(elasticsearch, tmp_path, monkeypatch):
    node, prefix = elasticsearch["url"], elasticsearch["index_prefix"]
    monkeypatch.setattr("pharos.operations.demo.INDEX_PREFIX", prefix)
    with serving(relay := Relay(node)) as url:
        monkeypatch.setenv("PHAROS_ELASTICSEARCH_URL", url)
        played = pharos("demo", "--folder", tmp_path / "demo", "--json").json
    sent = {json.loads(each.body)["query"] for each in relay.requests if each.path.startswith("/_query")}
    for name in ("volume_spike", "prr", "weekly", "countries"):
        assert resource("esql", f"{name}.esql").read_text("utf-8").replace("FROM pharos-", f"FROM {prefix}-") in sent

    monkeypatch.setenv("PHAROS_ELASTICSEARCH_URL", node)
    monkeypatch.setenv("PHAROS_HOME", played["home"])
    (paged,) = played["alarm"]["paged"]
    printed = {name: each.values() for name, each in pharos("signals", "queries", paged, "--json").json.items()}
    assert_gives_the_figures(node, printed, current_signal(Home(), paged))
    page = Person(create_app(Home()), "reviewer", "reviewer").get(f"/signals/{paged}").text
    shown = map(html.unescape, re.findall(r"<code>(//.*?)</code>", page, re.DOTALL))
    assert sorted(shown) == sorted(query for _, query, _ in printed.values())


def test_for_brands_and_salts_a_combination_a_group_and_deaths(make_home, elasticsearch):
    home = make_home(elasticsearch=elasticsearch, products=PRODUCTS, vocabulary=GROUPS)
    ways = [
        given_as((BRAND, "XALINE SODIUM")),
        given_as((BRAND, None)),
        given_as(("XALINE", "XALINE"), ("XALINE HCL", "XALINE HYDROCHLORIDE")),
        given_as(("DUET", "XALINE\\YOLINE")),
    ]
    people = [{"age_years": 9, "sex": "F", "country": "JP"}, {"age_years": 70, "outcomes": ["DE"]}, {"sex": "M"}]
    news = [
        each
        for (n, drugs), term in itertools.product(enumerate(ways), ["Jaundice", "Hepatitis, Crohn's liver", "Aphasia"])
        for each in planted(4, term, drugs=drugs, **people[(n + len(term)) % 3])
    ]
    run_on(home, [*steady(HISTORY, ["XALINE"], 3), *planted(3, "Jaundice", HISTORY, "OTHER 1")], HISTORY)
    run_on(home, [*steady(QUARTER, ["XALINE"], 3), *news, case("undated", ways[0], "Aphasia", None)])
    dataset, signals = home.dataset(), [current_signal(home, each.id) for each in home.records.scan(Signal)]
    names = {signal.drug: dataset.product(home.settings.product(signal.drug)) for signal in signals}
    assert len(names["XALINE"].values) >= 4 and names["DUET"].column == "spellings"
    assert {("XALINE", "term"), ("XALINE", "group"), ("DUET", "term")} <= {(each.drug, each.level) for each in signals}
    for signal in signals:
        queries = figure_queries(dataset, home.settings, signal, case_ids=True)
        assert_gives_the_figures(elasticsearch["url"], queries, signal)

    # The signal of a removed product is behind its source, and its queries keep to the cases that it knows.
    later = load(home, planted(5, "Aphasia", ("2026-07-01", "2026-07-05"), ways[0]))
    aphasia = next(signal for signal in signals if signal.name == "XALINE – APHASIA")
    queries = figure_queries(later, home.settings, aphasia, case_ids=True)
    assert_gives_the_figures(elasticsearch["url"], queries, aphasia)
    assert "as of 2026-06-30" in queries["countries"].note


def test_no_query_names_a_case_to_those_who_may_not_read_cases(home):
    dataset = load(home, [case(1, "CARDIVEX", "Blindness")])
    for fields in ({"rise_case_ids": ["90000001"]}, {"level": "lot"}):
        signal = CurrentSignal(**dict(make_signal(home)) | fields, case_ids=["90000001"])
        for allowed in (True, False):
            assert ("90000001" in repr(figure_queries(dataset, home.settings, signal, case_ids=allowed))) == allowed


def test_any_name_stays_a_name(make_home, elasticsearch):
    pieces = [
        '"',
        '"""',
        "\\",
        "\\u0041",
        "\n",
        "\t",
        " ",
        "*",
        "?source",
        ") OR (",
        "//",
        "|",
        "é",
        "😀",
        "x",
        ":",
        "~",
    ]

    @settings(max_examples=3)
    @given(st.lists(st.lists(st.sampled_from(pieces), min_size=1, max_size=4).map("".join), min_size=10, max_size=10))
    def check(names):
        # A sender's name is stored as it is written, where a drug's is tidied.
        source = f"s{next(sources)}"
        load(home, [case(n, "A", "Rash", sender=name) for n, name in enumerate([*names, "other"])], source=source)
        for name in names:
            query = of_pair("seriousness", source, AnyOf("sender", [name]), AnyOf("terms", ["RASH"]))
            (row,) = paste(elasticsearch["url"], query.filled(elasticsearch["index_prefix"]))
            assert row["cases"] == names.count(name)

    home, sources = make_home(elasticsearch=elasticsearch), itertools.count()
    check()
