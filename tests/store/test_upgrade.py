"""A home, a cluster and a backup that each released PHAROS made, opened by this one."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from benchmarks.released import check_out
from pharos.home import Home
from pharos.operations.backup.archive import stored_kinds
from pharos.records.account import Account
from pharos.records.audit import AuditEntry
from pharos.records.base import FORMAT
from pharos.records.bookkeeping import Remark
from pharos.records.draft import Draft
from pharos.records.message import Bulletin
from pharos.records.run import Run
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.records.watch import Watch
from pharos.settings import Settings
from pharos.settings.retired import RETIRED
from pharos.store.engines.embedded.manifest import Manifest
from pharos.store.engines.embedded.records import SqliteRecords
from pharos.store.upgrade import Format
from tests.support import story
from tests.support.cases import case
from tests.support.command import pharos
from tests.support.company import Company, ids
from tests.support.faers import quarter

RELEASES = {1: "3153b8d", 2: "0dac166"}
SETTINGS = '[[products]]\nname = "CARDIVEX"\n\n[detection]\nrepage_ratio = 2.0  # ours\n'
# One process for all its commands, since starting one costs more than they do.
COMMANDS = """
import json, sys
from pharos import cli
from pharos.home import Home
from pharos.records.signal import Signal
for words in json.loads(sys.argv[1]):
    if "PAGED" in words:
        words[words.index("PAGED")] = next(signal.id for signal in Home().records.scan(Signal) if signal.paged)
    app = cli.app if hasattr(cli, "app") else cli.application(words[0])
    assert not app(words, standalone_mode=False), words
"""


@pytest.fixture(scope="module", params=RELEASES, ids="format {}".format)
def old_format(request):
    return request.param


@pytest.fixture(scope="module")
def released(old_format, tmp_path_factory):
    """Runs a script with the released code."""
    try:
        code = check_out(tmp_path_factory.mktemp("released"), RELEASES[old_format])
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip(f"needs git, and a clone that has commit {RELEASES[old_format]}")

    def run(script, argument="", **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PHAROS_")}
        environment |= {"PYTHONPATH": str(code)} | {f"PHAROS_{name}": str(value) for name, value in variables.items()}
        words = [sys.executable, "-c", script, json.dumps(argument, default=str)]
        done = subprocess.run(words, cwd=code, env=environment, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def old(released, tmp_path_factory):
    """A folder with its `home` and its `backup.zip`. It has paged, and has one ingest that no run has seen."""
    folder = tmp_path_factory.mktemp("old")
    (folder / "home").mkdir()
    (folder / "home/pharos.toml").write_text(SETTINGS)
    *history, news = story.quarters(folder)
    cases = [case(n, "OTHER 1", "Death" if n == 8 else "Rash", f"2026-07-{n:02}") for n in range(1, 9)]
    later = quarter(folder, "2026Q3", cases)
    review = [
        ["signals", "ack", "PAGED"],
        ["signals", "comment", "PAGED", "Asked for follow-up."],
        ["signals", "validate", "PAGED", "--reason", "Two rechallenges."],
        ["report", "psur", "--product", "cardivex", "--since", "2026-01-01", "--until", "2026-06-30"],
        ["users", "add", "reviewer", "--role", "reviewer", "--no-password"],
        ["tokens", "create", "reviewer"],
    ]
    commands = [["ingest", *history], ["run"], ["ingest", news], ["run"], *review, ["ingest", later]]
    released(COMMANDS, [*commands, ["backup", folder / "backup.zip"]], HOME=folder / "home")
    return folder


@pytest.fixture
def path(old, tmp_path):
    return shutil.copytree(old / "home", tmp_path / "home")


def signals(old):
    rows = SqliteRecords(old / "home/pharos-data/records.sqlite", checked=False).scan("signal", {})
    return {row.id: json.loads(row.json)["state"] for row in rows}


def assert_whole(old):
    home = Home()
    assert {signal.id: signal.state for signal in home.records.scan(Signal)} == signals(old) != {}
    (source,), watch = home.sources(), home.records.require(Watch, "fda")
    assert (watch.position, list(watch.products)) == (3, ["CARDIVEX"])
    assert [(str(each.start), str(each.end)) for each in watch.checkpoints[-1].coverage] == [
        ("2025-10-01", "2026-06-30")
    ]
    dataset = home.dataset()
    assert dataset.total(dataset.everything, keep=True) == source.cases == 4738
    assert sum(dataset.count(dataset.everything, "quarter", "seriousness")["cases"].to_pylist()) == 4738
    assert [extract.position for extract in source.extracts] == [1, 2, 3, 4] and source.position == 4
    unseen = dataset.find(replace(dataset.everything, changed_after=3), ["case_id", "position", "outcomes"])
    assert (len(unseen), unseen.to_pylist()[0]) == (8, {"case_id": "8", "position": 4, "outcomes": ["DE"]})
    assert dataset.total(replace(dataset.everything, at=3)) == 4730
    assert home.records.require(Format, "store").number == FORMAT
    assert not [check for check in pharos("doctor", "--json").json if check["outcome"] == "failed"]


def assert_the_next_night_tells_nothing_again(old):
    before = {signal.id: (signal.state, signal.pages, signal.history) for signal in Home().records.scan(Signal)}
    run = pharos("run", "--json").json
    assert (run["paged"], run["noticed"]) == ([], 0)
    assert run["baseline_products"] == []
    after = {signal.id: (signal.state, signal.pages, signal.history) for signal in Home().records.scan(Signal)}
    assert {id: after[id] for id in signals(old)} == before
    assert pharos("run", "--json").json["outcome"] == "idle"


def lost(stored, read, place=""):
    """The places in a stored record whose values are not in what was read of it."""
    if isinstance(stored, dict) and isinstance(read, dict):
        return {each for key in stored for each in lost(stored[key], read.get(key), f"{place}.{key}")}
    if isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        return {each for pair in zip(stored, read, strict=True) for each in lost(*pair, place)}
    return set() if stored == read or stored in (None, [], {}) else {place}


def test_every_record_is_read_with_all_that_it_held(old, path):
    models = (Account, AuditEntry, Bulletin, Draft, Run, Signal, Source)
    stored, records = SqliteRecords(old / "home/pharos-data/records.sqlite", checked=False), Home().records
    assert set(stored.kinds()) >= {model.kind for model in models}
    dropped = set()
    for model in models:
        for row in stored.scan(model.kind, {}):
            dropped |= lost(json.loads(row.json), records.require(model, row.id).model_dump(mode="json"), model.kind)
    working_notes = {"signal.embedding", "signal.last_heard"}
    renamed = {"notice.deliveries.purpose"}
    computed = ("case_digest", "case_ids", "countries", "course", "explained_cases", "reasons", "subgroups", "weekly")
    now_rows = {"signal.paged_cases", "signal.rise_case_ids"}
    assert dropped <= working_notes | renamed | now_rows | {f"signal.{name}" for name in computed}


def test_a_home_opens_whole_and_its_next_night_pages_nobody_again(old, old_format, path, released):
    outbox = set((path / "outbox").iterdir())
    assert_whole(old)
    assert_the_next_night_tells_nothing_again(old)
    sent = "".join(file.read_text() for file in set((path / "outbox").iterdir()) - outbox)
    assert f"upgraded from format {old_format}" in sent
    assert "repage_ratio" in sent or old_format > 1
    assert (path / "pharos.toml").read_text() == SETTINGS.replace("repage", "# Retired: repage")
    assert '"store upgraded"' in pharos("audit", "export").out
    assert_old_cases_can_be_replaced_and_put_back(path)
    with pytest.raises(AssertionError, match="newer PHAROS"):
        released(COMMANDS, [["status"]], HOME=path)


def test_an_upgrade_that_is_killed_at_any_write_is_run_again(old, old_format, path, monkeypatch):
    class Killed(BaseException):
        pass

    def dying(write):
        def counted(*given):
            nonlocal left
            if (left := left - 1) < 0:
                raise Killed
            return write(*given)

        return counted

    remarks = ["format 3", *["retired detection.repage_ratio"] * (old_format == 1)]
    for allowed in range(100):
        shutil.rmtree(path)
        shutil.copytree(old / "home", path)
        left = allowed
        with monkeypatch.context() as patch:
            patch.setattr(SqliteRecords, "write", dying(SqliteRecords.write))
            patch.setattr(Manifest, "save", dying(Manifest.save))
            try:
                Home().sources()
                break
            except Killed:
                pass
        assert_whole(old)
        assert [remark.id for remark in Home().records.scan(Remark)] == remarks
        assert pharos("audit", "export").out.count('"store upgraded"') == 1
    assert 5 < allowed < 99


def assert_old_cases_can_be_replaced_and_put_back(tmp_path):
    assert "older PHAROS" in pharos("ingest", "--undo", "faers_ascii_2026q3.zip", expect=2).err
    follow_up = quarter(tmp_path, "2026Q4", [case(1, "OTHER 1", "Itch", "2026-10-01", version=2)], deleted=["2"])
    before = Home().dataset().versions("12")
    pharos("ingest", follow_up)
    assert Home().dataset().versions("12", ["terms"])["position"].to_pylist() == [4, 4, 5, 6]
    pharos("ingest", "--undo", follow_up)
    assert (Home().dataset().versions("12"), Home().dataset().source.cases) == (before, 4738)


def test_a_backup_opens_whole(engine, old):
    pharos("restore", old / "backup.zip")
    assert_whole(old)
    assert_the_next_night_tells_nothing_again(old)


def test_a_cluster_opens_whole(old, released, elasticsearch, tmp_path, monkeypatch):
    place = {f"ELASTICSEARCH_{key.upper()}": value for key, value in elasticsearch.items()}
    released(COMMANDS, [["restore", old / "backup.zip"]], HOME=tmp_path / "home", **place)
    for name, value in place.items():
        monkeypatch.setenv(f"PHAROS_{name}", value)
    assert_whole(old)
    assert_the_next_night_tells_nothing_again(old)
    assert_old_cases_can_be_replaced_and_put_back(tmp_path)


def test_a_home_that_cannot_be_written_to_is_read_and_backed_up_as_it_is(old, old_format, path, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        assert pharos("status", "--json").json["cases"] == 4738
        assert pharos("backup", tmp_path / "new.zip", "--json").json["format"] == old_format
    monkeypatch.setenv("PHAROS_HOME", str(tmp_path / "restored"))
    pharos("restore", tmp_path / "new.zip")
    assert_whole(old)


def test_damage_from_before_the_upgrade_is_not_vouched_for(old, path):
    segment = max(path.glob("pharos-data/cases/fda/cases-*"), key=lambda file: file.stat().st_size)
    content = segment.read_bytes()
    segment.write_bytes(content[:-100])
    assert "Put back a good copy" in pharos("screen", expect=1).err
    assert stored_kinds(Home().engine)
    segment.write_bytes(content)
    assert_whole(old)


def test_every_released_setting_is_still_known_or_is_retired(released):
    script = "import json; from pharos.settings import Settings; print(json.dumps(Settings.model_json_schema()))"

    def keys(schema):
        def section(field):
            return schema["$defs"][field.get("items", field)["$ref"].rpartition("/")[2]]["properties"]

        return {(name, key) for name, field in schema["properties"].items() for key in section(field)}

    assert keys(json.loads(released(script))) - keys(Settings.model_json_schema()) <= RETIRED.keys()


def test_after_an_upgrade_a_full_export_is_news_only_for_what_it_adds(released, old_format, tmp_path, clock):
    """Format 2 kept a ledger, so there it holds even if the release had ingested the export and not yet run."""
    (tmp_path / "home").mkdir()
    (tmp_path / "home/pharos.toml").write_text('[[products]]\nname = "X"\n')
    company = Company(Home(clock=clock))
    first = company.usual(ago=60) + company.cases(3, "Coma", "fatal", ago=100, over=100)
    second = first + company.usual(20, ago=40) + company.cases(12, "Aphasia", ago=40, over=10)
    deaths = company.cases(8, "Tinnitus", "fatal", ago=35, over=4)
    exports = [company.export(cases) for cases in (first, second, second + deaths)]
    commands = [["ingest", exports[0]], ["run"], ["ingest", exports[1]], ["run"]]
    released(COMMANDS, commands + [["ingest", exports[2]]] * (old_format == 2), HOME=tmp_path / "home")
    company.home = Home(clock=clock)
    assert [signal.reaction for signal in company.home.records.scan(Signal, paged=True)] == ["APHASIA"]
    pharos("ingest", exports[2])
    heard = company.night()
    assert (heard.paged, set(heard.noticed)) == (["TINNITUS"], ids(deaths))
