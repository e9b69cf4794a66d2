import base64
from datetime import date

import pytest

from pharos.common.errors import PharosError
from pharos.records.source import Source
from pharos.sources.fetch import openfda
from pharos.sources.fetch.openfda import fetch_openfda
from pharos.sources.ingest import ingest
from tests.support.command import pharos
from tests.support.faers import stored, typed
from tests.support.fda import EVENTS, answer, event

APRIL = [event(100 + day, f"202604{day:02}") for day in range(1, 7)]


def covered(home):
    return [(str(period.start), str(period.end)) for period in home.records.require(Source, "fda").coverage]


@pytest.fixture
def behind(home, fda, tmp_path, monkeypatch):
    """The home has the first quarter, with cases 1 to 3, and openFDA has more."""
    monkeypatch.setattr(openfda, "PAGES_AT_ONCE", 1)
    ingest(home, [typed(tmp_path, "26Q1")])
    fda.events = [event(99, "20260331"), *APRIL]


def test_the_api_goes_on_from_the_quarters(engine, home, fda, behind):
    fda.events += [event(1, "20260407", version=2), event(2, "20260407")]
    fetch_openfda(home)
    cases = stored(home)
    assert (len(cases), cases["1"]["version"], cases["2"]["terms"], cases["2"]["country"]) == (9, 2, ["RASH"], "NA")
    assert covered(home) == [("2026-01-01", "2026-04-07")]

    fda.requests.clear()
    assert (fetch_openfda(home).extracts, len(fda.requests)) == ([], 1)
    fda.events += [event(200, "20260407"), event(201, "20260720")]
    fda.last_updated = "2026-08-01"
    fetch_openfda(home)
    assert (len(stored(home)), covered(home)) == (11, [("2026-01-01", "2026-07-20")])


def test_no_match_is_nothing_new_but_another_404_is_a_fault(fda, behind):
    fda.events = []
    assert pharos("fetch", "openfda").out == "Nothing new.\n"
    fda.faults[EVENTS] = [answer(404, b"<html>")]
    assert "fetch.openfda_url" in pharos("fetch", "openfda", expect=1).err


def without_link(handler, status, body, headers):
    handler.send(status, body, {})


def circling(handler, status, body, headers):
    handler.send(status, body, {"Link": f'<{handler.server.url}{handler.path}>; rel="next"'})


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([answer(429)] * 5, "rate limit"),
        ([answer(200, b"<html>")], "not JSON"),
        ([answer(200, b"{}")], "not in openFDA's form"),
        ([without_link], "ended after 4 of 6"),
        ([circling] * 9, "do not end"),
    ],
)
def test_a_broken_walk_covers_nothing_and_goes_on_later(home, fda, behind, faults, message):
    fda.faults[EVENTS] = [None, answer(429), None, *faults]
    with pytest.raises(PharosError, match=message):
        fetch_openfda(home)
    assert covered(home) == [("2026-01-01", "2026-03-31")]
    fda.faults.clear()
    fda.requests.clear()
    fetch_openfda(home)
    assert (len(stored(home)), covered(home)) == (9, [("2026-01-01", "2026-04-06")])
    assert "20260401" not in fda.requests[0][0]


def test_the_key_is_in_no_url(home, fda, behind, monkeypatch):
    monkeypatch.setenv("PHAROS_OPENFDA_API_KEY", "s3cret")
    fetch_openfda(home)
    assert {headers["Authorization"] for _, headers in fda.requests} == {
        f"Basic {base64.b64encode(b's3cret:').decode()}"
    }
    assert not any("s3cret" in path for path, _ in fda.requests)


PARTITIONS = {
    "2023 Q4 (part 1 of 1)": [event(1, "20231201")],
    "2026 Q1 (part 1 of 2)": [event(2, "20260201")],
    "2026 Q1 (part 2 of 2)": [event(3, "20260301")],
    "2026 Q2 (part 1 of 1)": APRIL,
    "All other data (part 1 of 1)": [event(4, "19990101")],
}


def test_an_empty_home_begins_in_bulk(home, fda):
    fda.partition(PARTITIONS)
    fda.faults["/part2.json.zip"] = [answer(200, b"<html>")]
    with pytest.raises(PharosError, match="other than a zip"):
        fetch_openfda(home)
    assert covered(home) == []
    fetch_openfda(home)
    assert (len(stored(home)), covered(home)) == (9, [("2026-01-01", "2026-04-06")])
    assert list((home.path / "downloads/openfda").iterdir()) == []

    fda.partition(PARTITIONS | {"2026 Q1 (part 1 of 2)": [event(2, "20260201"), event(5, "20260202")]})
    fda.requests.clear()
    pharos("fetch", "openfda", "--bulk")
    assert ([path for path, _ in fda.requests], len(stored(home))) == (["/download.json", "/part1.json.zip"], 10)


def test_a_first_bulk_fetch_that_broke_is_finished_in_bulk(home, fda):
    fda.partition(PARTITIONS)
    fda.faults["/part3.json.zip"] = [answer(404)]
    with pytest.raises(PharosError):
        fetch_openfda(home)
    assert fetch_openfda(home).sources[0].cutoff == date(2026, 4, 6)
