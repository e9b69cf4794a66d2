"""The change log: what changed since a position, and how the cases stood then."""

from dataclasses import replace

import pytest

from pharos.records.cases.revision import revision
from pharos.records.cases.selection import Selection
from tests.store.spec.test_cases import ALL
from tests.support.cases import case, load, tombstone

pytestmark = pytest.mark.usefixtures("engine")


def terms(dataset, **fields):
    found = dataset.find(replace(ALL, **fields), ["case_id", "terms", "position"]).to_pylist()
    assert dataset.total(replace(ALL, **fields)) == len(found)
    return {row["case_id"]: (*row["terms"], row["position"]) for row in found}


def versions(dataset, case_id):
    return [(*row["terms"], row["position"]) for row in dataset.versions([case_id], ["terms"]).to_pylist()]


def test_cases_by_their_place_in_the_log(home):
    load(home, [case(1, "A", "Rash"), case(2, "A", "Rash"), case(3, "A", "Rash")])
    second = load(home, [case(1, "A", "Itch", version=2), case(4, "A", "Rash")]).source
    dataset = load(home, [case(1, "A", "Fever", version=3), tombstone(2)])
    assert terms(dataset) == {"1": ("FEVER", 3), "3": ("RASH", 1), "4": ("RASH", 2)}
    assert terms(dataset, changed_after=1) == {"1": ("FEVER", 3), "4": ("RASH", 2)}
    assert terms(dataset, changed_after=2, scope="withdrawn") == {"2": (3,)}
    assert terms(dataset, changed_after=3) == terms(dataset, at=0) == {}
    assert terms(dataset, at=2) == {"1": ("ITCH", 2), "2": ("RASH", 1), "3": ("RASH", 1), "4": ("RASH", 2)}
    assert terms(dataset, at=1, changed_after=1) == {"1": ("RASH", 1), "2": ("RASH", 1)}
    assert terms(dataset, at=2, changed_after=1) == {"1": ("ITCH", 2), "4": ("RASH", 2)}
    assert versions(dataset, "1") == [("RASH", 1), ("ITCH", 2), ("FEVER", 3)]
    assert versions(dataset, "2") == [("RASH", 1), (3,)]

    then = dataset.as_of(second)
    assert terms(then) == terms(dataset, at=2)
    assert terms(then, at=1, changed_after=1) == {"1": ("RASH", 1)}
    assert versions(then, "1") == [("RASH", 1), ("ITCH", 2)]
    assert [each.total(ALL, keep=True) for each in (then, dataset, then)] == [4, 3, 4]


def test_a_row_that_is_sent_again_or_too_late_changes_nothing(home):
    whole = case(1, "A, C:B", "Rash", version=2, narrative="A rash.", age_years=0.1, outcomes=["HO"])
    load(home, [whole, case(2, "A", "Rash", version=2), tombstone(3)])
    resent = whole | {"revision": int(revision(version=2, tie=7))}
    dataset = load(home, [resent, case(2, "A", "Itch"), tombstone(3), case(3, "A", "Rash", version=9)])
    assert dataset.total(Selection("fda", scope="log", changed_after=1)) == 0
    assert terms(dataset) == {"1": ("RASH", 1), "2": ("RASH", 1)}
    assert terms(load(home, [resent | {"narrative": "A bad rash."}]), changed_after=2) == {"1": ("RASH", 3)}


def test_each_version_in_one_file_is_logged_once(home):
    rows = [case(1, "A", "Itch", version=2), case(1, "A", "Rash")]
    load(home, rows)
    dataset = load(home, [*rows, case(1, "A", "Fever", version=3)])
    assert versions(dataset, "1") == [("RASH", 1), ("ITCH", 1), ("FEVER", 2)]
    assert terms(dataset, at=1) == {"1": ("ITCH", 1)}
