"""Stories on either side of each threshold for a page, so that none can be moved far without a test failing."""

from datetime import date

import pytest

from pharos.agents import pipeline
from tests.support.cases import load
from tests.support.world import HISTORY, QUARTER, planted, steady, watching

JUNE = ("2026-06-01", "2026-06-26")


def paged(home, cases):
    load(home, steady(HISTORY) + steady(QUARTER) + cases, covers=(HISTORY[0], QUARTER[1]))
    return sorted(each.signal.reaction for each in pipeline.look(home, date(2026, 6, 30)).outcomes if each.page)


def mild(term, recent):
    """A term that is seldom serious, with four serious cases in its history."""
    return planted(30, term, HISTORY, serious=False) + planted(4, term, HISTORY) + planted(recent, term, JUNE)


def test_a_mild_reaction_needs_more_than_a_grave_one(make_home):
    others = [c for term in ("Hepatic failure", "Pancreatitis") for c in planted(30, term, HISTORY, "OTHER 1")]
    grave = [c for term, n in [("Hepatic failure", 3), ("Pancreatitis", 6)] for c in mild(term, n)]
    assert paged(watching(make_home), others + grave + mild("Itch", 6) + mild("Tinnitus", 9)) == [
        "PANCREATITIS",
        "TINNITUS",
    ]


@pytest.mark.parametrize(("products", "pages"), [(1, ["PANCREATITIS"]), (600, [])])
def test_products_share_the_allowance(make_home, products, pages):
    home = watching(make_home, "X", *(f"UNSEEN {n}" for n in range(products - 1)))
    assert paged(home, planted(30, "Pancreatitis", HISTORY, "OTHER 1") + mild("Pancreatitis", 6)) == pages


def test_two_cases_never_page_and_three_can(make_home):
    day = (JUNE[1], JUNE[1])
    assert paged(watching(make_home), planted(2, "Hepatic failure", day) + planted(3, "Blindness", day)) == [
        "BLINDNESS"
    ]
