"""Adding segments, and merging them so that years of nights leave few files. Saving the manifest is what commits."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import log
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pharos.common.files import move, replacing
from pharos.records.cases.schema import CASE
from pharos.store.columns.coded import Numbers
from pharos.store.engines.embedded.manifest import Manifest, Part
from pharos.store.engines.embedded.segments import ROW_GROUP
from pharos.store.engines.embedded.snapshot import Snapshot
from pharos.store.engines.embedded.versions import outranked

# So many segments of like size are merged. A row is thus rewritten two or three times on its way to a full segment.
_MERGED_AT_ONCE = 6
_SMALLEST_CLASS = 1000
# From half of this size a segment is left alone.
_FULL = 65_536
_MOST_LISTS = 4


def add(folder: Path, cache: Path, files: Sequence[Path]) -> None:
    manifest = _with_checksums(Manifest.load(folder))
    if not manifest.checksum:
        manifest.save()
    arrived: list[Part] = []
    for file in (file for file in files if pq.read_metadata(file).num_rows):
        move(file, path := _new_path(folder, "cases"))
        arrived.append(Part.of(path, manifest.next_number + len(arrived)))
    if arrived:
        manifest = _with_segments(manifest, [*manifest.segments, *arrived])
        replaced = outranked(Snapshot(manifest, cache), arrived)
        manifest = manifest._replace(superseded=manifest.superseded + _listed(folder, replaced))
    manifest = _compacted(Snapshot(manifest, cache))
    manifest.save()
    _sweep(manifest, cache)


def _with_checksums(manifest: Manifest) -> Manifest:
    """Format 1 had none."""
    for part in manifest.parts:
        part.present()
    segments, superseded = (
        tuple(part if part.checksum else Part.of(part.path, part.number) for part in parts)
        for parts in (manifest.segments, manifest.superseded)
    )
    return manifest._replace(segments=segments, superseded=superseded)


def _with_segments(manifest: Manifest, segments: Sequence[Part]) -> Manifest:
    next_number = max([manifest.next_number, *(segment.number + 1 for segment in segments)])
    return manifest._replace(segments=tuple(segments), next_number=next_number)


def _compacted(snapshot: Snapshot) -> Manifest:
    """Only current rows are copied, and no two of those are one case's, so their order no longer matters."""
    manifest = snapshot.manifest
    segments = list(manifest.segments)
    for number, run in enumerate(_runs(snapshot), manifest.next_number):
        segments = [segment for segment in segments if segment not in run] + _merged(snapshot, run, number)
    manifest = _with_segments(manifest, segments)
    if len(manifest.superseded) <= _MOST_LISTS:
        return manifest
    keys = snapshot.superseded[np.isin(snapshot.superseded >> 32, [segment.number for segment in segments])]
    return manifest._replace(superseded=_listed(manifest.folder, keys))


def _runs(snapshot: Snapshot) -> Iterator[list[Part]]:
    """The segments to merge: those that are mostly superseded, and small ones of which there are many alike."""
    sizes: dict[Part, int] = {}
    classes: dict[int, list[Part]] = {}
    for segment in snapshot.manifest.segments:
        current = snapshot.current(segment)
        size = sizes[segment] = int(current.sum())
        if 2 * size < len(current):
            classes.setdefault(-1, []).append(segment)
        elif 2 * size < _FULL:
            classes.setdefault(int(log(max(size / _SMALLEST_CLASS, 1), _MERGED_AT_ONCE)), []).append(segment)
    for size_class, alike in classes.items():
        if size_class < 0 or len(alike) >= _MERGED_AT_ONCE:
            run: list[Part] = []
            for segment in alike:
                run.append(segment)
                if sum(map(sizes.__getitem__, run)) >= _FULL:
                    yield run
                    run = []
            if len(run) > (size_class >= 0):
                yield run


def _merged(snapshot: Snapshot, run: Sequence[Part], number: int) -> list[Part]:
    current = ((segment, np.flatnonzero(snapshot.current(segment))) for segment in run)
    cases = pa.concat_tables([CASE.empty_table(), *(snapshot.read(s, rows, ()) for s, rows in current if len(rows))])
    if not len(cases):
        return []
    with replacing(path := _new_path(snapshot.manifest.folder, "cases")) as scratch:
        pq.write_table(cases, scratch, ROW_GROUP, compression="zstd", store_schema=False)
    return [Part.of(path, number)]


def _listed(folder: Path, keys: Numbers) -> tuple[Part, ...]:
    if not len(keys):
        return ()
    with replacing(path := _new_path(folder, "superseded")) as scratch:
        table = pa.table({"row_key": keys})
        pq.write_table(table, scratch, compression="zstd", use_dictionary=False, column_encoding="DELTA_BINARY_PACKED")
    return (Part.of(path, 0),)


def _new_path(folder: Path, kind: str) -> Path:
    return folder / f"{kind}-{uuid.uuid4().hex}.parquet"


def _sweep(manifest: Manifest, cache: Path) -> None:
    """Remove what was merged, and what a killed ingest left. A reader that loses a file begins again."""
    listed = {part.path.stem for part in manifest.parts}
    for path in (*manifest.folder.glob("*.parquet"), *cache.glob("[!.]*")):
        if path.stem not in listed:
            with suppress(OSError):
                path.unlink()
