"""The drill: each stored file or index is removed, cut and altered in turn. Every answer is right, or a refusal."""

import os
import random
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest
import requests

from pharos.common.errors import Damaged
from pharos.home import Home
from pharos.records.cases.selection import Selection
from pharos.records.source import Source
from pharos.sources.ingest import ingest
from pharos.store.audit.verify import verify_store
from pharos.store.engines.base import Row
from pharos.store.engines.elastic.indices import NAMES, SIGNALS
from pharos.store.engines.embedded import flat
from tests.support.cases import case
from tests.support.command import pharos
from tests.support.faers import quarter

ALL = Selection("fda")


def whole_log(home):
    verdict = verify_store(home.engine)
    if verdict.faults:
        raise Damaged("The log", verdict.faults[-1])
    return verdict


QUESTIONS = {
    "kept count": lambda home: sorted(home.dataset().count(ALL, "terms", keep=True).to_pylist(), key=str),
    "kept table": lambda home: home.dataset().cached("all", lambda: home.dataset().count(ALL)).to_pylist(),
    "count": lambda home: home.dataset().total(ALL),
    "cases": lambda home: home.dataset().find(ALL).to_pylist(),
    "details": lambda home: home.dataset().find(ALL, ["drugs.name", "therapies"]).to_pylist(),
    "sources": lambda home: [source.model_dump() for source in home.sources()],
    "owed": lambda home: [row.id for row in home.records.store.scan("signal", {"undelivered": True})],
    "report": lambda home: (row := home.records.store.read("report", "R-1")) and row.id,
    "log": whole_log,
}


@pytest.fixture
def files(tmp_path):
    first = [case(n, "A", "Rash, Fever", "2026-02-04") for n in range(1, 30)]
    second = [case(1, "A", "Itch", "2026-05-04", version=2), case(40, "B", "Rash", "2026-05-04")]
    return quarter(tmp_path, "2026Q1", first), quarter(tmp_path, "2026Q2", second)


def fill(home, files):
    """Leaves every sort of file, among them a kept count that is one ingest behind."""
    ingest(home, files[:1])
    QUESTIONS["kept count"](home)
    ingest(home, files[1:])
    QUESTIONS["kept table"](home)
    QUESTIONS["details"](home)
    home.records.store.write("signal", [Row(f"S-{n}", f'{{"id": "S-{n}", "undelivered": true}}') for n in range(3)])
    home.records.store.write("report", [Row("R-1", '{"id": "R-1"}')])


def answers(open_home):
    """As a new process would give them. A refusal is its error."""
    flat._column.cache_clear()
    flat.superseded.cache_clear()
    found, home = {}, open_home()
    for name, ask in (QUESTIONS | {"doctor": lambda home: (home.engine.check(), home.check()) and "whole"}).items():
        try:
            found[name] = ask(home)
        except Damaged as refusal:
            found[name] = refusal
    return found


def refusals(found, right, what):
    refused = {name: str(answer) for name, answer in found.items() if isinstance(answer, Damaged)}
    assert {name: found[name] for name in found.keys() - refused} == {n: right[n] for n in right.keys() - refused}, what
    assert all("pharos restore" in text or name == "log" for name, text in refused.items()), what
    assert not refused or "doctor" in refused or refused.keys() == {"log"}, what
    return refused


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "sqlite-" not in path.name}


def test_each_file_removed_cut_and_flipped(home, files, tmp_path):
    fill(home, files)
    saved, draw, copies = contents(home.data_folder), random.Random(1), iter(range(1000))

    @contextmanager
    def damaged(path, content):
        copy = tmp_path / f"copy-{next(copies)}"
        for each, kept in (saved | {path: content}).items():
            if kept is not None:
                (target := copy / each.relative_to(home.path)).parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(kept)
        yield lambda: Home(copy, home.settings)
        # The collector may close the copy's database meanwhile, which removes its log.
        shutil.rmtree(copy, ignore_errors=True)

    right = answers(lambda: home)
    assert not any(isinstance(answer, Damaged) for answer in right.values())
    assert {path.parent.name for path in saved} >= {"fda", "columns", "counts", "tables", "pharos-data"}
    for path, content in saved.items():
        essential = path.parent.name == "fda" or path.name == "records.sqlite"
        # Most of a small database is empty room.
        filled = [place for place, byte in enumerate(content) if byte]
        places = draw.sample(filled, 40 if path.suffix == ".sqlite" else 2)
        for n, left in enumerate([None, b"", content[: len(content) // 2], *(flipped(content, p) for p in places)]):
            with damaged(path, left) as open_home:
                refused = refusals(answers(open_home), right, f"{path.name}, damage {n}")
            if not essential:
                assert not refused
            elif n < 3 or path.suffix != ".sqlite":
                assert path.name in refused["doctor"]


def test_a_cache_that_is_spoilt_while_a_process_uses_it_changes_no_answer(home, files):
    fill(home, files)
    for _ in range(2):
        right = {name: ask(home) for name, ask in QUESTIONS.items()}
    for path in home.data_folder.glob("cache/fda/columns/*"):
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
    assert {name: ask(home) for name, ask in QUESTIONS.items()} == right


@pytest.mark.parametrize("role", NAMES)
def test_each_index_altered_cut_and_removed(make_home, elasticsearch, files, role):
    index = f"{elasticsearch['url']}/{elasticsearch['index_prefix']}-{role}"

    def call(method, path, body=None):
        (reply := requests.request(method, index + path, json=body, timeout=60)).raise_for_status()
        return reply.json()

    def drilled(what):
        return refusals(answers(lambda: make_home(elasticsearch=elasticsearch)), right, what)

    fill(home := make_home(elasticsearch=elasticsearch), files)
    right = answers(lambda: home)
    call("POST", "/_refresh")
    hits = call("GET", "/_search?size=100")["hits"]["hits"]
    changes = {"report": {"id": "R-2"}, "audit": {"actor": "other"}, "source": {"cases": 7}, "case": {"terms": ["X"]}}
    changes["signal"] = {"undelivered": False}
    for kind, hit in {hit["_source"].get("pharos", {}).get("kind", "case"): hit for hit in hits}.items():
        if kind in changes:
            place = f"/_doc/{requests.utils.quote(hit['_id'])}?refresh=true"
            call("PUT", place, hit["_source"] | changes[kind])
            drilled(f"{kind} altered")
            call("DELETE", place)
            drilled(f"{kind} deleted")
            call("PUT", place, hit["_source"])
    call("DELETE", "")
    refused = drilled("removed")
    # That one is a copy for Kibana, and is made again.
    assert not refused if role == SIGNALS else role in refused["doctor"]


def test_lost_cases_stop_every_command_and_nothing_is_swept_away(home, files, tmp_path):
    (home.path / "pharos.toml").write_text('[[products]]\nname = "A"\n')
    pharos("ingest", files[0])
    pharos("run")
    manifest = home.data_folder / "cases/fda/manifest.json"
    content = manifest.read_bytes()
    manifest.unlink()
    left = contents(manifest.parent)
    for words in (["status"], ["run"], ["screen"], ["backup", tmp_path], ["ingest", files[0]], ["ingest", files[1]]):
        assert "manifest.json is missing" in pharos(*words, expect=1).err
    assert "is missing" in pharos("doctor", "--json", expect=1).json[0]["text"]
    assert contents(manifest.parent) == left
    manifest.write_bytes(content)
    pharos("ingest", files[1])
    assert pharos("status", "--json").json["cases"] == 30
    shutil.rmtree(manifest.parent)
    assert "manifest.json is missing" in pharos("status", expect=1).err


@pytest.mark.parametrize("part", ["records.sqlite", "cases/fda/manifest.json"])
def test_an_older_copy_is_refused(home, files, part):
    ingest(home, files[:1])
    older = (home.data_folder / part).read_bytes()
    ingest(home, files[1:])
    (home.data_folder / "older").write_bytes(older)
    (home.data_folder / "older").replace(home.data_folder / part)
    for log in home.data_folder.glob("records.sqlite-*"):
        log.unlink()
    left = contents(home.data_folder / "cases")
    for words in (["status"], ["ingest", files[1]]):
        assert part in pharos(*words, expect=1).err
    # Without the seal, the cases still tell.
    (home.data_folder / "records.seal").unlink()
    assert "is not as the last ingest left it" in pharos("ingest", files[1], expect=1).err
    assert contents(home.data_folder / "cases") == left


def test_lost_records_are_not_made_anew(home, files):
    ingest(home, files)
    for path in home.data_folder.glob("records.*"):
        path.unlink()
    for words in (["status"], ["audit", "verify"], ["ingest", files[0]], ["signals", "list"]):
        assert "records.sqlite is missing" in pharos(*words, expect=1).err
    with pytest.raises(Damaged):
        home.sources()
    assert not list(home.data_folder.glob("records.*"))


def test_audit_verify_names_the_entries_that_were_touched_in_the_database(home, files):
    ingest(home, files[:1])
    with closing(sqlite3.connect(home.data_folder / "records.sqlite")) as db:
        with db:
            db.execute("UPDATE records SET json = replace(json, 'ingest begun', 'nothing') WHERE kind = 'audit'")
        db.execute("PRAGMA wal_checkpoint")
    assert "Entry 1 was edited" in pharos("audit", "verify", expect=1).err


@pytest.mark.parametrize("with_backup", [True, False])
def test_damaged_cases_are_replaced_and_the_records_kept(home, files, tmp_path, with_backup):
    (home.path / "pharos.toml").write_text('[[products]]\nname = "A"\n')
    ingest(home, files[:1])
    pharos("backup", tmp_path / "saved.zip")
    assert "No source's cases are damaged" in pharos("restore", "--cases", expect=2).err
    ingest(home, files[1:])
    before, entries = QUESTIONS["cases"](home), whole_log(home).entries
    segment = min(home.data_folder.glob("cases/fda/cases-*"))
    segment.write_bytes(flipped(segment.read_bytes(), 100))

    lacking = pharos("restore", "--cases", *[tmp_path / "saved.zip"] * with_backup, "--json").json["fda"]
    assert lacking == {"cases": 29 * with_backup, "ingest_again": list(map(str, files[with_backup:]))}
    assert "unfinished" in pharos("run", expect=1).err
    pharos("ingest", *files)
    assert QUESTIONS["cases"](home) == before
    assert whole_log(home).entries > entries
    source = home.records.require(Source, "fda")
    # At their old positions, the cases are not news again.
    assert ([extract.position for extract in source.extracts], source.position, source.unfinished) == ([1, 2], 2, [])
    assert list(home.data_folder.glob(f"damaged/*/{segment.name}"))


def test_a_read_only_home_can_be_read_and_backed_up(home, files, tmp_path, monkeypatch):
    (home.path / "pharos.toml").write_text('[[products]]\nname = "A"\n')
    ingest(home, files)
    screened = pharos("screen", "--json").json
    copy = shutil.copytree(home.path, tmp_path / "archive", ignore=shutil.ignore_patterns("cache", "*.sqlite-*"))
    monkeypatch.setenv("PHAROS_HOME", str(copy))
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    # Permissions do not bind root.
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: access(path, mode) and not str(path).startswith(str(copy)))
    flat._column.cache_clear()
    records = (copy / "pharos-data/records.sqlite").read_bytes()

    assert pharos("status", "--json").json["cases"] == 30
    assert pharos("screen", "--json").json == screened
    assert pharos("audit", "verify", "--json").json["whole"]
    assert pharos("backup", tmp_path / "saved.zip", "--json").json["cases"] == {"fda": 30}
    assert "read-only" in pharos("ingest", files[0], expect=1).err
    assert (copy / "pharos-data/records.sqlite").read_bytes() == records
