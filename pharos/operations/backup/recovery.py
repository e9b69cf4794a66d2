"""Restoring only the damaged cases. Signals, decisions and the audit log stay as they are."""

from pathlib import Path

from pharos.common.errors import Damaged, InputError, UsageError
from pharos.common.files import scratch_folder
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.operations.backup import archive
from pharos.records.source import Ingested, Source
from pharos.sources.batch import recount
from pharos.store import lease
from pharos.store.engines.embedded import EmbeddedEngine


def recover_cases(home: Home, backup: Path | None, actor: str, progress: Progress = silent) -> list[Source]:
    """Set each damaged source's files aside, and store what the backup has of it. Returns those sources.

    Whatever the backup lacks is marked as an unfinished ingest, so that no run takes its cases for withdrawn.
    """
    engine = home.engine
    if not isinstance(engine, EmbeddedEngine):
        raise UsageError("On Elasticsearch, restore a whole backup under a new [elasticsearch] index_prefix.")
    if backup and not backup.is_file():
        raise InputError(backup, "there is no such file")
    with (
        lease.hold(home.records, "cases", "restore", home.clock),
        scratch_folder(home.data_folder / "staging") as folder,
    ):
        # A source with only unfinished ingests may have been left by an interrupted recovery, so take it too.
        sources = [s for s in home.records.scan(Source) if _is_damaged(engine, s) or (s.unfinished and not s.extracts)]
        if not sources:
            raise UsageError("No source's cases are damaged. Nothing was changed.")
        if backup:
            archive.unpack(backup, folder)
        saved = archive.sources(folder)
        held = {source.id: _held(source, saved.get(source.id), backup) for source in sources}
        for source in sources:
            source.extracts, source.unfinished = [], source.extracts + source.unfinished
            source.cases = source.incomplete_cases = 0
            source.before_log = []
            _save(home, source, actor, "cases set aside")
            engine.set_cases_aside(source.id, f"{home.clock():%Y%m%dT%H%M%S}")
            if held[source.id]:
                engine.cases.restore(saved[source.id], archive.case_files(folder, source.id), progress)
                source.extracts, source.before_log = held[source.id], saved[source.id].before_log
                source.unfinished = [extract for extract in source.unfinished if extract not in source.extracts]
                # The backup may hold ingests that were taken back after it.
                engine.cases.rewind(source.id, source.last_stored)
                recount(home, source)
                _save(home, source, actor, "cases restored")
    return sources


def _is_damaged(engine: EmbeddedEngine, source: Source) -> bool:
    try:
        engine.check_cases(source.id)
    except Damaged:
        return True
    return False


def _held(source: Source, saved: Source | None, backup: Path | None) -> list[Ingested]:
    """Those of the source's extracts that the backup holds."""
    had = [extract for extract in saved.extracts if extract.position not in source.undone] if saved else []
    wanted = {(extract.fingerprint, extract.position) for extract in had}
    held = [each for each in source.extracts + source.unfinished if (each.fingerprint, each.position) in wanted]
    if len(held) < len(wanted):
        raise InputError(backup, f"it has files of source {source.id} that this home never had. Nothing was changed")
    return held


def _save(home: Home, source: Source, actor: str, action: str) -> None:
    facts = {"cases": source.cases, "extracts to ingest again": len(source.unfinished)}
    source.pending_audit.append(home.audit.event(actor, action, source.id, new=dict(facts)))
    home.records.save(source)
    home.audit.settle([source])
