"""Adding segments, and merging them so that years of nights leave few files. Saving the manifest is what commits."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import log
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pharos.common.arrays import Numbers, firsts
from pharos.common.files import move, replacing
from pharos.records.cases.selection import CURRENT
from pharos.store.engines.base import LEFT_OUT, CaseFile
from pharos.store.engines.embedded import flat
from pharos.store.engines.embedded.manifest import PositionRuns, StoredFile
from pharos.store.engines.embedded.segments import row_groups, write_cases
from pharos.store.engines.embedded.snapshot import Snapshot

# So many segments of like size are merged. A row is thus rewritten two or three times on its way to a full segment.
_MERGED_AT_ONCE = 6
_SMALLEST_CLASS = 1000
# From half of this size a segment is left alone.
_FULL = 65_536
_MOST_LISTS = 4


class Writer(Snapshot):
    """Each public method makes one change, and commits it."""

    def add(self, files: Sequence[CaseFile], replaced: pa.Table) -> None:
        if not self.manifest.checksum:
            self.manifest.save()
        keys, replaced_at = self._keys_of(replaced)
        for file in files:
            if (file.replaced_at != LEFT_OUT).any():
                move(file.path, path := self._new_path("cases"))
                keys.append(self._add_segment(file._replace(path=path)))
                replaced_at.append(file.replaced_at[file.replaced_at != CURRENT])
        self._add_list(keys, replaced_at)
        for run in list(self._to_merge()):
            self._merge(run)
        self._commit()

    def rewind(self, position: int) -> None:
        for segment in self.manifest.segments:
            if any(run[0] > position for run in self.runs(segment)):
                self._merge([segment], position)
        self._merge_lists([listed for listed in self.manifest.superseded if listed.number > position], position)
        self._commit()

    def upgrade(self, positions: Mapping[str, int]) -> None:
        """Format 1 had no checksums, and format 2 no positions. `positions` has those of the extracts."""
        for part in self.manifest.parts:
            part.present()
        segments, superseded = (
            tuple(part if part.checksum else StoredFile.of(part.path, part.number) for part in parts)
            for parts in (self.manifest.segments, self.manifest.superseded)
        )

        def runs(segment: StoredFile) -> PositionRuns:
            names = pa.concat_arrays([group.read(["extract"], coded=True)["extract"] for group in row_groups(segment)])
            numbers = np.array([positions.get(name, 0) for name in names.dictionary.to_pylist()])
            return _runs(numbers[np.asarray(names.indices)])

        known = {segment.number: self.manifest.positions.get(segment.number) or runs(segment) for segment in segments}
        self.manifest = self.manifest._replace(segments=segments, superseded=superseded, positions=known)
        self._commit()

    def _keys_of(self, replaced: pa.Table) -> tuple[list[Numbers], list[Numbers]]:
        """The keys of these cases' current rows, and the position that replaces each."""
        if not (found := list(self.current(replaced["case_id"])) if len(replaced) else []):
            return [], []
        ids = pa.chunked_array([self.columns(segment)("case_id").take(rows) for segment, rows in found])
        replaced_at = replaced["replaced_at"].take(pc.index_in(ids, replaced["case_id"].combine_chunks()))
        return [rows + (segment.number << 32) for segment, rows in found], [np.asarray(replaced_at)]

    def _add_segment(self, file: CaseFile) -> Numbers:
        """Returns the keys of its rows that are not current."""
        manifest, number = self.manifest, self.manifest.next_number
        self.manifest = manifest._replace(
            segments=(*manifest.segments, StoredFile.of(file.path, number)),
            positions={**manifest.positions, number: _runs(file.positions)},
            next_number=number + 1,
        )
        return np.flatnonzero(file.replaced_at != CURRENT) + (number << 32)

    def _add_list(self, keys: Sequence[Numbers], replaced_at: Sequence[Numbers]) -> None:
        if not any(map(len, keys)):
            return
        rows = pa.table({"row_key": np.concatenate(keys), "replaced_at": np.concatenate(replaced_at).astype(np.int32)})
        with replacing(path := self._new_path("superseded")) as scratch:
            options = {"compression": "zstd", "use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED"}
            pq.write_table(rows.sort_by("row_key"), scratch, **options)
        listed = StoredFile.of(path, pc.max(rows["replaced_at"]).as_py())
        self.manifest = self.manifest._replace(superseded=(*self.manifest.superseded, listed))

    def _to_merge(self) -> Iterator[list[StoredFile]]:
        """Segments that are mostly left out of the log, and small ones of which there are many alike."""
        sizes: dict[StoredFile, int] = {}
        classes: dict[int, list[StoredFile]] = {}
        for segment in self.manifest.segments:
            rows = sum(size for _, size in self.runs(segment))
            size = sizes[segment] = rows - int(np.count_nonzero(self.superseded(segment)[1] == LEFT_OUT))
            if 2 * size < rows:
                classes.setdefault(-1, []).append(segment)
            elif 2 * size < _FULL:
                classes.setdefault(int(log(max(size / _SMALLEST_CLASS, 1), _MERGED_AT_ONCE)), []).append(segment)
        for size_class, alike in classes.items():
            if size_class < 0 or len(alike) >= _MERGED_AT_ONCE:
                run: list[StoredFile] = []
                for segment in alike:
                    run.append(segment)
                    if sum(map(sizes.__getitem__, run)) >= _FULL:
                        yield run
                        run = []
                if len(run) > (size_class >= 0):
                    yield run

    def _merge(self, run: Sequence[StoredFile], last: int = CURRENT) -> None:
        """Put one segment in place of these, with those of their rows that are in the log up to position `last`."""
        kept = []
        for segment in run:
            positions, replaced_at = self.positions(segment), self.replaced_at(segment)
            if len(rows := np.flatnonzero((replaced_at != LEFT_OUT) & (positions <= last))):
                kept.append((self.read(segment, rows, ()), positions[rows], replaced_at[rows]))
        self.manifest = self.manifest._replace(segments=tuple(s for s in self.manifest.segments if s not in run))
        if kept:
            cases, *logged = zip(*kept, strict=True)
            with replacing(path := self._new_path("cases")) as scratch:
                write_cases(pa.concat_tables(cases), scratch)
            file = CaseFile(path, *map(np.concatenate, logged))
            self._add_list([self._add_segment(file)], [file.replaced_at[file.replaced_at != CURRENT]])

    def _merge_lists(self, lists: Sequence[StoredFile], last: int = CURRENT) -> None:
        """Put one list in place of these, with the rows that are still stored and were replaced by position `last`."""
        numbers, keys, replaced_at = [segment.number for segment in self.manifest.segments], [], []
        for listed in lists:
            rows, positions = flat.superseded(self.cache, listed)
            kept = np.isin(rows >> 32, numbers) & (positions <= last)
            keys.append(rows[kept])
            replaced_at.append(positions[kept])
        self.manifest = self.manifest._replace(superseded=tuple(s for s in self.manifest.superseded if s not in lists))
        self._add_list(keys, replaced_at)

    def _commit(self) -> None:
        if len(lists := sorted(self.manifest.superseded, key=lambda listed: listed.size or 0)) > _MOST_LISTS:
            # A list that is larger than all smaller ones together waits, or each night would rewrite the largest.
            while len(lists) > 2 and (lists[-1].size or 0) > sum(listed.size or 0 for listed in lists[:-1]):
                lists.pop()
            self._merge_lists(lists)
        self.manifest.save()
        # Remove what was merged, and what a killed ingest left. A reader that loses a file begins again.
        names = {part.path.stem for part in self.manifest.parts}
        for path in (*self.manifest.folder.glob("*.parquet"), *self.cache.glob("[!.]*")):
            if path.stem not in names:
                with suppress(OSError):
                    path.unlink()

    def _new_path(self, kind: str) -> Path:
        return self.manifest.folder / f"{kind}-{uuid.uuid4().hex}.parquet"


def _runs(positions: Numbers) -> PositionRuns:
    starts = np.flatnonzero(firsts(positions))
    return list(zip(positions[starts].tolist(), np.diff(starts, append=len(positions)).tolist(), strict=True))
