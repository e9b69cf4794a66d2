from datetime import date

import pytest

from pharos.common.errors import PharosError
from pharos.sources.faers.quarters import Quarter
from pharos.sources.fetch.faers import fetch_faers
from pharos.sources.ingest import ingest
from tests.support.cases import case
from tests.support.command import pharos
from tests.support.faers import quarter, stored, typed
from tests.support.fda import INDEX, answer, cut


@pytest.fixture
def publish(fda, tmp_path):
    """A quarter with one case, whose id is like 20262."""

    def publish(name, listed=True):
        return fda.publish(quarter(tmp_path, name, [case(name.replace("Q", ""), "A", "Rash")]), listed)

    return publish


def test_eight_quarters_at_first_then_only_what_is_new(home, fda, publish):
    for each in Quarter(2024, 1).through(Quarter(2026, 1)):
        publish(str(each))
    assert "holds 8 cases (+8), up to 2026-03-31" in pharos("fetch", "faers").out
    fda.requests.clear()
    assert (pharos("fetch", "faers").out, len(fda.requests)) == ("Nothing new.\n", 1)
    publish("2026Q2")
    assert pharos("fetch", "faers", "--json").json["reports"] == 1
    assert "holds 10 cases (+1)" in pharos("fetch", "faers", "--since", "2024q1").out


def test_a_gap_and_a_part_of_a_quarter_are_filled(home, publish, tmp_path):
    for name in ("2025Q4", "2026Q1", "2026Q2"):
        publish(name)
    ingest(home, [tmp_path / "faers_ascii_2025q4.zip"])
    ingest(home, [typed(tmp_path)], until=date(2026, 4, 7))
    funnel = fetch_faers(home)
    assert (funnel.reports, funnel.sources[0].gaps, funnel.sources[0].cutoff) == (2, [], date(2026, 6, 30))


def test_a_sample_of_a_quarter_is_not_the_quarter(home, fda, publish, tmp_path):
    ingest(home, [quarter(tmp_path, "2026Q2", [case(1, "A", "Rash")])])
    publish("2026Q2")
    fetch_faers(home)
    assert (sorted(stored(home)), fetch_faers(home).extracts) == (["1", "20262"], [])


def test_a_site_without_an_index(make_home, fda, publish):
    home = make_home(fetch={"faers_url": fda.url, "quarters": 2})
    with pytest.raises(PharosError, match="no FAERS quarter"):
        fetch_faers(home)
    for name in ("2025Q3", "2025Q4", "2026Q1"):
        publish(name, listed=False)
    fetch_faers(home)
    assert sorted(stored(home)) == ["20254", "20261"]


def test_an_index_that_fails_is_done_without(make_home, fda, publish):
    publish("2026Q2")
    fda.faults[INDEX] = [answer(500)] * 5
    assert fetch_faers(make_home(fetch={"faers_url": fda.url, "quarters": 1})).live_cases == 1


def test_a_link_in_a_comment_is_no_link(home, fda, publish):
    publish("2026Q1")
    fda.files[INDEX] += b'<!-- <a href="/content/Exports/faers_ascii_2026q2.zip">Coming</a> -->'
    assert fetch_faers(home).live_cases == 1


def test_relative_links(home, fda, publish):
    publish("2026Q2")
    fda.files[INDEX] = b"<A HREF='../../content/Exports/faers_ascii_2026q2.zip?a=1&amp;b=2'>"
    assert fetch_faers(home).live_cases == 1


def test_a_download_that_is_cut_again_and_again_is_resumed(home, fda, publish):
    fda.faults[publish("2026Q2")] = [cut] * 7
    assert fetch_faers(home).live_cases == 1
    assert [headers.get("Range") for _, headers in fda.requests[1:]] == [None, *(f"bytes={n}00-" for n in range(1, 8))]


def test_a_server_that_cannot_resume(home, fda, publish):
    fda.faults[publish("2026Q2")], fda.ranges = [cut, cut], False
    assert fetch_faers(home).live_cases == 1


@pytest.mark.parametrize("replaced", [False, True])
def test_the_next_fetch_goes_on_unless_the_file_changed(home, fda, publish, tmp_path, replaced):
    fda.faults[publish("2026Q2")] = [cut, *[answer(503)] * 5]
    with pytest.raises(PharosError, match="HTTP 503"):
        fetch_faers(home)
    if replaced:
        fda.publish(quarter(tmp_path, "2026Q2", [case(7, "A", "Rash")]))
    fda.requests.clear()
    fetch_faers(home)
    assert list(stored(home)) == ["7" if replaced else "20262"]
    assert [headers.get("Range") for _, headers in fda.requests] == [None, "bytes=100-"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (answer(200, b"<html>Try later</html>", Content_Type="application/zip"), "other than a zip"),
        (answer(200, b"PK\3\4 and no more"), "cut short or damaged"),
        (answer(404), "HTTP 404"),
    ],
)
def test_a_bad_quarter_is_named_and_holds_up_no_other(home, fda, publish, fault, message):
    path = publish("2026Q1")
    fda.faults[path] = [fault] * 5
    publish("2026Q2")
    failed = pharos("fetch", "faers", expect=1)
    assert f"{path}: " in failed.err
    assert message in failed.err
    assert "holds 1 cases" in failed.out
    fda.faults.clear()
    fetch_faers(home)
    assert sorted(stored(home)) == ["20261", "20262"]


def test_a_refused_zip_is_downloaded_afresh(home, fda, publish, tmp_path):
    fda.files[publish("2026Q2")] = typed(tmp_path, DRUG=None).read_bytes()
    with pytest.raises(PharosError, match="no DRUG table"):
        fetch_faers(home)
    publish("2026Q2")
    assert fetch_faers(home).live_cases == 1
