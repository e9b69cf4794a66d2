"""After any sequence of nights, kept-up counts and compacted segments give what a plain recount gives."""

import random
import shutil
from collections import Counter
from itertools import product

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pharos.records.cases.categories import WORKED_OUT
from pharos.records.cases.selection import AnyOf, Selection, Sets
from pharos.store import held
from pharos.store.columns import counting
from pharos.store.engines.embedded import writing
from tests.store.spec.test_agreement import dimensions, invented, selections
from tests.store.spec.test_cases import ALL, counts, ids
from tests.support.cases import case, load, tombstone


def night(draw, size):
    """New cases, follow-ups, versions that come too late, and deletions."""
    return [tombstone(draw.randrange(300)) if draw.random() < 0.05 else invented(draw) for _ in range(size)]


def cells(table):
    return {tuple(row.values())[:-1]: row["cases"] for row in table.to_pylist()}


def by_hand(table, by):
    """Count the cases that `find` gave, one at a time."""
    for name, (work_out, stored) in WORKED_OUT.items():
        table = table.append_column(name, work_out(*(table[each].combine_chunks() for each in stored)))

    def values(case, dimension):
        if isinstance(dimension, Sets):
            return [name for name, m in dimension.members.items() if set(m.values) & set(values(case, m.column))]
        value = case[dimension]
        return value if isinstance(value, list) else [] if value is None else [value]

    found = Counter(cell for case in table.to_pylist() for cell in product(*(values(case, each) for each in by)))
    return dict(found) if by else {(): len(table)}


def test_kept_counts_equal_a_recount_after_any_nights(engine, home, monkeypatch):
    monkeypatch.setattr(writing, "_MERGED_AT_ONCE", 3)
    monkeypatch.setattr(writing, "_FULL", 100)
    monkeypatch.setattr(held, "_STAMPS_KEPT", 2)
    monkeypatch.setattr(counting, "_CELLS_HELD", 10)
    # How many cases come, and whether the counts are asked for afterwards.
    nights = st.lists(st.tuples(st.sampled_from([1, 8, 30, 30, 80]), st.booleans()), min_size=3, max_size=7)

    @settings(max_examples=8 if engine == "embedded" else 2, phases=[Phase.generate])
    @given(nights, st.lists(st.tuples(selections, dimensions), min_size=4, max_size=4), st.integers(0, 1000))
    def agree(nights, questions, seed):
        home.engine.drop()
        draw, store, latest = random.Random(seed), home.engine.cases, {}
        for size, asked in [(80, True), *nights, (8, True)]:
            load(home, cases := night(draw, size))
            for each in cases:
                if each["revision"] >= latest.get(each["case_id"], each)["revision"]:
                    latest[each["case_id"]] = each
            for selection, by in questions if asked else ():
                expected = by_hand(store.find(selection), by)
                assert cells(store.count(selection, by, keep=True)) == cells(store.count(selection, by)) == expected
        stored = store.find(Selection("fda", scope="live"), ["case_id", "age_years"]).to_pylist()
        live = [(id, each["age_years"]) for id, each in latest.items() if not each.get("withdrawn")]
        assert sorted(tuple(row.values()) for row in stored) == sorted(live)
        whole = store.find(ALL).to_pylist()
        narrowed = [{"drugs": [{"name": d["name"]} for d in c["drugs"]], "reactions": c["reactions"]} for c in whole]
        assert store.find(ALL, ["drugs.name", "reactions"]).to_pylist() == narrowed
        assert ids(home, limit=seed % 30) == ids(home)[: seed % 30]

    agree()


def count_only_changes(home, monkeypatch):
    def count(selection, by, real=home.engine.cases.stored.count):
        assert selection.changed_after
        return real(selection, by)

    monkeypatch.setattr(home.engine.cases.stored, "count", count)


def test_a_kept_count_asks_the_engine_only_for_what_has_changed(engine, home, monkeypatch):
    load(home, [case(n, "A", "Rash") for n in range(5)])
    home.engine.cases.count(ALL, ["terms"], keep=True)
    load(home, [case(0, "A", "Fever", version=2), tombstone(1)])
    load(home, [case(9, "A", "Fever"), case(2, "A", "Itch", version=0)])
    count_only_changes(home, monkeypatch)
    assert cells(home.engine.cases.count(ALL, ["terms"], keep=True)) == {("RASH",): 3, ("FEVER",): 2}


def test_a_kept_count_of_growing_sets_counts_afresh_only_the_members_that_changed(engine, home, monkeypatch):
    def kept(**members):
        sets = Sets("drug", {name: AnyOf("suspect_drugs", values) for name, values in members.items()}, "all")
        return cells(home.engine.cases.count(ALL, [sets, "terms"], keep=True))

    def count(selection, by, real=home.engine.cases.stored.count):
        assert selection.changed_after or "A" not in by[0].members
        return real(selection, by)

    load(home, [case(1, "A", "Rash"), case(2, "B", "Rash"), case(3, "C", "Rash"), case(4, "D", "Rash")])
    assert kept(A="A", B="B", D="D") == {("A", "RASH"): 1, ("B", "RASH"): 1, ("D", "RASH"): 1}
    load(home, [case(5, "A", "Rash"), case(6, "B, C", "Rash"), case(7, "E", "Itch")])
    monkeypatch.setattr(home.engine.cases.stored, "count", count)
    assert kept(A="A", B="BC", E="E") == {("A", "RASH"): 2, ("B", "RASH"): 3, ("E", "ITCH"): 1}


def test_a_terms_first_case_does_not_make_the_groups_be_counted_afresh(make_home, monkeypatch):
    home = make_home(vocabulary={"builtin": False, "groups": {"SKIN": ["Rash", "Itch"]}})
    load(home, [case(1, "A", "Rash")]).count_reactions(ALL, "group", keep=True)
    dataset = load(home, [case(2, "A", "Itch")])
    count_only_changes(home, monkeypatch)
    assert cells(dataset.count_reactions(ALL, "group", keep=True)) == {("SKIN",): 2}


def test_what_is_counted_while_an_ingest_lands_is_not_kept(home):
    dataset = load(home, [case(1, "A", "Rash")])

    def overtaken():
        found = dataset.count(ALL)
        load(home, [case(2, "A", "Rash")])
        return found

    dataset.cached("size", overtaken)
    assert cells(home.dataset().cached("size", lambda: home.dataset().count(ALL))) == {(): 2}


def test_many_nights_leave_few_files(home):
    for n in range(40):
        load(home, [case(n, "A", "Rash"), case(n // 2, "A", "Itch", version=n + 2)])
    assert len(list(home.data_folder.glob("cases/fda/*"))) <= 12
    assert len(list(home.data_folder.glob("cache/fda/columns/*"))) <= 11
    assert counts(home, ALL, "terms") == {("ITCH",): 20, ("RASH",): 20}


def test_the_same_cases_sent_whole_each_night_are_stored_once(home):
    for _ in range(3):
        load(home, [case(n, "A", "Rash") for n in range(10)])
    assert len(list(home.data_folder.glob("cases/fda/cases-*"))) == 1


def test_a_reader_whose_files_are_merged_away_begins_again(home, monkeypatch):
    from pharos.store.engines.embedded.snapshot import Snapshot

    load(home, [case(1, "A", "Rash", narrative="Old.")])

    def overtaken(self, *question):
        monkeypatch.undo()
        monkeypatch.setattr(writing, "_MERGED_AT_ONCE", 2)
        load(home, [case(1, "A", "Rash", narrative="New.")])
        return self.find(*question)

    monkeypatch.setattr(Snapshot, "find", overtaken)
    assert home.engine.cases.find(ALL, ["narrative"]).to_pylist() == [{"narrative": "New."}]


@pytest.mark.usefixtures("engine")
def test_narrated_cases(home):
    load(home, [case(1, "A", "Rash"), case(2, "B", "Rash", narrative="A rash.")])
    load(home, [case(3, "A", "Rash")])
    shutil.rmtree(home.data_folder / "cache", ignore_errors=True)
    assert ids(home, Selection("fda", narrated=True)) == ["2"]
    assert ids(home, Selection("fda", narrated=True).where(AnyOf("suspect_drugs", "A"))) == []
