"""A backup: one zip that is the same whichever engine it came from."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import StringConstraints, ValidationError

from pharos.common.errors import Busy, EngineError, InputError
from pharos.common.files import replacing
from pharos.common.progress import Progress
from pharos.records.audit import AuditEntry
from pharos.records.base import FORMAT, Value
from pharos.records.bookkeeping import Holding, Remark
from pharos.records.cases.schema import CASE, LOG
from pharos.records.cases.selection import CURRENT, Selection
from pharos.records.source import Source
from pharos.store.engines.base import CaseFile, Engine, Row, check_format
from pharos.store.engines.embedded.segments import ROW_GROUP, read_whole
from pharos.store.engines.repository import Repository
from pharos.store.held import HeldCases
from pharos.store.lease import Lease
from pharos.store.upgrade import Format, migrations_after
from pharos.store.upgrade.base import Json
from pharos.store.upgrade.old_cases import with_deaths

CONTENTS = "contents.json"
_FIRST_WITH_LOG = 3
_ROWS_A_FILE = 4 * ROW_GROUP
# Records that a backup leaves out, since they describe one process, engine or home.
_OF_ONE_STORE = {Lease.kind, Holding.kind, Format.kind, Remark.kind}
# Downloaded files that counts depend on, by their folder in the data folder.
NAMES = "names"

# These names become paths.
_SafeName = Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]


class BackupContents(Value):
    format: int = FORMAT
    made_at: datetime
    # By source, tombstones included.
    cases: dict[_SafeName, int] = {}
    # By source, the versions that the change log keeps beside those.
    replaced: dict[_SafeName, int] = {}
    # By kind.
    records: dict[_SafeName, int] = {}


def stored_kinds(engine: Engine) -> list[str]:
    """The kinds of record to copy. The audit log comes last, so that it covers every change in the others."""
    return sorted(set(engine.records.kinds()) - _OF_ONE_STORE, key=lambda kind: (kind == AuditEntry.kind, kind))


def stored_cases(cases: HeldCases, source: str) -> tuple[int, int]:
    """How many current versions a source has, tombstones included, and how many replaced ones."""
    counts = (cases.count(Selection(source, scope=scope)) for scope in ("live", "withdrawn", "log"))
    live, withdrawn, logged = (count["cases"][0].as_py() for count in counts)
    return live + withdrawn, logged - live - withdrawn


def write(engine: Engine, files: Mapping[str, Path], path: Path, now: datetime, progress: Progress) -> BackupContents:
    """Write the backup to `path`. `files` are added unchanged, under their keys as names."""
    records = Repository(engine.records)
    contents = BackupContents(format=(records.get(Format, "store") or Format()).number, made_at=now)
    held = list(records.scan(Holding))
    with replacing(path) as scratch:
        # It holds cases and password hashes.
        scratch.touch(0o600)
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for source in engine.records.scan(Source.kind, {}):
                counts = contents.cases[source.id], contents.replaced[source.id] = stored_cases(engine.cases, source.id)
                _write_cases(archive, engine.cases, source.id, sum(counts), progress)
            for kind in stored_kinds(engine):
                contents.records[kind] = 0
                with archive.open(f"records/{kind}.ndjson", "w", force_zip64=True) as lines:
                    for row in engine.records.scan(kind, {}):
                        lines.write(row.json.encode() + b"\n")
                        contents.records[kind] += 1
            # We cannot take a lease on a read-only store, so check that its owner has not ingested meanwhile.
            if list(records.scan(Holding)) != held:
                raise Busy("Cases were ingested during the backup, so none was written. Try again.")
            for name, file in files.items():
                archive.writestr(name, file.read_bytes())
            archive.writestr(CONTENTS, contents.model_dump_json(indent=1))
    return contents


def unpack(path: Path, folder: Path) -> BackupContents:
    """Reads every byte against its checksum, so that a damaged backup is refused before the store is touched.

    The cases and records of an older PHAROS are brought up to date.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            contents = BackupContents.model_validate_json(archive.read(CONTENTS))
            check_format(path, contents.format)
            archive.extractall(folder)
    except (KeyError, ValidationError):
        raise InputError(path, "this zip was not written by `pharos backup`") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(path, f"this backup is damaged or cut short ({error}). Nothing was changed") from None
    for migration in migrations_after(contents.format):
        changed = list(migration(lambda kind: (json.loads(row.json) for row in rows(folder, kind))))
        for kind in {kind for kind, _ in changed}:
            contents.records[kind] = change(folder, kind, [record for of, record in changed if of == kind])
    for source in sources(folder).values():
        if contents.format < _FIRST_WITH_LOG and source.before_log:
            for path in folder.glob(f"cases/{source.id}/*.parquet"):
                _add_log(path, source.positions_before_log)
    return contents


def sources(folder: Path) -> dict[str, Source]:
    return {row.id: Source.model_validate_json(row.json) for row in rows(folder, Source.kind)}


def case_files(folder: Path, source: str) -> list[CaseFile]:
    files = []
    for path in sorted(folder.glob(f"cases/{source}/*.parquet")):
        with pq.ParquetFile(path) as file:
            log = file.read(LOG.names)
        files.append(CaseFile(path, np.asarray(log["position"]), np.asarray(log["replaced_at"].fill_null(CURRENT))))
    return files


def _add_log(path: Path, positions: Mapping[str, int]) -> None:
    """Add the change log's columns to a file of cases from format 1 or 2."""
    cases = with_deaths(read_whole(path))
    numbers = pa.array([positions.get(extract, 0) for extract in cases["extract"].to_pylist()], pa.int32())
    logged = cases.append_column("position", numbers).append_column("replaced_at", pa.nulls(len(cases), pa.int32()))
    _write_parquet(logged, path)


def _write_parquet(cases: pa.Table, target: Path | pa.NativeFile) -> None:
    """Write the cases sorted by position, since the embedded engine stores positions as runs."""
    pq.write_table(cases.sort_by("position"), target, ROW_GROUP, compression="zstd", store_schema=False)


def rows(folder: Path, kind: str) -> Iterator[Row]:
    """An unpacked backup's records, in the order of their ids."""
    if (path := folder / "records" / f"{kind}.ndjson").exists():
        with path.open("rb") as lines:
            yield from (Row(json.loads(line)["id"], line.decode().rstrip("\n")) for line in lines)


def change(folder: Path, kind: str, changes: Iterable[Json | str]) -> int:
    """Store these records in an unpacked backup, and delete those with these ids. Returns how many it then has."""
    records = {row.id: row.json for row in rows(folder, kind)}
    for each in changes:
        if isinstance(each, str):
            records.pop(each, None)
        else:
            records[each["id"]] = json.dumps(each)
    with replacing(folder / "records" / f"{kind}.ndjson", durable=False) as scratch, scratch.open("wb") as lines:
        lines.writelines(records[id].encode() + b"\n" for id in sorted(records))
    return len(records)


def _write_cases(archive: zipfile.ZipFile, cases: HeldCases, source: str, total: int, progress: Progress) -> None:
    done = 0
    for n, table in enumerate(_gathered(cases.batches(Selection(source, scope="log"), [*CASE.names, *LOG.names]))):
        _write_parquet(table, parquet := pa.BufferOutputStream())
        archive.writestr(f"cases/{source}/{n:05d}.parquet", parquet.getvalue().to_pybytes(), zipfile.ZIP_STORED)
        done += len(table)
        progress(f"Copying {source}", done, total)
    if done != total:
        raise EngineError(f"Source {source} has {total:,} cases, but {done:,} were read. No backup was written.")


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Join small tables into ones that are large enough for a file."""
    waiting: list[pa.Table] = []
    for table in filter(len, tables):
        waiting.append(table)
        if sum(map(len, waiting)) >= _ROWS_A_FILE:
            yield pa.concat_tables(waiting)
            waiting = []
    if waiting:
        yield pa.concat_tables(waiting)
