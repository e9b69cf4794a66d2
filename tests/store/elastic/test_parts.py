"""A cluster that has lost something is refused, and left as it is."""

import json

import pytest
import requests

from pharos.common.errors import Damaged, EngineError
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.review.decisions import decide
from pharos.store.engines import open_engine
from pharos.store.engines.base import Row
from pharos.store.engines.elastic.indices import NAMES
from tests.support.cases import case, load
from tests.support.findings import make_signal


@pytest.fixture
def node(elasticsearch):
    """`node("DELETE", "state/_doc/x")` asks about this test's own indices."""

    def ask(method, path, **options):
        url = "{url}/{index_prefix}-".format(**elasticsearch) + path
        response = requests.request(method, url, timeout=60, **options)
        assert response.ok, response.text
        return response.json()

    return ask


@pytest.fixture
def reopen(make_home, elasticsearch):
    home = make_home(elasticsearch=elasticsearch)
    load(home, [case(1, "A", "Rash")])
    signal = make_signal(home, wave_updates={"90000001": "Told."})
    home.records.save(signal)
    decide(home, signal.id, State.VALIDATED, "reviewer", "Case 90000002 recurred on rechallenge.")
    home.engine.records.write("report", [Row("R-1", '{"id": "R-1"}')])
    return lambda: make_home(elasticsearch=elasticsearch)


def assert_refused(reopen, message):
    for work in (lambda home: home.sources(), lambda home: home.records.save(Source(id="new"))):
        with pytest.raises(Damaged, match=f"{message}.*pharos restore"):
            work(reopen())


@pytest.mark.parametrize("role", [role for role in NAMES if role != "signals"])
def test_a_lost_index_is_named_and_not_made_again(reopen, node, role):
    running = reopen()
    running.sources()
    node("DELETE", role)
    assert_refused(reopen, f"{role} is missing")
    with pytest.raises(EngineError, match=role):
        running.audit.append(running.audit.event("test", "thing done"))
        running.records.save(Source(id="new"))
    assert len(node("GET", "*/_alias")) == len(NAMES) - 1


def test_a_cut_or_emptied_index_is_refused(reopen, node):
    for role, kind in (("regulatory-reports", "report"), ("audit-log", "audit"), ("state", "signal")):
        (hit,) = node("GET", f"{role}/_search", params={"q": f"pharos.kind:{kind}", "size": 1})["hits"]["hits"]
        node("DELETE", f"{role}/_doc/{hit['_id']}?refresh")
        assert_refused(reopen, f"{role} holds . of its . records of the kind `{kind}`")
        node("PUT", f"{role}/_doc/{hit['_id']}?refresh", json=hit["_source"])
        reopen().engine.check()
    for hit in node("GET", "state/_search?size=100")["hits"]["hits"]:
        node("DELETE", f"state/_doc/{hit['_id']}?refresh")
    assert_refused(reopen, "state was emptied")


def test_an_altered_record_is_refused_and_one_that_pharos_deletes_is_not_missed(reopen, node):
    home = reopen()
    (token,) = home.engine.records.write("note", [Row("a", "{}")])
    assert home.engine.records.delete("note", "a", token)
    reopen().engine.check()
    node("POST", "state/_update/source:fda?refresh", json={"doc": {"cases": 7}})
    for work in (home.sources, home.engine.check):
        with pytest.raises(Damaged, match=r"source:fda .* was altered"):
            work()


def test_a_wiped_cluster_is_no_new_one_until_the_home_is_told(reopen, node):
    for role in NAMES:
        node("DELETE", role)
    assert_refused(reopen, "so are this home's other indices")
    reopen().engine.begin_afresh()
    reopen().records.save(Source(id="new"))


def test_a_store_whose_making_was_cut_short_is_finished(make_home, elasticsearch, tmp_path):
    home = make_home(elasticsearch=elasticsearch)
    for role in ("state", "signals"):
        open_engine(home.settings.elasticsearch, tmp_path).indices[role].create()
    assert home.sources() == []
    home.records.save(Source(id="fda"))
    assert len(make_home(elasticsearch=elasticsearch).sources()) == 1


def test_the_signals_that_viewers_read_name_no_case_and_are_made_again_if_lost(reopen, node):
    def copies():
        return [hit["_source"] for hit in node("GET", "signals/_search")["hits"]["hits"]]

    node("POST", "signals/_refresh")
    (copy,) = copies()
    assert (copy["drug"], copy["state"], copy["measures"]["cases"]) == ("CARDIVEX", "validated", 52)
    assert "9000000" not in json.dumps(copy)
    for lost in (f"signals/_doc/{copy['id']}?refresh", "signals"):
        node("DELETE", lost)
        assert reopen().records.get(Signal, copy["id"]).wave_updates == {"90000001": "Told."}
        assert copies() == [copy]
