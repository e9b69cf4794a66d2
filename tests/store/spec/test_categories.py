"""What both engines work out when they are asked: quarters, age bands, seriousness, and phrases."""

from datetime import date

import pytest

from pharos.records.cases.selection import AnyOf, Selection, Sets, sought
from tests.store.spec.test_cases import ALL, counts, ids
from tests.support.cases import case, load


def test_a_quarter_is_given_as_its_first_day(engine, home):
    days = ["2025-12-31", "2026-01-01", "2026-03-31", "2026-04-01", None]
    load(home, [case(n, "A", "Rash", day) for n, day in enumerate(days)])
    assert counts(home, ALL, "quarter") == {(date(2025, 10, 1),): 1, (date(2026, 1, 1),): 2, (date(2026, 4, 1),): 1}


def test_every_case_is_in_one_age_band(engine, home):
    ages = [0, 0.99, 1, 5.9, 6, 17.99, 18, 44, 45, 64.5, 65, 110, None, None]
    load(home, [case(n, "A", "Rash, Itch", age_years=age) for n, age in enumerate(ages)])
    bands = ["under 1", "1 to 5", "6 to 17", "18 to 44", "45 to 64", "65 and over", "unknown"]
    assert counts(home, ALL, "age_band") == {(band,): 2 for band in bands}
    skin = Sets("reaction", {"SKIN": AnyOf("terms", ["RASH", "ITCH"])})
    assert counts(home, ALL, skin, "age_band", "quarter") == {("SKIN", band, date(2026, 4, 1)): 2 for band in bands}
    assert ids(home, ALL.where(AnyOf("age_band", ["1 to 5", "unknown"]))) == ["12", "13", "2", "3"]


def test_a_case_is_fatal_or_else_serious_unless_its_source_says_that_it_is_not(engine, home):
    load(
        home,
        [
            case(1, "A", "Rash", outcomes=["HO", "DE"], serious=True),
            case(2, "A", "Rash", outcomes=["DE"], serious=False),
            case(3, "A", "Rash", outcomes=["HO"], serious=True),
            case(4, "A", "Rash"),
            case(5, "A", "Rash", serious=False),
        ],
    )
    expected = {("RASH", "fatal"): 2, ("RASH", "serious"): 2, ("RASH", "non-serious"): 1}
    assert counts(home, ALL, "terms", "seriousness") == expected
    assert ids(home, ALL.where(AnyOf("seriousness", ["fatal", "non-serious"]))) == ["1", "2", "5"]
    assert ids(home, ALL.without(AnyOf("seriousness", ["serious"]))) == ["1", "2", "5"]
    assert counts(home, ALL, Sets("kind", {"GRAVE": AnyOf("seriousness", ["fatal", "serious"])})) == {("GRAVE",): 4}


def test_a_phrase_in_quotes_finds_that_phrase(engine, home):
    told = ["Acute Liver\nfailure.", "Heart failure; liver normal.", "Pumps deliver failure codes.", "Liver-failures"]
    load(home, [case(n, "A", "Rash", narrative=text) for n, text in enumerate([*told, None])])
    assert ids(home, Selection("fda", text='"liver failure"')) == ["0", "3"]
    assert ids(home, Selection("fda", text="acute “LIVER failure”")) == ["0"]
    assert ids(home, Selection("fda", text='"failure liver" "acute"')) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('rash "liver  failure"fever', [("rash", False), ("liver failure", True), ("fever", False)]),
        ('a 5" needle', [("a", False), ("5", False), ("needle", False)]),
        ('"" " "', []),
        (None, []),
    ],
)
def test_a_search_is_words_and_phrases(text, expected):
    assert sought(text) == expected
