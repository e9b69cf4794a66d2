"""Stories on either side of each threshold for a page, so that none can be moved far without a test failing."""

from datetime import date

import pytest

from pharos.agents import pipeline
from tests.support.cases import load
from tests.support.world import HISTORY, QUARTER, planted, run_on, steady, watching

JUNE = ("2026-06-01", "2026-06-26")


def paged(home, cases):
    load(home, steady(HISTORY) + steady(QUARTER) + cases, covers=(HISTORY[0], QUARTER[1]))
    return sorted(each.signal.reaction for each in pipeline.look(home, date(2026, 6, 30)).outcomes if each.page)


def mild(term, recent):
    """A term that is seldom serious, with four serious cases in its history."""
    return planted(30, term, HISTORY, serious=False) + planted(4, term, HISTORY) + planted(recent, term, JUNE)


@pytest.mark.parametrize(
    ("detection", "pages"),
    [({}, ["PANCREATITIS", "TINNITUS"]), ({"alpha": 1000}, ["ITCH", "PANCREATITIS", "TINNITUS"])],
    ids=["a mild reaction needs more cases than a grave one", "no allowance pages a p-value above max_p"],
)
def test_near_the_threshold(make_home, detection, pages):
    recent = {"Hepatic failure": 5, "Pancreatitis": 8, "Itch": 9, "Tinnitus": 14}
    others = [case for term in list(recent)[:2] for case in planted(30, term, HISTORY, "OTHER 1")]
    own = [case for term, number in recent.items() for case in mild(term, number)]
    assert paged(watching(make_home, detection=detection), others + own) == pages


@pytest.mark.parametrize(("products", "pages"), [(1, ["PANCREATITIS"]), (600, [])])
def test_products_share_the_allowance(make_home, products, pages):
    home = watching(make_home, "X", *(f"UNSEEN {n}" for n in range(products - 1)))
    assert paged(home, planted(30, "Pancreatitis", HISTORY, "OTHER 1") + mild("Pancreatitis", 6)) == pages


def test_two_cases_never_page_and_three_can(make_home):
    day = (JUNE[1], JUNE[1])
    assert paged(watching(make_home), planted(2, "Hepatic failure", day) + planted(3, "Blindness", day)) == [
        "BLINDNESS"
    ]


@pytest.mark.parametrize(("recent", "pages"), [(220, []), (700, ["APHASIA"])])
def test_a_frequent_reaction_wanders_by_more_than_poisson_noise(make_home, recent, pages):
    """A hundred are expected."""
    cases = planted(300, "Aphasia", HISTORY) + planted(recent, "Aphasia", QUARTER)
    assert paged(watching(make_home), cases) == pages


@pytest.mark.parametrize(("first_day", "pages"), [("2026-06-04", []), ("2026-05-04", ["APHASIA"])])
def test_under_four_weeks_are_no_history(make_home, first_day, pages):
    home, own, week = watching(make_home), {"source": "own", "background": False}, ("2026-06-24", "2026-06-30")
    run_on(home, steady(before := (first_day, "2026-06-23"), others=0), before, **own)
    assert run_on(home, steady(week, others=0) + planted(20, "Aphasia", week), week, **own) == pages
