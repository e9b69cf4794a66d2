"""The index follows the log, and can be lost at any time."""

import random
import shutil
from pathlib import Path

import pytest

from pharos import duplicates
from pharos.duplicates import index
from pharos.sources import batch
from pharos.sources.ingest import ingest, undo
from tests.support.cases import case, load, tombstone


def report(id, patient, version=1):
    about = {"age_years": 20 + patient, "sex": "F", "event_date": f"2026-03-{patient + 2:02}", "sender": f"S{id}"}
    return case(id, f"DRUG{patient % 3}", f"Term {patient % 4}, Rash", version=version, **about)


def afresh(make_home):
    shutil.rmtree(make_home().data_folder / "cache", ignore_errors=True)
    return duplicates.update(make_home())


def test_night_by_night_the_links_are_those_of_a_fresh_index(make_home, engine, monkeypatch):
    monkeypatch.setattr(index, "MOST_ROWS", 6)
    monkeypatch.setattr(index, "_CASES_AT_ONCE", 4)
    home, pick, truth = make_home(), random.Random(3), {}
    for night in range(1, 9 if engine == "embedded" else 4):
        source, changed = "ab"[night % 3 == 0], {id: pick.randrange(12) for id in pick.sample(range(40), 9)}
        changed = {id: patient for id, patient in changed.items() if truth.get((source, str(id)), 0) is not None}
        changed[min(changed)] = None
        load(home, [tombstone(id) if p is None else report(id, p, night) for id, p in changed.items()], source)
        truth |= {(source, str(id)): patient for id, patient in changed.items()}
        linker = duplicates.update(home if night % 2 else make_home())
    fresh = afresh(make_home)
    assert linker.all_linked == fresh.all_linked != []
    assert linker.index.frequencies.values.cases.tolist() == fresh.index.frequencies.values.cases.tolist()
    assert all(len({truth[each] for each in patient.cases} - {None}) == 1 for patient in linker.all_linked)
    assert all(truth[each] is not None for patient in linker.all_linked for each in patient.cases)
    assert all(linker.patients([patient.cases[-1]]) == {patient.cases[-1]: patient} for patient in linker.all_linked)


def test_a_night_reads_only_its_own_cases(make_home, monkeypatch):
    duplicates.update(home := make_home())
    load(home, [report(n, n) for n in range(20)])
    duplicates.update(home)
    load(home, [report("new", 7)])
    read, real = [], index.fingerprints
    monkeypatch.setattr(index, "fingerprints", lambda cases, source: read.append(len(cases)) or real(cases, source))
    cases = [("fda", "new"), ("fda", "8"), ("fda", "absent"), ("absent", "7")]
    assert list(duplicates.patients(make_home(), cases).values()) == [("fda", "7"), *cases[1:]]
    assert duplicates.patients(home, cases[:1], certain=True) == {cases[0]: cases[0]}
    assert read == [1]


def test_a_large_ingest_leaves_no_indexing_to_the_next_reader(make_home, tmp_path, monkeypatch):
    def send(*ids):
        rows = (f"{id},DRUG,Rash,2026-03-01" for id in ids)
        (path := tmp_path / f"{ids[0]}.csv").write_text("\n".join(["case_id,drug,reaction,report_date", *rows]))
        ingest(home, [path], source="own")

    monkeypatch.setattr(batch, "_MANY_REPORTS", 2)
    home, read, real = make_home(), [], index.fingerprints
    monkeypatch.setattr(index, "fingerprints", lambda cases, source: read.append(len(cases)) or real(cases, source))
    send("A", "B")
    assert read == []
    duplicates.update(home)
    send("C", "D", "E")
    assert read == [2, 3]
    assert len(duplicates.update(home).index.rows_of([("own", id) for id in "ABCDE"])) == 5
    assert read == [2, 3]


@pytest.mark.parametrize("harm", [lambda content: content[:-9], lambda content: bytes(len(content)), lambda _: b""])
def test_a_damaged_file_is_made_again(make_home, harm):
    load(home := make_home(), [report(1, 5), report(2, 5), report(3, 6)])
    expected = duplicates.update(home).all_linked
    for path in sorted((home.data_folder / "cache/fda/duplicates").iterdir()):
        path.write_bytes(harm(path.read_bytes()))
        assert duplicates.update(make_home()).all_linked == expected != []


def test_a_cache_that_cannot_be_written_is_only_slower(home):
    load(home, [report(1, 5), report(2, 5)])
    (home.data_folder / "cache/fda").mkdir(parents=True, exist_ok=True)
    (home.data_folder / "cache/fda/duplicates").touch()
    assert len(set(duplicates.patients(home, [("fda", "1"), ("fda", "2")]).values())) == 1


def test_an_undo_takes_its_links_back(home, engine, data):
    cases = [("own", "ACM-00603"), ("own", "ACM-00604")]
    for name in ("own_baseline.csv", "own_export.csv"):
        ingest(home, [data / "company" / name])
    assert set(duplicates.patients(home, cases).values()) == {cases[0]}
    undo(home, Path("own_export.csv"))
    assert list(duplicates.patients(home, cases).values()) == cases
