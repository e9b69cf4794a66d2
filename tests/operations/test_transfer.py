"""Backups, restores and migration, through the command."""

import importlib
import json
import pkgutil
import random
import zipfile

import pytest

from pharos import records
from pharos.common.errors import EngineError
from pharos.home import Home
from pharos.operations.backup.archive import stored_kinds
from pharos.records.base import Record
from pharos.records.cases.schema import CASE
from pharos.records.cases.selection import Selection
from pharos.review import attachments
from pharos.store.audit.log import entry_hash
from pharos.store.engines.base import Row
from pharos.store.engines.embedded.records import SqliteRecords
from pharos.store.upgrade import mark_as_current
from tests.support.cases import case, load, tombstone
from tests.support.command import pharos

RAISED = ("--product", "A", "--reaction", "Rash", "--origin", "regulator", "--reason", "Asked.")
SIGNAL = {"id": "S-1", "state": "validated", "owner": "reviewer", "measures": {"prr": 1 / 3}, "note": "a\u2028b\n"}


def fill(home):
    # Or the upgrade would read `SIGNAL`, which is no whole signal.
    mark_as_current(home.records)
    load(home, [case(1, "A, C:B", "Rash", narrative='“Itchy”\n"red"'), case(2, "A", "Rash"), case(3, "B", "")])
    load(home, [case(1, "A", "Fever", version=2, age_years=0.1), tombstone(2)])
    load(home, [case(1, "Z", "Cough")], source="own")
    home.engine.records.write("signal", [Row("S-1", json.dumps(SIGNAL))])
    home.audit.append(*(home.audit.event("reviewer", "signal decided", "S-1", new={"n": n / 7}) for n in range(5)))


def held(home):
    stored = {
        kind: [json.loads(row.json) for row in home.engine.records.scan(kind, {})] for kind in stored_kinds(home.engine)
    }
    cases = {
        (source, scope): home.engine.cases.find(Selection(source, scope=scope)).to_pylist()
        for source in ("fda", "own")
        for scope in ("live", "withdrawn")
    }
    return stored | cases | {"log": home.dataset("fda").versions("123", [*CASE.names, "replaced_at"]).to_pylist()}


def assert_copied(before, after, action):
    *log, last = after.pop("audit")
    if action == "store restored":
        before = before | {"source": [source | {"breaks": ["2026-05-04"]} for source in before["source"]]}
    assert after | {"audit": log} == before
    assert (last["action"], last["previous"]) == (action, log[-1]["hash"])
    assert all(entry["hash"] == entry_hash(entry) for entry in log)


@pytest.fixture
def saved(make_home, tmp_path, monkeypatch):
    """A backup of an embedded home and what it held, with PHAROS_HOME moved on to an empty one."""
    home = make_home()
    (home.path / "pharos.toml").write_text('[[products]]\nname = "A"\n')
    fill(home)
    before = held(home)
    pharos("backup", tmp_path / "saved.zip")
    monkeypatch.setenv("PHAROS_HOME", str(tmp_path / "new"))
    return tmp_path / "saved.zip", before


def test_a_backup_of_either_engine_restores_whole(engine, home, tmp_path, monkeypatch):
    fill(home)
    before = held(home)
    made = pharos("backup", tmp_path, "--json").json
    assert made["cases"] == {"fda": 3, "own": 1}
    monkeypatch.setenv("PHAROS_HOME", str(tmp_path / "new"))
    monkeypatch.delenv("PHAROS_ELASTICSEARCH_URL", raising=False)
    pharos("restore", made["path"])
    assert_copied(before, held(Home()), "store restored")


def test_migrate_moves_everything_once(home, elasticsearch, monkeypatch):
    fill(home)
    before = held(home)
    assert "Name the cluster" in pharos("migrate", expect=2).err
    for key, value in elasticsearch.items():
        monkeypatch.setenv(f"PHAROS_ELASTICSEARCH_{key.upper()}", value)
    pharos("migrate")
    assert_copied(before, held(Home()), "store migrated")
    assert held(home) == before
    assert "already holds other data" in pharos("migrate", expect=2).err
    load(Home(), [case(2, "A", "Rash", version=7)])
    assert Home().dataset("fda").cases(["2"]).num_rows == 0
    monkeypatch.delenv("PHAROS_ELASTICSEARCH_URL")
    for command in ("status", "tick"):
        assert f"has moved to Elasticsearch ({elasticsearch['url']}" in pharos(command, expect=1).err
    assert any("has moved" in file.read_text() for file in (home.path / "outbox").glob("*.json"))


def test_an_interrupted_restore_shows_no_cases_and_is_finished_by_repeating_it(saved, monkeypatch):
    path, before = saved
    write = SqliteRecords.write

    def failing(self, kind, rows):
        if kind == "audit":
            raise EngineError("disk full")
        return write(self, kind, rows)

    with monkeypatch.context() as patch:
        patch.setattr(SqliteRecords, "write", failing)
        pharos("restore", path, expect=1)
    assert Home().sources() == []
    pharos("restore", path)
    assert_copied(before, held(Home()), "store restored")
    assert [product.name for product in Home().settings.products] == ["A"]


def test_nothing_is_written_over(saved, tmp_path):
    path, _ = saved
    assert path.stat().st_mode & 0o077 == 0
    assert "nothing to copy" in pharos("backup", tmp_path, expect=2).err
    (tmp_path / "new").mkdir(exist_ok=True)
    load(Home(), [case(9, "Q", "Rash")])
    before = held(Home())
    assert "already holds other data" in pharos("restore", path, expect=2).err
    assert "exists already" in pharos("backup", path, expect=2).err
    assert held(Home()) == before


def test_a_damaged_foreign_or_newer_backup_is_refused(saved, tmp_path):
    whole, bad = saved[0].read_bytes(), tmp_path / "bad.zip"
    for damaged in (whole[: len(whole) // 2], whole[:200] + bytes(8) + whole[208:]):
        bad.write_bytes(damaged)
        assert "damaged" in pharos("restore", bad, expect=2).err
    for name, message, status in (("other.txt", "not written by", 2), ("contents.json", "newer PHAROS", 1)):
        with zipfile.ZipFile(bad, "w") as archive:
            archive.writestr(name, json.dumps({"format": 99, "made_at": "2026-01-01T00:00:00Z"}))
        assert message in pharos("restore", bad, expect=status).err
    assert stored_kinds(Home().engine) == []


def test_every_kind_of_record_and_each_attachment_goes_to_a_cluster_and_back(
    home, elasticsearch, tmp_path, monkeypatch
):
    def kinds(model):
        return {getattr(model, "kind", None)}.union(*map(kinds, model.__subclasses__()))

    for module in pkgutil.iter_modules(records.__path__):
        importlib.import_module(f"{records.__name__}.{module.name}")
    (home.path / "pharos.toml").write_text('[[products]]\nname = "A"\n')
    load(home, [case(1, "A", "Rash")])
    signal = pharos("signals", "open", *RAISED, "--json").json["id"]
    content = random.Random(1).randbytes(3 << 20)
    attachment = attachments.attach_file(home, signal, "letter.pdf", content, "reviewer")
    wanted = kinds(Record) - {None, "lease", "holding", "format", "remark"}
    for kind in wanted - set(home.engine.records.kinds()):
        home.engine.records.write(kind, [Row("R-1", '{"id": "R-1"}')])
    before = held(home)
    with monkeypatch.context() as patch:
        for key, value in elasticsearch.items():
            patch.setenv(f"PHAROS_ELASTICSEARCH_{key.upper()}", value)
        pharos("migrate")
        pharos("backup", tmp_path / "saved.zip")
    monkeypatch.setenv("PHAROS_HOME", str(tmp_path / "new"))
    pharos("restore", tmp_path / "saved.zip")
    after, changed = held(Home()), {"audit", "source"}
    assert wanted <= after.keys()
    assert {kind: after[kind] for kind in wanted - changed} == {kind: before[kind] for kind in wanted - changed}
    assert attachments.read_file(Home(), attachment, "reviewer") == content
