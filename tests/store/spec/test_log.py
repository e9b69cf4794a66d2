"""The change log: what changed since a position, and how the cases stood then."""

import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from pharos.records.cases.revision import revision
from pharos.records.cases.selection import Selection
from pharos.sources.ingest import undo
from pharos.store import log
from pharos.store.engines.embedded import writing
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


def random_row(draw):
    if draw.random() < 0.05:
        return tombstone(draw.randrange(25))
    return case(draw.randrange(25), "A", draw.choice(["Rash", "Itch"]), version=draw.randrange(1, 5))


def replayed(extracts, last=1000):
    """Each case's row and its position, by the rules alone."""
    current = {}
    for position, rows in extracts.items():
        highest = {row["case_id"]: row for row in sorted(rows, key=lambda row: row["revision"])}
        for case_id, row in highest.items() if position <= last else ():
            held, _ = current.get(case_id, (None, 0))
            if not held or (row["revision"] >= held["revision"] and row != held):
                current[case_id] = row, position
    return current


def live(current):
    return {id: (row["reactions"][0]["term"].upper(), at) for id, (row, at) in current.items() if "reactions" in row}


def test_random_ingests_and_undos_answer_as_if_the_undone_had_never_been(engine, home, monkeypatch):
    monkeypatch.setattr(writing, "_MERGED_AT_ONCE", 3)
    monkeypatch.setattr(log, "_ROWS_AT_ONCE", 20)
    draw, extracts = random.Random(23), {}
    for _ in range(30 if engine == "embedded" else 8):
        if extracts and draw.random() < 0.35:
            undo(home, Path("invented"))
            extracts.popitem()
        else:
            rows = [random_row(draw) for _ in range(draw.choice([2, 12]))] + draw.choice([[], *extracts.values()])
            extracts[load(home, rows).source.position] = rows
        dataset = home.dataset()
        position = draw.randrange(dataset.source.position + 1)
        now, then = replayed(extracts), replayed(extracts, position)
        changed = {id for id in now if now[id] != then.get(id)}
        assert terms(dataset) == live(now)
        assert terms(dataset, changed_after=position) == {id: v for id, v in live(now).items() if id in changed}
        before = {id: v for id, v in live(then).items() if id in changed}
        assert terms(dataset, at=position, changed_after=position) == before
        assert dataset.source.cases == len(live(now))
        for selection, current in ((ALL, now), (replace(ALL, at=position), then)):
            kept = dataset.count(selection, "terms", keep=True).to_pydict()
            assert dict(zip(*kept.values(), strict=True)) == Counter(term for term, _ in live(current).values())
