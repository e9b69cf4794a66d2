"""A product and a reaction had a signal in each source. Released code makes such a store, and this merges it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from benchmarks import released
from pharos.home import Home
from pharos.records.case_review import CaseReview
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.store.engines.embedded.records import SqliteRecords
from pharos.store.upgrade.base import apply
from pharos.store.upgrade.merging import merge_signals
from tests.support.command import pharos
from tests.support.documents import word_text
from tests.support.findings import make_signal

COMMITS = {1: "3153b8d", 2: "0dac166"}
SCRIPT = """
import json, sys
from pharos import cli
from pharos.home import Home
from pharos.records.signal import Signal
for words in json.loads(sys.argv[1]):
    ids = {s.source.upper(): s.id for s in Home().records.scan(Signal, reaction="MYOCARDITIS", level="term")}
    app = cli.app if hasattr(cli, "app") else cli.application(words[0])
    assert not app([ids.get(word, word) for word in words], standalone_mode=False), words
"""


def run_released(folder, commands, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PHAROS_")}
    environment |= {"PYTHONPATH": str(folder / "code")} | {
        f"PHAROS_{name}": str(each) for name, each in variables.items()
    }
    words = [sys.executable, "-c", SCRIPT, json.dumps(commands, default=str)]
    done = subprocess.run(words, cwd=folder / "code", env=environment, capture_output=True, text=True)
    assert not done.returncode, done.stderr


@pytest.fixture(scope="module", params=COMMITS)
def old(request, tmp_path_factory):
    """A folder with its `home` and its `backup.zip`. The team's own signal is closed, and the other is in hand."""
    folder = tmp_path_factory.mktemp("old")
    try:
        released.check_out(folder / "code", COMMITS[request.param])
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip("needs git, and a clone that has the released commits")
    (folder / "home").mkdir()
    settings = '[[products]]\nname = "X"\n[sources.background]\nown = true\npartner = true\n'
    (folder / "home/pharos.toml").write_text(settings)
    commands = []
    for source in ("own", "partner"):
        rows = [f"{source}{n},X,Myocarditis,2026-05-0{n + 1},DE" for n in range(6)]
        rows += [f"{source}-other{n},Y{n % 9},Rash,2026-05-0{n % 9 + 1},HO" for n in range(600)]
        (folder / f"{source}.csv").write_text("\n".join(["case_id,drug,reaction,date,outcome", *rows]))
        commands.append(["ingest", folder / f"{source}.csv", "--source", source])
    commands += [["run"], *(["signals", "comment", id, f"Said of {id.lower()}."] for id in ("OWN", "PARTNER"))]
    commands += [["report", "assessment", "--signal", id] for id in ("OWN", "PARTNER")]
    for id in ("OWN", "PARTNER") if request.param > 1 else ():
        commands.append(["signals", "judge", id, f"{id.lower()}1", "probable"])
        commands.append(["signals", "attachment", "add", id, f"https://example.org/{id.lower()}"])
        commands.append(["signals", "emerging", id, "--reason", f"Urgent in {id.lower()}."])
    commands += [["signals", "close", "OWN", "--reason", "Confounded."], ["signals", "review", "PARTNER"]]
    run_released(folder, [*commands, ["backup", folder / "backup.zip"]], HOME=folder / "home")
    return folder


def assert_merged(old, tmp_path):
    records = SqliteRecords(old / "home/pharos-data/records.sqlite", checked=False)
    parts = [json.loads(row.json) for row in records.scan("signal", {"reaction": "MYOCARDITIS", "level": "term"})]
    (signal,) = Home().records.scan(Signal, reaction="MYOCARDITIS", level="term")
    assert sorted(signal.ids) == [part["id"] for part in parts]
    for part in parts:
        shown = pharos("signals", "show", part["id"], "--json").json
        assert (shown["id"], shown["state"], set(part) - set(shown)) in [
            (signal.id, "under review", keys) for keys in (set(), {"embedding", "last_heard"})
        ]
        for name in ("history", "comments", "deliveries"):
            assert {each.get("at") or each["id"] for each in part[name]} <= {
                e.get("at") or e["id"] for e in shown[name]
            }
    assert "was closed" in shown["disagreement"]
    assert {each["source"]: each["cases"] for each in shown["by_source"]} == {"own": 6, "partner": 6}
    reports = pharos("reports", "list", "--signal", signal.id, "--json").json
    assert len({each["series"] for each in reports if each["form"] == "assessment"}) == 2
    if parts[0].get("actions"):
        assert [each.action for each in signal.declarations] in ([1, 2], [2, 1])
        assert len(shown["attachments"]) == 2
        assert {(each.signal_id, each.case_id) for each in Home().records.scan(CaseReview)} == {
            (signal.id, "own1"),
            (signal.id, "partner1"),
        }
        statuses = {row["case_id"]: row["status"] for row in pharos("signals", "cases", signal.id, "--json").json}
        assert (statuses["own1"], statuses["partner1"]) == ("probable", "probable")
    pharos("trail", signal.ids[1], "--out", tmp_path / "trail.docx")
    trail = word_text((tmp_path / "trail.docx").read_bytes())
    assert trail.count("signal commented") == 2
    assert pharos("signals", "validate", signal.ids[1], "--reason", "Both.", "--json").json[0]["id"] == signal.id
    assert pharos("signals", "show", signal.id, "--json").json["disagreement"] is None


def test_a_home_is_merged(old, tmp_path):
    shutil.copytree(old / "home", tmp_path / "home")
    assert_merged(old, tmp_path)


def test_a_backup_is_merged(old, tmp_path):
    pharos("restore", old / "backup.zip")
    assert_merged(old, tmp_path)


def test_a_cluster_is_merged(old, elasticsearch, tmp_path, monkeypatch):
    place = {f"ELASTICSEARCH_{key.upper()}": value for key, value in elasticsearch.items()}
    run_released(old, [["restore", old / "backup.zip"]], HOME=tmp_path / "home", **place)
    for name, value in place.items():
        monkeypatch.setenv(f"PHAROS_{name}", value)
    assert_merged(old, tmp_path)


@pytest.mark.parametrize(
    ("states", "merged", "disagree"),
    [
        (["closed", "closed"], "closed", False),
        (["closed", "new"], "new", True),
        (["closed", "refuted"], "under review", True),
        (["acknowledged", "validated"], "validated", True),
        (["non-validated", "validated", "new"], "under review", True),
    ],
)
def test_a_merge_that_is_stopped_at_any_change_is_made_once(home, states, merged, disagree):
    comment = {"at": home.clock(), "actor": "ann", "text": "Seen."}
    parts = [
        make_signal(home, id=f"S-{n}", source=f"s{n}", state=State(state), comments=[comment])
        for n, state in enumerate(states)
    ]
    home.records.save_all(parts)
    for _ in parts:
        apply(home.engine.records, lambda read: iter(list(merge_signals(read))[:1]))
    apply(home.engine.records, merge_signals)
    (signal,) = home.records.scan(Signal)
    assert (signal.state, bool(signal.disagreement), len(signal.comments)) == (merged, disagree, len(parts))
