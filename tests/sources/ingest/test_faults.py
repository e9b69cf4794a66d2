"""Damaged and hostile files, and an ingest that is stopped half-way."""

import errno
import os
import signal
import subprocess
import sys
import zipfile

import pytest

from pharos.common.errors import EngineError
from pharos.records.source import Source
from pharos.sources import staging
from pharos.sources.ingest import ingest
from pharos.store.engines.embedded.manifest import Manifest
from tests.support.cases import case
from tests.support.command import pharos
from tests.support.faers import TABLES, quarter, stored, typed, zipped

GOOD = {f"{kind}26Q2.txt": text for kind, text in TABLES.items()}


def changed(folder, change):
    path = typed(folder)
    path.write_bytes(change(path.read_bytes()))
    return path


def encrypted(content):
    flags = content.index(b"PK\1\2") + 8
    return content[:flags] + b"\1" + content[flags + 1 :]


def bzipped(folder):
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("DEMO26Q2.txt", TABLES["DEMO"])
    return folder / "a.zip"


def written(path, content):
    path.write_bytes(content)
    return path


BAD = {
    "cut short or damaged": lambda folder: changed(folder, lambda content: content[:300]),
    "damaged": lambda folder: changed(folder, lambda content: content[:90] + b"\0\0" + content[92:]),
    "encrypted": lambda folder: changed(folder, encrypted),
    "other than Deflate": bzipped,
    "zip bomb": lambda folder: typed(folder, DRUG=b"0" * (65 << 20)),
    "over 8 MB long": lambda folder: typed(folder, DRUG=b"0" * (20 << 20)),
    "over 8,000,000 lines": lambda folder: typed(folder, DRUG=b"\n" * 9_000_000),
    "out of the archive": lambda folder: zipped(folder / "a.zip", GOOD | {"..\\..\\x.txt": ""}),
    "zip inside a zip": lambda folder: zipped(folder / "a.zip", GOOD | {"more.zip": ""}),
    "Keep only one": lambda folder: zipped(folder / "a.zip", GOOD | {"DEMO26Q2_new.txt": ""}),
    "nothing in it is": lambda folder: zipped(folder / "a.zip", {"Readme.pdf": ""}),
    "this is not": lambda folder: written(folder / "photo.png", b"\x89PNG\0"),
    "no such file": lambda folder: folder / "absent.zip",
}


@pytest.mark.parametrize(("message", "make"), BAD.items(), ids=BAD)
def test_a_bad_file_gets_one_message_and_changes_nothing(home, tmp_path, message, make):
    path = make(tmp_path)
    said = pharos("ingest", path, expect=2).err
    assert message in said
    assert said.startswith(f"pharos: {path}")
    assert said.count("\n") == 1
    assert home.sources() == []


@pytest.fixture
def later(home, tmp_path):
    ingest(home, [typed(tmp_path, "26Q1")])
    return quarter(tmp_path, "2026Q2", [case(1, "A", "Rash", version=2), case(4, "A", "Rash")], deleted=[2])


def assert_finished_by_running_again(home, path):
    ingest(home, [path])
    source = home.records.require(Source, "fda")
    assert {key: each["version"] for key, each in stored(home).items()} == {"1": 2, "3": 2, "4": 1}
    assert (source.cases, source.unfinished, source.unlogged) == (3, [], False)
    assert not (home.data_folder / "staging").exists()


def disk_full(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("step", [(staging, "write_cases"), (Manifest, "save")], ids=["staging", "storing"])
def test_a_full_disk(home, later, step):
    before = stored(home)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(EngineError, match=r"No space left.*again"):
        patch.setattr(*step, disk_full)
        ingest(home, [later])
    assert stored(home) == before
    assert_finished_by_running_again(home, later)


KILLED_AFTER = """
import os, signal, sys
from pharos.cli import main
from pharos.sources import batch
step = getattr(batch, sys.argv[1])
setattr(batch, sys.argv.pop(1), lambda *given, **more: (step(*given, **more), os.kill(os.getpid(), signal.SIGKILL)))
main()
"""


@pytest.mark.parametrize("step", ["receive", "recount"])
def test_a_killed_ingest(engine, home, later, step):
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER, step, "ingest", later])
    assert killed.returncode == -signal.SIGKILL
    assert bool(home.records.require(Source, "fda").unfinished) == (step == "recount")
    assert_finished_by_running_again(home, later)


def test_an_interrupted_ingest_stays_marked_until_it_is_abandoned(home, later, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Manifest, "save", disk_full)
        pharos("ingest", later, expect=1)
    other = quarter(tmp_path, "2025Q4", [case(9, "A", "Rash")])
    assert f"The ingest of {later} was interrupted" in pharos("ingest", other).out
    assert "holds 4 cases, up to 2026-03-31" in pharos("ingest", "--abandon").out
    assert home.records.require(Source, "fda").unfinished == []
    assert ingest(home, [later]).live_cases == 2
