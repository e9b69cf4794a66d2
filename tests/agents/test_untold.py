"""Nights on which grave cases could reach nobody, each on a company's own table and on both engines."""

import shutil
from datetime import timedelta

import pytest

from pharos.agents import pipeline
from pharos.operations.doctor import examine
from pharos.records.figures import Tier
from pharos.records.notice import NoticedCase
from pharos.records.review import State
from pharos.records.run import Run
from pharos.records.signal import Signal
from pharos.review import decisions, queue
from pharos.sources.ingest import ingest
from tests.support.company import Company, ids
from tests.support.world import HISTORY, QUARTER, planted, run_on, signal, steady, watching, week_after

pytestmark = pytest.mark.usefixtures("no_drafts")
PEOPLE = {"safety_lead": ["lead@example.org"], "operator": ["operator@example.org"]}


@pytest.fixture
def company(engine, make_home):
    return Company(watching(make_home, people=PEOPLE))


def decide(company, reaction, state):
    decisions.decide(company.home, signal(company.home, reaction).id, state, "reviewer", "Read the cases.")


def test_a_dismissed_mild_signal_does_not_absorb_a_grave_reaction(company):
    company.night(company.usual())
    assert company.night(company.cases(12, "Vomiting")).paged == ["VOMITING"]
    decide(company, "Vomiting", State.NON_VALIDATED)
    heard = company.night(company.cases(20, "Vomiting; Hepatic failure", "fatal"))
    assert heard.paged == ["HEPATIC FAILURE"]
    assert any("lead@example.org" in text and "20 deaths" in text for text in heard.messages)
    assert signal(company.home, "Vomiting").state is State.NON_VALIDATED


def test_more_deaths_page_a_validated_signal_again(company):
    company.night(company.usual())
    assert company.night(company.cases(51, "Aphasia", "fatal", over=6)).paged == ["APHASIA"]
    decide(company, "Aphasia", State.VALIDATED)
    assert company.night(company.cases(45, "Aphasia", "fatal")).paged == ["APHASIA"]
    assert [(page.cases, page.deaths) for page in signal(company.home, "Aphasia").pages] == [(51, 51), (45, 45)]


def test_first_deaths_in_a_standing_signal(engine, make_home):
    home = watching(make_home)
    run_on(home, steady(HISTORY) + planted(30, "Aphasia", HISTORY), HISTORY)
    assert (signal(home, "Aphasia").tier, signal(home, "Aphasia").paged) == (Tier.CRITICAL, False)
    week = week_after(HISTORY)
    assert run_on(home, steady(week) + planted(3, "Aphasia", week, outcomes=["DE"]), week) == ["APHASIA"]


def test_deaths_under_a_term_that_was_merged_into_another(company):
    company.night(company.usual())
    (lead,) = company.night(company.cases(12, "Aphasia; Tinnitus")).paged
    (merged,) = signal(company.home, lead).related
    assert company.night(company.cases(6, merged, "fatal")).paged == [merged]


def test_follow_ups_that_make_known_cases_fatal(company):
    known = company.cases(20, "Aphasia", ago=30, over=200)
    company.night(company.usual() + known)
    heard = company.night(company.followed_up(known))
    assert heard.paged == ["APHASIA"]
    assert {id for id, case in heard.noticed.items() if case.follow_up and "fatal" in case.grounds} == ids(known)


def test_deaths_from_one_lot_under_many_terms(company):
    company.night([case | {"lot": f"B{n % 9}"} for n, case in enumerate(company.usual())])
    deaths = [case for n in range(10) for case in company.cases(2, f"Ailment {n}", "fatal", lot="A-77")]
    assert company.night(deaths).paged == ["LOT A77"]


@pytest.mark.parametrize("beside", ["an old case", "a new list", "older history"])
def test_news_pages_whatever_else_the_night_brings(company, make_home, beside):
    company.night(company.usual(200))
    if beside == "a new list":
        (company.home.path / "dme.txt").write_text("Acute kidney injury\nAphasia\n")
        company.home = watching(make_home, people=PEOPLE, vocabulary={"dme": "dme.txt"})
    other = {"an old case": company.cases(1, "Rash", ago=260), "older history": company.usual(200, ago=210)}
    heard = company.night(company.cases(9, "Acute kidney injury", "fatal", over=5) + other.get(beside, []))
    assert heard.paged == ["ACUTE KIDNEY INJURY"]


@pytest.mark.parametrize(("number", "ago"), [(15, 500), (9, -40)])
def test_deaths_with_a_date_far_back_or_ahead(company, number, ago):
    company.night(company.usual())
    cutoff, deaths = company.home.sources()[0].cutoff, company.cases(number, "Aphasia", "fatal", ago=ago)
    heard = company.night(deaths)
    assert set(heard.noticed) == ids(deaths)
    assert any("lead@example.org" in text and "APHASIA" in text for text in heard.messages)
    assert company.home.sources()[0].cutoff == cutoff


def test_a_trickle_in_a_source_without_background(company):
    company.night(company.usual())
    company.home.clock.advance(days=730)
    trickle = [c for n, state in enumerate(("serious", "fatal")) for c in _syndrome(company, state, 1 + 45 * n)]
    heard = company.night(company.usual(730) + trickle)
    assert ids(trickle) <= set(heard.noticed)
    found = signal(company.home, "Guillain-Barre syndrome")
    assert (found.measures.cases, found.deaths, found.tier) == (16, 8, Tier.HIGH)


def _syndrome(company, state, ago):
    return company.cases(8, "Guillain-Barre syndrome", state, ago=ago, over=720)


def test_one_fatal_unlisted_designated_event(engine, make_home, data, clock):
    clock.advance(days=365)
    shutil.copy(data / "company/ccds.csv", make_home().path)
    home = make_home(products=[{"name": "Humira", "label": "ccds.csv"}], people=PEOPLE)
    for name in ("own_baseline.csv", "own_export.csv"):
        ingest(home, [data / "company" / name])
        pipeline.run(home)
    found = signal(home, "Toxic epidermal necrolysis")
    assert (found.opened_as, found.tier, found.paged) == ("designated", Tier.HIGH, False)
    (case,) = (c for c in home.records.scan(NoticedCase) if c.case_id in found.case_ids)
    assert case.grounds == ["fatal", "designated", "unlisted"]
    assert case.due == found.cutoff + timedelta(days=15)


def test_a_product_that_one_source_knows_only_by_an_unresolved_brand(company):
    company.load(company.cases(9, "Aphasia", "fatal", drug="Zorblex"), "partner")
    heard = company.night(company.usual())
    assert any("operator@example.org" in text and "ZORBLEX" in text for text in heard.messages)
    assert any(check.outcome != "ok" and "ZORBLEX" in check.text for check in examine(company.home))


def test_one_more_case_that_crosses_a_tier_is_no_news(engine, make_home):
    home = watching(make_home)
    run_on(home, steady(HISTORY) + planted(4, "Aphasia", HISTORY), HISTORY)
    decisions.decide(home, signal(home, "Aphasia").id, State.NON_VALIDATED, "reviewer", "Not causal.")
    assert run_on(home, steady(QUARTER) + planted(1, "Aphasia")) == []
    found = signal(home, "Aphasia")
    assert (found.tier, found.state, found.deliveries) == (Tier.CRITICAL, State.NON_VALIDATED, [])


def test_a_few_serious_cases_with_a_death_open_a_signal_whatever_the_term(make_home):
    company = Company(watching(make_home))
    cases = company.cases(2, "Oddity", ago=90, over=150) + company.cases(1, "Oddity", "fatal", ago=30)
    company.night(company.usual() + cases)
    assert (signal(company.home, "Oddity").opened_as, signal(company.home, "Oddity").tier) == ("cluster", Tier.HIGH)


def test_a_targeted_event_is_noticed_from_its_first_mild_case_and_sets_no_page(make_home):
    company = Company(make_home(products=[{"name": "X", "targeted": ["Vision loss"]}]))
    company.night(company.usual())
    heard = company.night(company.cases(1, "Vision blurred", "mild") + company.cases(1, "Oddity"))
    assert sorted(case.grounds for case in heard.noticed.values()) == [["listedness unknown"], ["targeted"]]
    assert not [each for each in company.home.records.scan(Signal) if each.paged]


def test_a_cumulative_export_changes_no_signal_and_a_designated_event_leads_the_queue(make_home):
    company = Company(watching(make_home))
    cases = company.usual() + company.cases(5, "Fall", over=200) + company.cases(1, "Fall", "fatal", ago=99)
    company.night(cases)
    company.night(cases + company.cases(1, "Stevens-Johnson syndrome"))
    assert company.home.records.last(Run).changed == []
    assert [each.reaction for each in queue.signals(company.home)][:2] == ["STEVENS-JOHNSON SYNDROME", "FALL"]
