import csv
import json

import pytest

from pharos.records.review import State
from pharos.review import decisions
from pharos.store.audit.log import entry_hash, entry_id
from tests.support.command import pharos
from tests.support.findings import page


@pytest.fixture
def home(request, make_home):
    if "engine" in request.fixturenames:
        request.getfixturevalue("engine")
    home = make_home()
    home.audit.append(*(home.audit.event("test", f"step {n}", new={"prr": 1.0 / n, "name": "é"}) for n in range(1, 6)))
    return home


def row(home, number):
    return home.engine.records.read("audit", entry_id(number))


def edit(home, rehash=False):
    entry = json.loads(row(home, 3).json) | {"actor": "someone else"}
    entry["hash"] = entry_hash(entry) if rehash else entry["hash"]
    home.engine.records.write("audit", [row(home, 3)._replace(json=json.dumps(entry))])


def remove(home, number=3):
    home.engine.records.delete("audit", entry_id(number), row(home, number).token)


def swap(home):
    second, third = row(home, 2), row(home, 3)
    home.engine.records.write("audit", [second._replace(json=third.json), third._replace(json=second.json)])


@pytest.mark.parametrize(
    ("tamper", "finding"),
    [
        (edit, "Entry 3 was edited"),
        (lambda home: edit(home, rehash=True), "Entry 4 does not follow from entry 3"),
        (remove, "Entry 3 was removed"),
        (lambda home: remove(home, 1), "Entry 1 was removed"),
        (swap, "Entry 2 is out of order"),
    ],
)
def test_verify_names_the_entry(engine, home, tamper, finding):
    assert pharos("audit", "verify", "--json").json["entries"] == 5
    tamper(home)
    assert finding in pharos("audit", "verify", expect=1).err


def test_a_cut_off_tail_is_found_with_a_head_hash(home):
    earlier, head = json.loads(row(home, 2).json)["hash"], home.audit.head().hash
    remove(home, 5)
    pharos("audit", "verify", "--head", earlier)
    assert "cut off" in pharos("audit", "verify", "--head", head, expect=1).err
    pharos("audit", "verify", "--head", "", expect=2)


def test_exports_keep_text_as_text_and_hashes_checkable(home, tmp_path):
    name = "=1+1\n<!channel> {code}"
    decisions.decide(home, id := page(home, name), State.CLOSED, name, name)
    pharos("audit", "export", "--out", tmp_path / "log.jsonl")
    entries = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert [entry["hash"] for entry in entries] == [entry_hash(entry) for entry in entries]
    assert (len(entries), entries[-1]["actor"]) == (7, name)
    pharos("audit", "export", "--out", tmp_path / "log.csv", "--subject", id)
    with (tmp_path / "log.csv").open(newline="") as file:
        _, decided = csv.DictReader(file)
    assert (decided["actor"], json.loads(decided["new"])["reason"]) == (f"'{name}", name)
    assert pharos("audit", "export", "--since", "2026-08-05").out == ""
