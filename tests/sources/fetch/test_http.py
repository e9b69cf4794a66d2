import re
import time

import pytest

from pharos.common.http import FetchError, Http
from tests.support.answering import serving
from tests.support.command import pharos
from tests.support.fda import answer, cut, endless


@pytest.fixture
def page(fda):
    fda.files["/page"] = b"x" * 500
    return f"{fda.url}/page"


def test_passing_faults_are_retried_after_the_wait_asked_for(fda, page, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    fda.faults["/page"] = [answer(429, Retry_After="7"), cut, answer(503, Retry_After="Mon, 01 Jan 2001 00:00:00 GMT")]
    assert Http().get(page).body == b"x" * 500
    assert [wait for wait in waits if wait] == [7]


@pytest.mark.parametrize(
    ("faults", "requests", "message"),
    [
        ([answer(503)] * 9, 5, "HTTP 503"),
        ([cut] * 9, 5, "was cut"),
        ([answer(429, b"key s3cret", Retry_After="86400")], 1, "rate limit"),
        ([answer(403, b"key s3cret")], 1, "HTTP 403"),
        ([answer(200, b"<html>s3cret")], 1, "not JSON"),
    ],
)
def test_a_lasting_fault_is_named_without_the_secret(fda, page, faults, requests, message):
    fda.faults["/page"] = list(faults)
    with pytest.raises(FetchError, match=message) as raised:
        Http().get(page.replace("//", "//me:s3cret@"), {"api_key": "s3cret"}).json()
    assert "s3cret" not in str(raised.value)
    assert len(fda.requests) == requests


@pytest.mark.parametrize("limit", [{"most_bytes": 1 << 20}, {"most_seconds": 0}])
def test_an_answer_that_never_ends(fda, page, limit):
    fda.faults["/page"] = [endless]
    with pytest.raises(FetchError, match="did not end"):
        Http(**limit).get(page)


@pytest.mark.parametrize("command", ["faers", "openfda --api --since 2026-07-01", "names"])
def test_fdas_abuse_page_is_named_and_never_read_as_no_data(home, command):
    agents = []

    def distrustful(request):
        agents.append(request.headers["User-Agent"])
        if request.path.startswith("/apology_objects/"):
            return 404, {"Content-Type": "text/html"}, b"<title>FDA Apology</title>"
        return 302, {"Location": "/apology_objects/abuse-detection-apology.html"}, b""

    with serving(distrustful) as url:
        sites = ("faers", "openfda", "unii", "drugsatfda", "purplebook")
        (home.path / "pharos.toml").write_text("[fetch]\n" + "".join(f'{site}_url = "{url}"\n' for site in sites))
        said = pharos("fetch", *command.split(), expect=1).err
    assert "abuse detection" in said and "in a browser" in said
    assert len(agents) == (6 if command == "names" else 2)
    assert re.fullmatch(r"PHAROS/[\d.]+ \(.+\)", agents[0])
