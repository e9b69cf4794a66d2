"""Each way in which a real signal could go unpaged."""

import pytest

from pharos.records.figures import Tier
from pharos.records.notice import Notice, NoticedCase
from tests.support.cases import case
from tests.support.world import (
    HISTORY,
    QUARTER,
    planted,
    reason,
    run_on,
    signal,
    steady,
    story,
    watching,
    week_after,
)

pytestmark = pytest.mark.usefixtures("no_drafts")


@pytest.fixture
def home(make_home):
    return watching(make_home)


def test_a_rise_is_paged_on_both_engines(engine, make_home):
    home = watching(make_home)
    assert story(home, planted(8, "Aphasia")) == ["APHASIA"]
    found = signal(home, "Aphasia")
    assert (found.tier, found.measures.cases, found.rise.cases, found.opened_as) == (Tier.CRITICAL, 8, 8, "rising")
    assert sum(week.cases for week in found.weekly) == 8


def test_a_rise_among_lawyers_that_other_reports_also_show(home):
    assert story(home, planted(40, "Aphasia", reporter="LW") + planted(8, "Aphasia", reporter="MD")) == ["APHASIA"]
    found = signal(home, "Aphasia")
    assert (found.rise.cases, found.explained_cases, reason(found, "lawyers").figures["cases"]) == (8, 40, 40)


def test_a_rise_behind_an_old_lawsuit(home):
    lawsuit = planted(200, "Aphasia", ("2025-08-01", "2025-09-30"), reporter="LW")
    assert story(home, planted(8, "Aphasia"), history=lawsuit) == ["APHASIA"]


def test_suicide_on_an_antidepressant(make_home):
    home = watching(make_home, vocabulary={"groups": {"Mood": ["Depression", "Completed suicide"]}})
    given = [{"drug_seq": 1, "term": "Depression"}]
    news = planted(8, "Completed suicide, Depression", indications=given, outcomes=["DE"])
    assert story(home, news) == ["COMPLETED SUICIDE"]


def test_one_manufacturer_sending_all_its_own_cases_on_one_day(home):
    assert story(home, planted(9, "Aphasia", ("2026-06-15", "2026-06-15"), sender="MAKER")) == ["APHASIA"]
    assert reason(signal(home, "Aphasia"), "sender").bearing == "against"


def test_one_follow_up_that_adds_a_death_is_a_notice(home):
    news = planted(8, "Aphasia")
    assert story(home, news) == ["APHASIA"]
    died = case(news[0]["case_id"], "X", "Aphasia", news[0]["report_date"], version=2, outcomes=["DE"])
    assert run_on(home, [died], week_after(QUARTER)) == []
    (noticed,) = home.records.scan(NoticedCase, notice_id=home.records.last(Notice).id)
    assert (noticed.case_id, noticed.grounds[0], noticed.follow_up) == (died["case_id"], "fatal", True)


def test_follow_ups_that_make_a_held_back_rise_serious(home):
    news = planted(8, "Aphasia", serious=False)
    assert story(home, news) == []
    graver = [case(c["case_id"], "X", "Aphasia", c["report_date"], version=2, serious=True) for c in news]
    assert run_on(home, graver, week_after(QUARTER)) == ["APHASIA"]


def test_a_launch(make_home):
    home = watching(make_home, "NEW")
    ordinary = steady(("2026-05-01", "2026-06-30"), drugs=["NEW"] * 3, others=0)
    assert story(home, ordinary + planted(10, "Aphasia", drugs="NEW")) == ["APHASIA"]
    assert signal(home, "Aphasia").rise.basis == "peers"


def test_a_slow_creep_is_opened_and_then_paged(home):
    assert story(home, planted(2, "Aphasia", QUARTER), history=planted(2, "Aphasia", HISTORY)) == []
    assert signal(home, "Aphasia").tier is Tier.HIGH
    later = ("2026-07-01", "2026-09-30")
    assert run_on(home, steady(later) + planted(16, "Aphasia", later), later) == ["APHASIA"]


def test_a_rise_that_a_long_history_dilutes_pages_as_high(home):
    assert story(home, planted(30, "Ailment 3", ("2026-06-22", "2026-06-26"))) == ["AILMENT 3"]
    found = signal(home, "Ailment 3")
    assert (found.measures.prr < 2, found.tier, found.pages[0].tier) == (True, Tier.MONITORING, Tier.HIGH)


def test_a_rise_in_a_products_only_reaction(home):
    usual = [*steady(HISTORY, drugs=()), *planted(20, "Aphasia", HISTORY)]
    run_on(home, usual, HISTORY)
    news = steady(QUARTER, drugs=()) + planted(25, "Aphasia", ("2026-06-22", "2026-06-26"))
    assert run_on(home, news) == ["APHASIA"]


def test_a_source_without_background(home):
    own = {"source": "own", "background": False}
    run_on(home, steady(HISTORY, others=0), HISTORY, **own)
    assert run_on(home, steady(QUARTER, others=0) + planted(8, "Aphasia"), **own) == ["APHASIA"]
    found = signal(home, "Aphasia")
    assert (found.tier, found.measures.prr) == (Tier.HIGH, None)


def test_a_missing_quarter_is_reported_and_not_read_as_zeros(home):
    early = ("2025-07-01", "2025-12-31")
    run_on(home, steady(early) + planted(60, "Tinnitus", early), early)
    assert run_on(home, steady(QUARTER) + planted(30, "Tinnitus", QUARTER) + planted(8, "Aphasia")) == ["APHASIA"]
    assert not [week for week in signal(home, "Aphasia").weekly if week.week.month == 2]


def test_unknown_seriousness_counts_as_serious(home):
    assert story(home, planted(8, "Aphasia", serious=None)) == ["APHASIA"]


def test_terms_that_only_add_up_as_a_group(home):
    terms = ["Vision blurred", "Blindness", "Visual acuity reduced", "Amaurosis", "Optic neuropathy"]
    assert story(home, [c for term in terms for c in planted(2, term)]) == ["VISION LOSS"]


def test_two_stories_of_one_product_are_two_pages(home):
    assert story(home, planted(9, "Aphasia") + planted(9, "Tinnitus")) == ["APHASIA", "TINNITUS"]


@pytest.mark.parametrize("term", ["Product quality issue", "Aphasia"])
def test_a_rise_in_deaths_has_no_veto(make_home, term):
    label = make_home().path / "label.csv"
    label.write_text("term,fatal\nAphasia,yes\n")
    home = make_home(products=[{"name": "X", "label": "label.csv"}], detection={"listed_ratio": 1e9})
    assert story(home, planted(8, term, outcomes=["DE"], sender="MAKER")) == [term.upper()]


def test_rare_terms_that_rise_together_behind_a_groups_common_one(make_home):
    rare = [f"Oddity {n}" for n in range(6)]
    home = watching(make_home, vocabulary={"groups": {"Mixed": ["Ailment 1", "Ailment 2", "Ailment 3", *rare]}})
    assert story(home, [c for term in rare for c in planted(2, term, ("2026-05-01", "2026-06-30"))]) == ["MIXED"]
    assert signal(home, "Mixed").pages[0].terms == [term.upper() for term in rare]
