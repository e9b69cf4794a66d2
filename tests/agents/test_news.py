"""What is news and what is a baseline, on a company's own table and on both engines."""

import shutil
from datetime import timedelta

import pytest

from pharos.agents import pipeline
from pharos.records.run import Run
from pharos.records.source import Source
from pharos.sources.ingest import undo
from tests.support.company import Company, ids
from tests.support.world import watching

pytestmark = pytest.mark.usefixtures("no_drafts")
PEOPLE = {"safety_lead": ["lead@example.org"], "operator": ["operator@example.org"]}


@pytest.fixture
def company(engine, make_home):
    return Company(watching(make_home, "X", "Y", people=PEOPLE))


def test_a_full_export_that_adds_grave_cases_to_mild_ones(company):
    mild = company.cases(200, "Headache", "mild", over=300)
    company.night(mild)
    late = {"ago": 20, "over": 200}
    grave = company.cases(8, "Hepatic failure", **late) + company.cases(4, "Hepatic failure", "fatal", **late)
    heard = company.night(mild + grave)
    assert (heard.paged, set(heard.noticed)) == (["HEPATIC FAILURE"], ids(grave))


def test_a_products_first_case_is_fatal_and_old_or_its_only_case_becomes_fatal(company):
    only = company.cases(1, "Rash", "mild", ago=100)
    company.night(company.usual(drug="Z") + only)
    first = company.cases(1, "Aphasia", "fatal", ago=40, drug="Y")
    assert set(company.night(first + company.followed_up(only)).noticed) == ids(first + only)
    assert company.home.records.last(Run).baseline_products == []


def test_follow_ups_that_add_a_term(company):
    known = company.cases(8, "Fatigue", ago=60, over=200)
    company.night(company.usual() + known)
    known = company.followed_up(known, "serious", reaction="Fatigue; Guillain-Barre syndrome")
    assert company.night(known).paged == ["GUILLAIN-BARRE SYNDROME"]
    again = company.followed_up(known[:1], "serious", reaction="Guillain-Barre syndrome; Toxic epidermal necrolysis")
    (noticed,) = company.night(again).noticed.values()
    assert (noticed.case_id, noticed.terms) == (known[0]["case_id"], ["TOXIC EPIDERMAL NECROLYSIS"])


def test_a_follow_up_that_adds_the_product(company):
    other = company.cases(1, "Aphasia", "fatal", ago=90, drug="Z")
    company.night(company.usual() + other)
    assert set(company.night(company.followed_up(other, drug="Z; X")).noticed) == ids(other)


def test_a_death_that_came_and_went_between_two_runs_is_news_when_it_comes_back(company):
    case = company.cases(1, "Aphasia", "mild", ago=90)
    company.night(company.usual() + case)
    company.load(case := company.followed_up(case))
    case = company.followed_up(case, "mild")
    assert not company.night(case).noticed
    assert set(company.night(company.followed_up(case)).noticed) == ids(case)


def test_cases_that_a_synonym_brings_into_view_never_page_and_recent_ones_are_noticed(company, make_home):
    old = company.cases(12, "Aphasia", "fatal", ago=60, over=20, drug="BRAND")
    company.night(company.usual())
    recent = company.cases(1, "Tinnitus", "fatal", drug="BRAND")
    company.night(old + recent)
    company.home = make_home(products=[{"name": "X", "synonyms": ["Brand"]}], people=PEOPLE)
    heard = company.night()
    assert (heard.paged, ids(recent) <= set(heard.noticed), ids(old) & set(heard.noticed)) == ([], True, set())
    assert company.night(company.cases(1, "Aphasia", "fatal")).paged == []


def test_a_first_run_notices_only_the_last_thirty_days(company):
    old, recent = (company.cases(1, "Aphasia", "fatal", ago=ago) for ago in (31, 30))
    assert set(company.night(company.cases(50, "Rash", "mild", over=200) + old + recent).noticed) == ids(recent)


def test_an_ingest_that_is_taken_back_leaves_no_trace_in_what_is_news(company):
    company.night(company.usual())
    wrong = company.cases(9, "Aphasia", "fatal")
    assert company.night(wrong).paged == ["APHASIA"]
    undo(company.home, company.home.path / "export-1.csv")
    assert company.night()[:2] == ([], {})
    heard = company.night([case | {"date": company.today - timedelta(days=1), "lot": "A1"} for case in wrong[:8]])
    assert (heard.paged, set(heard.noticed)) == (["APHASIA"], ids(wrong[:8]))


def test_when_the_first_ingest_is_taken_back_the_next_is_the_baseline(company):
    company.night(company.usual())
    undo(company.home, company.home.path / "export-0.csv")
    company.night()
    heard = company.night(company.usual() + company.cases(9, "Aphasia", "fatal", ago=60))
    assert (heard.paged, company.home.records.last(Run).baseline_products) == ([], ["X"])


def test_only_the_source_with_an_unfinished_ingest_waits(company):
    company.load(company.usual(), "partner")
    company.night(company.usual())
    company.home.records.update(Source, "partner", lambda source: source.unfinished.extend(source.extracts))
    heard = company.night(death := company.cases(1, "Aphasia", "fatal"))
    assert set(heard.noticed) == ids(death)
    assert any("operator@example.org" in text and "partner was not looked at" in text for text in heard.messages)


def test_evidence_adds_up_over_nights_whether_or_not_the_totals_are_kept(company):
    company.night(company.usual())
    assert company.night(company.cases(2, "Hepatic failure")).paged == []
    shutil.rmtree(company.home.data_folder / "cache")
    assert company.night(company.cases(3, "Hepatic failure")).paged == ["HEPATIC FAILURE"]
    assert pipeline.run(company.home).outcome == "idle"


def test_a_first_run_notices_a_follow_up_that_has_no_date_of_its_own(company):
    case = company.cases(1, "Aphasia", "mild", ago=200)
    company.load(company.cases(50, "Rash", "mild", over=300) + case)
    assert set(company.night(company.followed_up(case, latest_date=None)).noticed) == ids(case)


def test_a_source_whose_only_ingest_was_taken_back_is_no_cause_for_a_warning(company):
    company.load(company.usual(drug="Z"), "mistyped")
    undo(company.home, company.home.path / "export-0.csv")
    assert company.night(company.usual() + company.usual(drug="Y")).warnings == []


def test_a_few_late_cases_from_before_the_first_day_are_no_older_history(company):
    mild = company.cases(200, "Headache", "mild", over=35)
    company.night(mild)
    grave = company.cases(8, "Hepatic failure", ago=45, over=40) + company.cases(4, "Hepatic failure", "fatal", ago=47)
    assert set(company.night(mild + grave).noticed) == ids(grave)


def test_data_that_lags_pages_after_the_first_ingest_was_taken_back(company):
    company.night(company.usual(drug="Z"))
    undo(company.home, company.home.path / "export-0.csv")
    company.night()
    company.night(company.usual(ago=120))
    news = company.usual(90, ago=37) + company.cases(12, "Hepatic failure", "fatal", ago=40, over=20)
    assert company.night(news).paged == ["HEPATIC FAILURE"]


def test_taking_back_another_file_of_that_night_repeats_no_page(company):
    company.night(company.usual())
    company.load(company.cases(9, "Hepatic failure"))
    assert company.night(company.cases(2, "Rash", "mild", drug="Z")).paged == ["HEPATIC FAILURE"]
    undo(company.home, company.home.path / "export-2.csv")
    assert company.night(company.cases(1, "Hepatic failure")).paged == []


def test_a_first_run_notices_the_grave_cases_of_a_table_without_dates(company):
    death = company.cases(1, "Aphasia", "fatal")
    undated = [case | {"date": None, "latest_date": None} for case in company.cases(20, "Rash", "mild") + death]
    assert set(company.night(undated).noticed) == ids(death)


def test_a_product_that_comes_back_under_another_name_notices_no_case_twice(company, make_home):
    death = company.cases(1, "Aphasia", "fatal", drug="Imatinib")
    company.home = make_home(products=[{"name": "X"}, {"name": "Imatinib"}])
    assert set(company.night(company.cases(20, "Rash", "mild") + death).noticed) == ids(death)
    company.home = make_home(products=[{"name": "X"}])
    company.night()
    company.home = make_home(products=[{"name": "X"}, {"name": "Imatinib tablets"}])
    assert company.night().noticed == {}
    assert company.home.records.last(Run).baseline_products == ["IMATINIB TABLETS"]


def test_a_dry_run_pages_the_same_patients_in_two_sources_once(company):
    company.load(company.usual(), "partner")
    company.night(company.usual())
    grave = [case | {"case_id": f"7700{n}"} for n, case in enumerate(company.cases(9, "Hepatic failure"))]
    company.load([case | {"case_id": f"GB-ACME-{case['case_id']}"} for case in grave], "partner")
    company.load(grave)
    assert sum(bool(outcome.page) for outcome in pipeline.look(company.home).outcomes) == 1
    assert company.night().paged == ["HEPATIC FAILURE"]
