"""A whole store, out of one engine and into another. Nothing stored is ever overwritten."""

import json
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from pharos.agents.herald.held import hold_owed
from pharos.common.errors import EngineError, InputError, NotFound, ReadOnly, UsageError
from pharos.common.files import scratch_folder, write_file
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.operations.backup import archive
from pharos.operations.backup.archive import BackupContents
from pharos.records.message import Bulletin
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.settings.load import FILE_NAME
from pharos.store import lease
from pharos.store.engines import MOVED
from pharos.store.engines.base import Engine, Row
from pharos.store.engines.embedded import EmbeddedEngine
from pharos.store.engines.repository import Repository, batches


def backup(home: Home, path: Path, actor: str, progress: Progress = silent) -> BackupContents:
    if path.exists():
        raise UsageError(f"{path} exists already, and a backup is never written over. Choose another name.")
    # Opening the log upgrades an older store.
    audit = home.audit
    contents = _save(home, home.engine, path, "backup", progress)
    with suppress(ReadOnly):
        audit.append(audit.event(actor, "store backed up", new=contents.model_dump(mode="json")))
    return contents


def restore(home: Home, path: Path, actor: str, progress: Progress = silent) -> BackupContents:
    if not path.is_file():
        raise InputError(path, "there is no such file")
    home.engine.begin_afresh()
    with _workspace(home, "restore") as folder:
        contents = archive.unpack(path, folder)
        _mark_breaks(folder)
        _hold_messages(folder, contents.made_at)
        _fill(home.engine, folder, contents, progress)
        if (folder / archive.NAMES).exists():
            shutil.copytree(folder / archive.NAMES, home.name_files.downloads, dirs_exist_ok=True)
        _restore_settings(folder / FILE_NAME, home.path / FILE_NAME)
    home.audit.append(home.audit.event(actor, "store restored", new=contents.model_dump(mode="json")))
    return contents


def migrate(home: Home, actor: str, progress: Progress = silent) -> BackupContents:
    """Copy the home's embedded store into the cluster that its settings name. It stays, but is no longer used."""
    if not home.settings.elasticsearch.chosen:
        raise UsageError("Name the cluster to move to, in PHAROS_ELASTICSEARCH_URL or in [elasticsearch].")
    home.engine.begin_afresh()
    home.engine.check()
    with _workspace(home, "migration") as folder:
        _save(home, EmbeddedEngine(home.data_folder), folder / "home.zip", "migration", progress)
        contents = archive.unpack(folder / "home.zip", folder)
        _fill(home.engine, folder, contents, progress)
    write_file(home.data_folder / MOVED, f"{home.settings.elasticsearch.place}, on {home.clock().date()}\n".encode())
    home.audit.append(home.audit.event(actor, "store migrated", new=contents.model_dump(mode="json")))
    return contents


def _save(home: Home, engine: Engine, path: Path, purpose: str, progress: Progress) -> BackupContents:
    if not archive.stored_kinds(engine):
        raise NotFound(f"There is nothing to copy: the store is empty ({engine.description}).")
    files = {f"{archive.NAMES}/{file.name}": file for file in home.name_files.downloads.glob("[!.]*")}
    files |= {FILE_NAME: settings} if (settings := home.path / FILE_NAME).exists() else {}
    with ExitStack() as holding:
        with suppress(ReadOnly):
            holding.enter_context(lease.hold(Repository(engine.records), "cases", purpose, home.clock))
        # Refuse a damaged store, since its backup would look like a good one.
        engine.check()
        return archive.write(engine, files, path, home.clock(), progress)


def _fill(engine: Engine, folder: Path, contents: BackupContents, progress: Progress) -> None:
    """Copy an unpacked backup into the engine. It can be repeated. Sources go last, so a partial copy looks empty."""
    for kind in archive.stored_kinds(engine):
        _refuse_other_data(engine, kind, archive.rows(folder, kind))
    for name, source in archive.sources(folder).items():
        engine.cases.restore(source, archive.case_files(folder, name), progress)
        current, replaced = archive.stored_cases(engine.cases, name)
        _compare(f"cases of {name}", current, contents.cases[name])
        _compare(f"replaced versions of {name}", replaced, contents.replaced.get(name, 0))
    for kind in sorted(contents.records, key=lambda kind: kind == Source.kind):
        done = 0
        for batch in batches(archive.rows(folder, kind)):
            engine.records.write(kind, batch)
            done += len(batch)
            progress(f"Storing {kind} records", done, contents.records[kind])
        _compare(f"{kind} records", sum(1 for _ in engine.records.scan(kind, {})), contents.records[kind])


def _refuse_other_data(engine: Engine, kind: str, rows: Iterator[Row]) -> None:
    """Refuse a store with any record that is not in the backup. `rows` and the scan are both sorted by id."""
    for stored in engine.records.scan(kind, {}):
        same = next((row for row in rows if row.id == stored.id), None)
        if not same or json.loads(same.json) != json.loads(stored.json):
            raise UsageError(
                f"The store already holds other data ({engine.description}). Nothing was changed. "
                "Use an empty home, or another [elasticsearch] index_prefix."
            )


def _compare(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise EngineError(f"The copy has {found:,} {what} and should have {expected:,}. Repeat it into an empty store.")


def _mark_breaks(folder: Path) -> None:
    """Record each source's cut-off as a break, so that days lost after the backup are reported as a gap."""
    changed = []
    for source in archive.sources(folder).values():
        if source.cutoff and source.cutoff not in source.breaks:
            source.breaks.append(source.cutoff)
            changed.append(source.model_dump(mode="json"))
    archive.change(folder, Source.kind, changed)


def _hold_messages(folder: Path, backed_up_at: datetime) -> None:
    for model in (Signal, Bulletin):
        stored = (json.loads(row.json) for row in archive.rows(folder, model.kind))
        waiting = [model.model_validate(each) for each in stored if each.get("undelivered") or each.get("escalating")]
        for record in waiting:
            hold_owed(record, backed_up_at)
        if waiting:
            archive.change(folder, model.kind, [record.model_dump(mode="json") for record in waiting])


def _restore_settings(saved: Path, path: Path) -> None:
    """Restore a missing pharos.toml. One that names a cluster is saved aside, or it would hide the restored store."""
    if saved.exists() and not path.exists():
        names_cluster = "elasticsearch" in tomllib.loads(saved.read_text("utf-8-sig"))
        shutil.copy(saved, path.with_suffix(".toml.restored") if names_cluster else path)


@contextmanager
def _workspace(home: Home, purpose: str) -> Iterator[Path]:
    """Take the lease, and yield a scratch folder on the store's own disk, so that storing a file is a rename."""
    with home.lease("cases", purpose), scratch_folder(home.data_folder / "staging") as folder:
        yield folder
