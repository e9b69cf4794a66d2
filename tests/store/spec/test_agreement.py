"""Random questions about random cases get the same answer from both engines, by each way of asking the cluster."""

import random
from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from pharos.records.cases.selection import AnyOf, Selection, Sets
from pharos.store.engines.elastic import counting, reading
from tests.support.cases import case, load, tombstone

START = date(2025, 12, 20)
VALUES = {"suspect_drugs": "ABCD", "all_drugs": "ABCD", "terms": "UVWXYZ", "country": ["US", "NA"], "sex": "FM"}
FLAT = ["terms", "spellings", "report_date", "latest_date", "age_years", "serious", "version", "outcomes", "country"]

conditions = st.sampled_from(sorted(VALUES)).flatmap(
    lambda column: st.builds(AnyOf, st.just(column), st.lists(st.sampled_from(VALUES[column]), min_size=1, max_size=3))
)
selections = st.builds(
    Selection,
    st.just("fda"),
    having=st.lists(conditions, max_size=1).map(tuple),
    lacking=st.lists(conditions, max_size=1).map(tuple),
    since=st.none() | st.dates(START, START + timedelta(20)),
    max_age=st.none() | st.floats(20, 90),
    scope=st.sampled_from(["complete", "live"]),
)
sets = st.builds(Sets, st.sampled_from("ab"), st.dictionaries(st.sampled_from("PQR"), conditions, max_size=3))
dimensions = st.lists(
    sets | st.sampled_from([*VALUES, "spellings", "day", "week", "year"]),
    max_size=4,
    unique_by=lambda dimension: getattr(dimension, "name", dimension),
)


def invented(draw):
    return case(
        draw.randrange(300),
        ",".join(draw.choice(["", "", "C:"]) + drug for drug in draw.sample("ABCD", draw.randrange(4))),
        ",".join(draw.sample("UVWXYZ", draw.randrange(4))),
        draw.choice([None, *(START + timedelta(n) for n in range(30))]),
        version=draw.randint(1, 3),
        country=draw.choice(["US", "NA", None]),
        sex=draw.choice(["F", "M", None]),
        age_years=draw.choice([None, draw.uniform(0, 100), draw.uniform(0, 1e-4)]),
        serious=draw.choice([None, True, False]),
        outcomes=draw.sample(["DE", "HO", "OT"], draw.randrange(3)),
    )


def unordered(row):
    lists = {name: sorted(value, key=str) for name, value in row.items() if isinstance(value, list)}
    return row | lists | {"extract": "each load has its own"}


def test_the_engines_agree(make_home, elasticsearch, monkeypatch):
    draw = random.Random(5)
    cases = [*(invented(draw) for _ in range(400)), tombstone(7)]
    embedded, elastic = (load(make_home(elasticsearch=each), cases).store for each in ({}, elasticsearch))
    monkeypatch.setattr(counting, "_CASES_A_QUERY", 100)
    monkeypatch.setattr(reading, "_CASES_A_QUERY", 100)

    @given(selections, dimensions, st.sampled_from([0, 1500]), st.lists(st.sampled_from([*FLAT, "drugs.role"])))
    def agree(selection, by, worth, columns):
        monkeypatch.setattr(counting, "_CASES_WORTH_A_QUERY", worth)
        expected, found = (store.count(selection, by) for store in (embedded, elastic))
        assert found.schema == expected.schema
        assert sorted(found.to_pylist(), key=str) == sorted(expected.to_pylist(), key=str)
        expected, found = (store.find(selection, columns) for store in (embedded, elastic))
        assert found.schema == expected.schema
        assert list(map(unordered, found.to_pylist())) == list(map(unordered, expected.to_pylist()))

    agree()
