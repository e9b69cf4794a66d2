"""The real node, behind a relay that differs from it as Elastic says that Serverless and version 9.2 do."""

import json
import re

import pytest

from pharos.evidence.similar import embed_signals, similar_signals
from pharos.operations.kibana.install import install_roles
from pharos.records.review import State
from pharos.records.source import Source
from pharos.review.decisions import decide
from tests.support.answering import serving
from tests.support.cases import case, load
from tests.support.findings import make_signal
from tests.support.model import scripted_model
from tests.support.relay import Relay, reply

REFUSED = reply(400, {"error": {"type": "illegal_argument_exception", "reason": "not available in serverless mode"}})


class Serverless(Relay):
    def __call__(self, request):
        if request.path == "/":
            return reply(200, {"version": {"number": "8.11.0", "build_flavor": "serverless"}})
        if b"number_of_" in request.body or b"cluster:monitor" in request.body:
            return REFUSED
        if request.path.startswith("/_security/role/"):
            return reply(200, {"role": {"created": True}})
        status, headers, content = super().__call__(request)
        if "-signals/" not in request.path:
            return status, headers, content
        # Vectors are left out of every document that is read.
        without = json.loads(content, object_hook=lambda part: {k: v for k, v in part.items() if "embedding" not in k})
        return reply(status, without)

    @property
    def refreshes(self):
        return sum("_refresh" in each.path or "refresh=true" in each.path for each in self.requests)


@pytest.fixture
def project(elasticsearch):
    relay = Serverless(elasticsearch["url"])
    with serving(relay) as url:
        relay.settings = elasticsearch | {"url": url, "shards": 3}
        yield relay


def test_it_is_accepted_and_gets_no_setting_or_privilege_that_it_refuses(project, make_home):
    home = make_home(elasticsearch=project.settings)
    assert load(home, [case(1, "A", "Rash")]).case("1")["terms"] == ["RASH"]
    assert "8.11.0" in home.engine.check()
    assert len(install_roles(home.settings.elasticsearch)) >= 3


def test_writes_force_a_refresh_only_before_a_search_or_when_the_lease_is_let_go(project, make_home):
    home, other = (make_home(elasticsearch=project.settings) for _ in range(2))
    with home.lease("cases", "run"):
        before = project.refreshes
        for name in "abcde":
            home.records.save(Source(id=name))
        assert (len(home.sources()), len(home.sources()), project.refreshes - before) == (5, 5, 1)
        home.records.save(Source(id="f"))
    assert (len(other.sources()), project.refreshes - before) == (6, 2)


def test_a_decision_does_not_erase_a_signals_vector(project, make_home):
    def embed(request):
        return {"data": [{"index": n, "embedding": [1, 2]} for n in range(len(request["input"]))]}

    with scripted_model(embed) as server:
        home = make_home(elasticsearch=project.settings, similar={"url": server.url, "model": "scripted"})
        rash, coma = (make_signal(home, reaction=reaction) for reaction in ("RASH", "COMA"))
        home.records.save_all([rash, coma])
        embed_signals(home)
    decide(home, coma.id, State.VALIDATED, "reviewer", "Positive rechallenge.")
    assert [each.reaction for each in similar_signals(home, [rash])[rash.id]] == ["COMA"]


def test_a_server_of_version_9_is_asked_to_answer_as_8_does(elasticsearch, make_home):
    class Nine(Relay):
        def __call__(self, request):
            return reply(200, {"version": {"number": "9.2.0"}}) if request.path == "/" else super().__call__(request)

    with serving(relay := Nine(elasticsearch["url"])) as url:
        home = make_home(elasticsearch=elasticsearch | {"url": url})
        dataset = load(home, [case(1, "A", "Rash")])
        assert dataset.total(dataset.everything) == 1 and "9.2.0" in home.engine.check()
    # Both versions take that. A server of version 8 refuses `compatible-with=9`.
    assert set(re.findall(r"compatible-with=(\d+)", " ".join(str(each.headers) for each in relay.requests))) == {"8"}
