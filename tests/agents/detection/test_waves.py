"""One story, one page; and what must page all the same."""

import pytest

from pharos.records.signal import Signal
from tests.support.company import Company
from tests.support.world import HISTORY, QUARTER, planted, reason, run_on, signal, steady, story, watching, week_after

pytestmark = pytest.mark.usefixtures("no_drafts")
NEXT = week_after(QUARTER)
SCARE = {"reporter": "CN", "country": "FR", "outcomes": ["OT"]}


@pytest.fixture
def home(make_home):
    return watching(make_home)


@pytest.mark.parametrize(("state", "pages"), [("serious", 1), ("fatal", 2)])
def test_a_steady_ten_a_week_pages_at_most_twice(home, state, pages):
    company = Company(home)
    company.night(company.usual())
    assert sum(len(company.night(company.cases(10, "Aphasia", state, over=7)).paged) for _ in range(12)) == pages


def test_nor_does_it_with_some_deaths_or_in_batches(make_home):
    company = Company(watching(make_home, "X", "Y"))
    company.night(company.usual() + company.usual(drug="Y"))
    for week in range(10):
        mixed = company.cases(8, "Pancreatitis", over=7) + company.cases(2, "Pancreatitis", "fatal", over=7)
        company.night(mixed + company.cases(0 if week % 4 else 40, "Aphasia", drug="Y"))
    assert [len(signal(company.home, name).pages) for name in ("Pancreatitis", "Aphasia")] == [2, 1]


def test_a_launch_in_a_source_without_background_pages_in_its_first_week(make_home):
    company = Company(make_home(products=[{"name": "X"}, {"name": "NEW", "launched": "2026-08-01"}]))
    company.night(company.usual())
    assert company.night(company.cases(8, "Hepatic failure", over=6, drug="NEW")).paged == ["HEPATIC FAILURE"]


@pytest.mark.parametrize(("number", "state"), [(60, "serious"), (4, "fatal")])
def test_a_step_up_or_a_run_of_deaths_pages_again(home, number, state):
    company = Company(home)
    company.night(company.usual())
    heard = [company.night(company.cases(10, "Aphasia", over=7)).paged for _ in range(3)]
    assert heard == [["APHASIA"], [], []]
    assert company.night(company.cases(number, "Aphasia", state, over=7)).paged == ["APHASIA"]


def test_more_of_one_products_story_does_not_page_the_product_given_with_it(make_home):
    home, later = watching(make_home, "X", "Y"), ("2026-07-01", "2026-09-30")
    assert story(home, planted(30, "Aphasia"), steady(HISTORY, ["Y"], others=0)) == ["APHASIA"]
    both = [case for term in ("Aphasia", "Ataxia") for case in planted(12, term, ("2026-09-05", later[1]), "X, Y")]
    news = steady(later, ["X", "Y"]) + both
    assert run_on(home, news, later) == ["ATAXIA", "ATAXIA"]
    (held,) = home.records.scan(Signal, drug="Y", reaction="APHASIA")
    assert "point as much to X" in held.held_back


def test_a_product_with_few_serious_cases_can_page_without_a_background(home):
    """Half a case in a history of two would be a quarter of all its serious cases."""
    own, mild = {"source": "own", "background": False}, {"serious": False}
    run_on(home, planted(200, "Rash", HISTORY, **mild) + planted(2, "Fall", HISTORY), HISTORY, **own)
    others = [case for n in range(6) for case in planted(1, f"Ailment {n}")]
    assert run_on(home, planted(7, "Myocarditis") + others, **own) == ["MYOCARDITIS"]


def scare(home):
    """Hundreds of consumers of one country report six complaints, each in cases of its own."""
    news = [case for n in range(6) for case in planted(100 + 10 * n, f"Complaint {n}", **SCARE)]
    return story(home, news, planted(60, "Ailment 1", HISTORY, reporter="MD"))


def test_a_wave_is_one_page_and_says_where_it_comes_from(home):
    (first,) = scare(home)
    lead = signal(home, first)
    assert "one kind of reporter (consumer)" in lead.pages[0].why_now
    assert "one country (FR)" in lead.pages[0].why_now
    others = [each for each in home.records.scan(Signal) if each.reaction.startswith("COMPLAINT") and not each.paged]
    assert [("wave of reports" in each.held_back) for each in others] == [True] * 5
    assert run_on(home, planted(80, "Complaint 9", NEXT, **SCARE), NEXT) == []


@pytest.mark.parametrize(
    ("term", "columns"),
    [("Hepatic necrosis", {"reporter": "MD"}), ("Hepatic necrosis", SCARE), ("Oddity", SCARE | {"outcomes": ["HO"]})],
)
def test_a_grave_reaction_stands_out_within_a_wave(home, term, columns):
    scare(home)
    more = planted(150, "Complaint 1", NEXT, **SCARE)
    assert run_on(home, more + planted(7, term, NEXT, **columns), NEXT) == [term.upper()]


def test_a_wave_does_not_raise_what_is_expected_of_doctors_reports(home):
    """Other products have the reaction in one case in a hundred, so the wave alone would bring seven."""
    others = planted(1500, "Ailment 2", HISTORY, "OTHER 1", reporter="MD") + planted(
        25, "Hepatic necrosis", HISTORY, "OTHER 1", reporter="MD"
    )
    news = planted(700, "Complaint", **SCARE) + planted(7, "Hepatic necrosis", reporter="MD")
    news += planted(20, "Ailment 1", QUARTER, reporter="MD")
    assert story(home, news, others + planted(60, "Ailment 1", HISTORY, reporter="MD")) == [
        "COMPLAINT",
        "HEPATIC NECROSIS",
    ]


@pytest.mark.parametrize(("outcome", "pages"), [("HO", ["ODDITY"]), ("OT", [])])
def test_doctors_reports_of_a_term_not_known_as_grave_go_by_their_outcomes(home, outcome, pages):
    """Others' mild reports of the term keep it from being learned as grave."""
    others = planted(60, "Oddity", HISTORY, "OTHER 1", serious=False)
    assert story(home, planted(700, "Complaint", **SCARE), others + planted(60, "Ailment 1", HISTORY, reporter="MD"))
    more = planted(150, "Complaint", NEXT, **SCARE)
    assert run_on(home, more + planted(7, "Oddity", NEXT, reporter="MD", outcomes=[outcome]), NEXT) == pages


def test_a_group_says_which_designated_events_its_cases_have(home):
    assert story(home, planted(9, "Blindness") + planted(9, "Sudden visual loss")) == ["VISION LOSS"]
    assert "BLINDNESS" in reason(signal(home, "Vision loss"), "designated").text


def test_when_a_wave_is_over_a_mild_reaction_pages_again(home):
    scare(home)
    later = ("2026-07-01", "2026-12-31")
    assert run_on(home, steady(later) + planted(30, "Ailment 3", ("2026-12-07", "2026-12-11")), later) == ["AILMENT 3"]


@pytest.mark.parametrize(
    "term",
    ["International normalised ratio increased", "Ejection fraction decreased", "Intracranial pressure increased"],
)
def test_a_test_with_a_direction_pages(home, term):
    assert story(home, planted(40, term)) == [term.upper()]


def test_a_test_gives_way_to_a_diagnosis_with_the_same_cases(home):
    assert story(home, planted(40, "Ejection fraction decreased, Myocarditis")) == ["MYOCARDITIS"]


def test_the_bare_name_of_a_test_never_pages(home):
    names = ["Heart rate", "Body temperature", "Blood pressure", "Blood sodium", "Haemoglobin", "Zeta index"]
    known = planted(1, "Zeta index increased, Zeta index decreased", HISTORY, "OTHER 1")
    assert story(home, [case for name in names for case in planted(40, name)], known) == []


def test_pupils_of_one_age_who_die_on_one_day_are_not_copies(home):
    pupils = {"event_date": "2026-06-01", "age_years": 12, "sex": "F", "country": "US", "outcomes": ["DE"]}
    assert story(home, planted(20, "Aphasia", **pupils)) == ["APHASIA"]
    assert signal(home, "Aphasia").pages[0].cases == 20


def test_a_designated_event_pages_though_it_is_about_the_product(home):
    assert story(home, planted(9, "Product contamination microbial")) == ["PRODUCT CONTAMINATION MICROBIAL"]
