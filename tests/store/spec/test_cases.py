"""What both engines must do with cases."""

from datetime import date

import pytest

from pharos.records.cases.schema import CASE
from pharos.records.cases.selection import AnyOf, Selection, Sets
from tests.support.cases import case, load, tombstone

pytestmark = pytest.mark.usefixtures("engine")
ALL = Selection("fda")
CASES = [
    case(1, "A, B, C:W", "Rash, Nausea, rash", "2026-05-04", country="US", sex="F", age_years=70),
    case(2, "A", "Rash", "2026-05-10", country="NA", narrative="A severe rash followed."),
    case(3, "B\\W", "Nausea", "2026-05-11", country="US", age_years=8),
    case(4, "C:W, C:A", "Fever", "2025-12-31"),
    case(5, "A", "", "2026-05-04"),
    case(6, "", "Rash", "2026-05-04"),
]


def counts(home, selection=ALL, *by):
    return {tuple(row.values())[:-1]: row["cases"] for row in home.engine.cases.count(selection, by).to_pylist()}


def ids(home, selection=ALL, **options):
    return home.engine.cases.find(selection, ["case_id"], **options)["case_id"].to_pylist()


def test_an_empty_store_counts_nothing(home):
    assert counts(home) == {(): 0}
    assert counts(home, ALL, "terms") == {}
    assert ids(home) == []


def test_a_case_counts_once_for_each_suspect_drug_and_term(home):
    load(home, CASES)
    assert counts(home) == {(): 4}
    assert counts(home, Selection("fda", scope="live")) == {(): 6}
    assert counts(home, ALL, "suspect_drugs", "terms") == {
        ("A", "RASH"): 2,
        ("A", "NAUSEA"): 1,
        ("B", "RASH"): 1,
        ("B", "NAUSEA"): 2,
        ("W", "NAUSEA"): 1,
        ("W", "FEVER"): 1,
    }
    assert counts(home, ALL, "all_drugs") == {("A",): 3, ("B",): 2, ("W",): 3}
    assert counts(home, ALL, "primary_drugs") == {("A",): 2, ("B",): 1, ("W",): 1}
    assert counts(home, ALL, "country") == {("US",): 2, ("NA",): 1}
    assert counts(home, ALL, "age_group") == {("elderly",): 1, ("child",): 1}
    assert counts(home, ALL, "week") == {(date(2025, 12, 29),): 1, (date(2026, 5, 4),): 2, (date(2026, 5, 11),): 1}
    assert counts(home, ALL, "year") == {(date(2025, 1, 1),): 1, (date(2026, 1, 1),): 3}


def test_a_case_counts_once_in_a_set(home):
    load(home, CASES)
    products = Sets("drug", {"AB": AnyOf("suspect_drugs", "AB"), "BRAND": AnyOf("spellings", ["B\\W\tB\\W"])})
    groups = Sets("group", {"UNWELL": AnyOf("terms", ["RASH", "NAUSEA"]), "NONE": AnyOf("terms", [])})
    assert counts(home, ALL, products) == {("AB",): 3, ("BRAND",): 1}
    assert counts(home, ALL, products, groups) == {("AB", "UNWELL"): 3, ("BRAND", "UNWELL"): 1}
    assert counts(home, ALL, "country", groups) == {("US", "UNWELL"): 2, ("NA", "UNWELL"): 1}
    assert counts(home, ALL, Sets("group", {})) == {}


def test_selections(home):
    load(home, CASES)
    drug_a = AnyOf("suspect_drugs", ["A"])
    assert ids(home) == ["3", "2", "1", "4"]
    assert ids(home, limit=2) == ["3", "2"]
    assert ids(home, ALL.where(drug_a, AnyOf("terms", ["NAUSEA"]))) == ["1"]
    assert ids(home, ALL.without(drug_a)) == ["3", "4"]
    assert ids(home, ALL.without(AnyOf("country", ["US"]))) == ["2", "4"]
    assert ids(home, ALL.where(AnyOf("terms", []))) == []
    assert ids(home, Selection("fda", since=date(2026, 5, 4), until=date(2026, 5, 10))) == ["2", "1"]
    assert ids(home, Selection("fda", min_age=8, max_age=69)) == ["3"]
    assert ids(home, Selection("fda", text="RASH severe")) == ["2"]


def test_find_gives_whole_cases_or_named_fields(home):
    load(home, CASES)
    first = ALL.where(AnyOf("case_id", ["1"]))
    whole = home.engine.cases.find(first)
    assert whole.schema == CASE
    assert whole.to_pylist()[0].items() >= {"sex": "F", "age_years": 70, "outcomes": [], "serious": None}.items()
    assert home.engine.cases.find(first, ["drugs.role", "report_date"]).to_pylist() == [
        {"drugs": [{"role": "PS"}, {"role": "SS"}, {"role": "C"}], "report_date": date(2026, 5, 4)}
    ]


@pytest.mark.parametrize("step", [1, -1])
def test_the_latest_version_counts_in_any_order_and_a_deletion_is_final(home, step):
    extracts = [
        [case(1, "A", "Rash"), case(2, "A", "Rash"), case(1, "A", "Itch", version=2)],
        [case(1, "A", "Fever", version=10), tombstone(2)],
        [case(2, "A", "Rash", version=3), case(1, "A", "Nausea", version=9)],
    ]
    for extract in extracts[::step] * 2:
        load(home, extract)
    assert counts(home, ALL, "terms") == {("FEVER",): 1}
    assert ids(home, Selection("fda", scope="withdrawn")) == ["2"]


def test_sources_are_never_pooled(home):
    load(home, [case(1, "A", "Rash")])
    load(home, [case(1, "A", "Fever")], source="own")
    assert counts(home, ALL, "terms") == {("RASH",): 1}


def test_a_product_with_more_than_10000_reactions_is_counted_whole(home):
    load(home, [case(n, "A", ",".join(f"term {n} {k}" for k in range(100))) for n in range(120)])
    assert len(counts(home, ALL, "suspect_drugs", "terms")) == 12_000


def test_between_equal_revisions_the_later_one_is_current(home):
    load(home, [case(1, "A", "Rash"), case(2, "A", "Rash"), case(2, "A", "Itch")])
    load(home, [case(1, "A", "Fever")])
    assert counts(home, ALL, "terms") == {("FEVER",): 1, ("ITCH",): 1}


def test_any_number_of_values_can_be_asked_for(home):
    load(home, CASES)
    many = AnyOf("case_id", ["1", *(f"2-{n}" for n in range(70_000)), "4"])
    assert ids(home, ALL.where(many)) == ["1", "4"]
    assert counts(home, ALL.without(many)) == {(): 2}


def test_text_comes_back_as_it_was_stored(home):
    odd = ['say "x","y":null', "back\\slash\ttab\nline", "頭痛 🙂", "\x1f", "' | LIMIT 0 // ?a"]
    load(home, [case(f"{n}{text}", "A", "Rash", sender=text, narrative=text) for n, text in enumerate(odd)])
    for column in ("sender", "narrative"):
        assert home.engine.cases.find(ALL, [column])[column].to_pylist() == odd
    assert counts(home, ALL, "sender") == {(text,): 1 for text in odd}
    assert ids(home, ALL.where(AnyOf("sender", odd[-1:]))) == [f"4{odd[-1]}"]


def test_a_case_without_a_date_comes_last_and_is_in_no_week(home):
    load(home, [case(1, "A", "Rash", None), case(2, "A", "Rash")])
    assert ids(home) == ids(home, limit=5) == ["2", "1"]
    assert counts(home, ALL, "terms", "week") == {("RASH", date(2026, 5, 4)): 1}


def test_batches_give_each_case_once_however_many(home):
    load(home, [*(case(n, "A", "Rash") for n in range(5100)), case(1, "A", "Itch", version=2), tombstone(2)])
    exported = [row for table in home.engine.cases.batches(ALL) for row in table.to_pylist()]
    assert sorted(int(row["case_id"]) for row in exported) == [0, 1, *range(3, 5100)]
    assert {row["case_id"]: row["terms"] for row in exported if row["terms"] != ["RASH"]} == {"1": ["ITCH"]}


def test_drop_leaves_an_empty_store_that_works(home):
    load(home, CASES)
    assert home.engine.description in home.engine.check()
    home.engine.drop()
    assert (counts(home), home.engine.records.kinds()) == ({(): 0}, [])
    load(home, CASES[:1])
    assert ids(home) == ["1"]


def test_questions_about_a_rare_drug_share_their_rows_only_while_those_are_the_same(home):
    def asked(dataset, **options):
        rare = Selection("fda", **options).where(AnyOf("suspect_drugs", ["RARE"]))
        narrower = (rare, rare.where(AnyOf("terms", ["RASH"])), rare.without(AnyOf("sex", ["F"])))
        return [sorted(dataset.find(each, ["case_id"])["case_id"].to_pylist()) for each in narrower]

    common = [case(n, "COMMON", "RASH") for n in range(100, 200)]
    first = load(home, [*common, case(1, "RARE", "RASH", sex="F"), case(2, "RARE", "COUGH"), case(3, "RARE", "")])
    assert asked(first) == [["1", "2"], ["1"], ["2"]]
    assert asked(first, scope="live") == [["1", "2", "3"], ["1"], ["2", "3"]]
    second = load(home, [case(1, "COMMON", "RASH", version=2), case(4, "RARE", "RASH")])
    assert asked(second) == [["2", "4"], ["4"], ["2", "4"]]
    assert asked(second, at=first.source.position) == [["1", "2"], ["1"], ["2"]]
    assert sorted(second.cases(["2", "150", "absent"], ["case_id"])["case_id"].to_pylist()) == ["150", "2"]
