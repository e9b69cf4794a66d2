"""A signal's series, documents and screens count patients."""

import pytest

from pharos import Pharos
from pharos.accounts.rights import local_principal
from pharos.agents import scribe
from pharos.console.app import create_app
from pharos.documents import approval
from pharos.operations.current import current_signal
from pharos.operations.reports import Reports
from pharos.operations.waiting import person_named, waiting_for
from pharos.review.links import DecideLink
from pharos.review.series import reviewed_series
from pharos.sources.ingest import ingest
from tests.support.cases import case, load, tombstone
from tests.support.command import pharos
from tests.support.console import Person
from tests.support.documents import complete, table, under

pytestmark = pytest.mark.filterwarnings("ignore::pharos.DataWarning")


@pytest.fixture
def home(watching, data):
    ingest(watching, [data / "company/own_export.csv"])
    return watching


@pytest.fixture
def api(home):
    (api := Pharos(home.path)).home = home
    return api


@pytest.fixture
def id(api, clock):
    """Raised before the export's last day, so that a PSUR has it."""
    clock.advance(days=-14)
    return api.open_signal("Humira", "Myocarditis", origin="regulator", reason="PRAC asks.").id


def series(home, id):
    return reviewed_series(home, current_signal(home, id))


def signed(home, id):
    work = Reports(home, "ann")
    report = complete(work, work.draft("assessment", signal=id))
    return approval.approve(home, report.id, "lead", report.content_hash)


def test_seven_cases_in_two_sources_are_three_patients(engine, home, api, id, data):
    ingest(home, [data / "company/returned_by_faers"])
    assert series(home, id).flow == "7 cases, less 4 duplicates (1 unconfirmed), are 3 patients"
    assert [member.case_id for member in series(home, id).waiting] == [f"ACM-0060{n}" for n in (4, 3, 2, 1)]
    rows = sorted(scribe.line_listing(home, current_signal(home, id), "ann").to_pylist(), key=lambda r: r["case_id"])
    assert [(row["source"], sorted(row["case_numbers"].split("; "))) for row in rows] == [
        ("own", ["29000001 (fda)", "ACM-00601 (own)"]),
        ("own", ["29000002 (fda)", "ACM-00602 (own)"]),
        ("own", ["29000003 (fda)", "ACM-00603 (own)", "ACM-00604 (own)"]),
    ]
    assert all(row["narrative_note"].startswith("Altered") for row in rows)

    report = api.reports.draft("assessment", signal=id)
    assert "covers 3 patients (3 serious, 0 fatal)" in under(report, "1.")
    assert len(table(report, "Case numbers")) == 3
    home.clock.advance(hours=1)
    api.link("ACM-00603", "ACM-00604", same_patient=False)
    assert series(home, id).flow == "7 cases, less 3 duplicates, are 4 patients"
    assert "moved on by 1 step" in api.reports.outdated(report.id)


@pytest.mark.parametrize("linked", [True, False])
def test_an_excluded_duplicate_is_out_of_the_assessment_and_the_psur(engine, home, api, id, linked):
    if not linked:
        api.link("ACM-00603", "ACM-00604", same_patient=False)
    api.judge(id, "ACM-00604", exclude="Duplicate of ACM-00603.")
    api.decide(id, "validated", "Plausible.")
    assessment, psur = api.reports.draft("assessment", signal=id), api.reports.draft("psur", product="Humira")
    for words in (under(assessment, "1."), under(psur, "16.2")):
        assert "covers 3 patients" in words and "1 case excluded on review from the total of 4 cases" in words
    for words in (under(assessment, "4."), under(assessment, "5."), under(psur, "16.2")):
        assert "3 of the 3" in words and "4 of" not in words
    assert "3 patients outside clinical trials" in under(assessment, "2.")
    assert sorted(row[0].split()[0] for row in table(assessment, "Case numbers")) == [f"ACM-0060{n}" for n in (1, 2, 3)]
    assert next(row for row in table(psur, "Cumulative rate") if row[0] == "MYOCARDITIS")[3] == "3"
    assert "1 case found on review to be a duplicate is left out" in under(psur, "6.3")


def test_a_confirmed_duplicate_leaves_the_psur_s_tables_and_another_exclusion_only_its_rate(home, api, id):
    api.link("ACM-00603", "ACM-00604")
    api.judge(id, "ACM-00601", exclude="The MRI was of another patient.")
    psur = api.reports.draft("psur", product="Humira")
    assert next(row for row in table(psur, "All spont., cum.") if row[0] == "MYOCARDITIS")[2] == "3"
    assert next(row for row in table(psur, "Cumulative rate") if row[0] == "MYOCARDITIS")[3] == "2"


def test_an_exclusion_holds_for_a_certain_copy_unless_it_is_one_as_a_duplicate(home, api, id, data):
    api.judge(id, "ACM-00601", exclude="It was pericarditis.")
    ingest(home, [data / "company/returned_by_faers"])
    api.judge(id, "29000002", exclude="Doublon.")
    assert sorted(member.case_id for member in series(home, id).excluded) == ["29000001", "29000002", "ACM-00601"]
    assert len(series(home, id).patients) == 2


@pytest.mark.parametrize("reason", ["Duplicate of ACM-00603", "Entered twice."])
def test_an_excluded_duplicate_comes_back_when_its_original_is_withdrawn(home, api, id, reason, monkeypatch):
    monkeypatch.setenv("PHAROS_USER", "bea")
    api.judge(id, "ACM-00604", exclude=reason)
    load(home, [tombstone("ACM-00603")], "own")
    assert series(home, id).flow == "3 cases are 3 patients"
    assert series(home, id).tally["read again"] == 1
    assert "cases" in [task.kind for task in waiting_for(home, person_named(home, "bea"))]
    api.judge(id, "ACM-00604", "possible")
    assert series(home, id).tally["read again"] == 0


def test_a_patient_has_the_death_that_only_a_copy_reports(home, api, id):
    load(home, [case(7, "HUMIRA", "Myocarditis", sender="ACME", sender_case_id="ACM-00601", outcomes=["DE"])])
    assert "covers 3 patients (3 serious, 1 fatal)" in under(api.reports.draft("assessment", signal=id), "1.")
    first, *_ = scribe.line_listing(home, current_signal(home, id), "ann").to_pylist()
    assert (first["outcomes"], first["primary_suspect"], first["dechallenge"]) == (
        "Death; Hospitalisation",
        "HUMIRA",
        True,
    )


def test_the_listing_has_a_case_that_a_reviewer_added(home, api, id):
    api.open_signal("Humira", "Myocarditis", origin="case", reason="Miscoded.", cases="ACM-00001")
    rows = scribe.line_listing(home, current_signal(home, id), "ann").to_pylist()
    assert [row["case_id"] for row in rows if row["added"]] == ["ACM-00001"]


def test_a_signed_assessment_says_how_many_patients_have_come_since(engine, home, id, data):
    report, reader = signed(home, id), Person(create_app(home), "reader", "reviewer")
    assert report.positions == {"own": 1}
    ingest(home, [data / "company/returned_by_faers"])
    assert "No new patient has come" in reader.get(f"/reports/{report.id}").text
    load(home, [case("A-1", "HUMIRA", "Myocarditis"), case("A-2", "HUMIRA", "Myocarditis", outcomes=["DE"])], "own")
    load(home, [case("ACM-00602", "HUMIRA", "Myocarditis", version=9, outcomes=["DE"])], "own")
    assert "2 new patients, and 2 deaths that it does not cover" in reader.get(f"/reports/{report.id}").text


def test_a_screen_without_duplicates_keeps_the_fatal_case(engine, home):
    def cases(*options):
        (row,) = pharos("screen", "--reaction", "myocarditis", "--json", *options).json
        return row["cases"], row["total_cases"]

    assert (cases(), cases("--deduplicate")) == ((4, 605), (3, 604))
    DecideLink("ACM-00601", "ACM-00605", True).record(home, local_principal())
    assert cases("--deduplicate") == (2, 603)
    assert "Left out: 2 duplicates" in pharos("screen", "--deduplicate", "--methods").out
