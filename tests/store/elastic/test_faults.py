"""The real node, behind a relay that loses, refuses or cuts its answers."""

import base64
import socket
import ssl
import subprocess

import pytest
import requests

from pharos.common.errors import EngineError, PharosError, UsageError
from pharos.records.audit import AuditEntry
from pharos.records.cases.selection import Selection
from pharos.records.source import Source
from pharos.store.engines.base import Row
from pharos.store.engines.elastic import cluster, esql
from tests.support.answering import serving
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.relay import Relay, reply

ALL = Selection("fda")
CASES = [case(n, "A, B", "Rash") for n in range(20)]


def error(status, type):
    return {"status": status, "error": {"type": type, "reason": "as the test asked"}}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(cluster, "WAITS", (0, 0))
    monkeypatch.setattr(cluster, "_FIRST_WAITS", (0,))


@pytest.fixture
def relay(elasticsearch):
    return Relay(elasticsearch["url"])


@pytest.fixture
def home(relay, elasticsearch, make_home):
    with serving(relay) as url:
        yield make_home(elasticsearch=elasticsearch | {"url": url})


def lose_reply(forward):
    forward()


def test_a_write_whose_reply_is_lost_is_not_taken_for_a_conflict(home, relay):
    source = Source(id="fda")
    for source.cases in (1, 2):
        relay.fail("source:fda", lose_reply)
        home.records.save(source)
    relay.fail("source:fda", lose_reply)
    assert home.records.delete(source)


def test_an_append_that_dies_half_way_is_finished_by_the_next(home, relay):
    first = [home.audit.event("test", name) for name in "ab"]
    relay.fail("audit-log/_bulk", lambda _: None, times=3)
    with pytest.raises(EngineError, match="Cannot reach"):
        home.audit.append(*first)
    home.audit.append(home.audit.event("test", "c"), *first)
    a, b, c = home.records.scan(AuditEntry)
    assert (a.action, b.action, c.action, c.previous) == ("a", "b", "c", b.hash)


def test_rejected_items_are_sent_again_and_refused_ones_are_errors(home, relay):
    rejected = reply(200, {"items": [{"index": error(429, "es_rejected_execution_exception")}] * len(CASES)})
    relay.fail("adverse-events/_bulk", lambda _: rejected, times=2)
    assert load(home, CASES).total(ALL) == len(CASES)
    relay.fail("adverse-events/_bulk", lambda _: rejected, times=3)
    with pytest.raises(EngineError, match="429"):
        load(home, CASES, source="own")
    with pytest.raises(EngineError, match=r"400.*\[at\]") as refusal:
        home.engine.records.write("audit", [Row("1", '{"at": "Jane Doe"}')])
    assert "Jane" not in str(refusal.value)


def test_a_partial_answer_is_never_used(home, relay):
    load(home, CASES)
    relay.fail("_search", lambda _: reply(200, {"_shards": {"failed": 1}, "hits": {"hits": []}}), times=3)
    with pytest.raises(EngineError, match="partial"):
        home.sources()
    relay.fail("_mget", lambda _: reply(200, {"docs": [error(503, "no_shard_available_action_exception")]}), times=3)
    with pytest.raises(EngineError, match="partial"):
        home.records.get(Source, "fda")
    relay.fail("_search", lambda _: reply(200, {"timed_out": True, "hits": {"hits": []}}))
    assert len(home.sources()) == 1


def test_a_count_too_large_for_the_heap_is_asked_in_halves(home, relay):
    dataset = load(home, CASES)
    relay.fail("VALUES", lambda _: reply(429, error(429, "circuit_breaking_exception")), times=5)
    assert dataset.count(ALL, "suspect_drugs", "terms")["cases"].to_pylist() == [20, 20]


@pytest.mark.parametrize(
    ("query", "message"),
    [('WHERE suspect_drugs == "A" | STATS COUNT(*) | LIMIT 1', "left out"), ("KEEP case_id | LIMIT 15", "may be cut")],
)
def test_a_query_that_drops_or_cuts_rows_is_an_error(make_home, elasticsearch, monkeypatch, query, message):
    home = make_home(elasticsearch=elasticsearch)
    load(home, CASES)
    index = home.engine.indices["adverse-events"]
    monkeypatch.setattr(esql, "query_text", lambda *_: f"FROM {index.name} | {query}")
    monkeypatch.setattr(esql, "ROW_CAP", 15)
    with pytest.raises(EngineError, match=message):
        esql.run(index, "wrong")


@pytest.mark.parametrize("at_a_time", [1, 20])
def test_more_cases_than_an_answer_has_rows_are_all_read(make_home, elasticsearch, monkeypatch, at_a_time):
    """A case that is ingested by itself is in the first slice, which cannot be halved."""
    home = make_home(elasticsearch=elasticsearch)
    cases = CASES[: 3 * at_a_time]
    for start in range(0, len(cases), at_a_time):
        dataset = load(home, cases[start : start + at_a_time])
    whole = dataset.find(ALL, ["case_id", "terms"])
    text = esql.query_text
    monkeypatch.setattr(esql, "query_text", lambda *given: text(*given).replace("LIMIT 10000", "LIMIT 3"))
    monkeypatch.setattr(esql, "ROW_CAP", 3)
    assert dataset.find(ALL, ["case_id", "terms"]) == whole and len(whole) == len(cases)


def test_reading_creates_nothing(home, elasticsearch):
    home.engine.check()
    assert (home.sources(), home.audit.head(), home.engine.cases.find(ALL).num_rows) == ([], None, 0)
    assert requests.get("{url}/{index_prefix}-*".format(**elasticsearch), timeout=60).json() == {}


@pytest.mark.parametrize(("meta", "message"), [({"pharos_format": 99}, "newer PHAROS"), ({}, "not made by PHAROS")])
def test_an_index_of_a_newer_version_or_another_program_is_left_alone(home, elasticsearch, meta, message):
    url = "{url}/{index_prefix}-state".format(**elasticsearch)
    requests.put(url, json={"mappings": {"_meta": meta}}, timeout=60)
    for work in (home.sources, lambda: home.records.save(Source(id="fda")), home.engine.drop):
        with pytest.raises(EngineError, match=message):
            work()
    assert requests.get(f"{url}/_count", timeout=60).json()["count"] == 0


def test_an_unreachable_cluster_gets_one_line_without_its_password(monkeypatch, tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{silent.getsockname()[1]}"
        for password in ("s3cret", "s3cret,@"):
            monkeypatch.setenv("PHAROS_ELASTICSEARCH_URL", f"http://elastic:{password}@{place}")
            said = pharos("backup", tmp_path, expect=1).err
            assert said.count("\n") == 1
            assert f"http://{place}" in said
            assert "s3cret" not in said


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (reply(401, error(401, "security_exception")), "PHAROS_ELASTICSEARCH_API_KEY"),
        ((200, {"Content-Type": "text/html"}, b"<p>Kibana"), "does not answer as Elasticsearch"),
        ((404, {"Content-Type": "text/html"}, b"<p>Not found"), "does not answer as Elasticsearch"),
        (reply(200, {"version": {"number": "8.11.0"}}), "needs 8.19"),
    ],
)
def test_the_wrong_server_or_key_is_explained(make_home, monkeypatch, answer, message):
    monkeypatch.setenv("PHAROS_ELASTICSEARCH_API_KEY", "a2V5")
    keys = []

    def server(request):
        keys.append(request.headers["Authorization"])
        return answer

    with serving(server) as url, pytest.raises(EngineError, match=message):
        make_home(elasticsearch={"url": url}).engine.check()
    assert keys == ["ApiKey a2V5"]


def test_a_private_authority_is_trusted_only_by_its_file(make_home, tmp_path):
    certificate, key = tmp_path / "ca.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    empty = reply(404, error(404, "index_not_found_exception"))
    with serving(lambda request: empty, tls) as url:
        url = url.replace("127.0.0.1", "localhost")
        assert make_home(elasticsearch={"url": url, "ca_file": certificate}).sources() == []
        with pytest.raises(EngineError, match="ca_file"):
            make_home(elasticsearch={"url": url}).sources()
        for wrong in (key, tmp_path / "missing.pem"):
            with pytest.raises(PharosError, match="ca_file"):
                make_home(elasticsearch={"url": url, "ca_file": wrong}).sources()


def test_a_cloud_id_names_the_node(make_home):
    def node(cloud_id):
        (only,) = make_home(elasticsearch={"cloud_id": cloud_id}).engine.cluster._client.transport.node_pool.all()
        return only.base_url

    assert node("safety:" + base64.b64encode(b"example.test$es$kibana").decode()) == "https://es.example.test:443"
    with pytest.raises(UsageError, match="cloud_id"):
        node("safety:!")
