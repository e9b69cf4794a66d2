"""The fingerprints of all live cases, in `pharos-data/cache`, kept up from the change log.

It holds no links. They are worked out when asked for, so they cannot depend on the order in which cases came.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from pharos.common.arrays import Ints, rebatched, unique
from pharos.common.threads import in_threads
from pharos.duplicates.fingerprints import COLUMNS, Hashes, column, fingerprints, id_keys
from pharos.duplicates.frequencies import Frequencies, ValueCounts, counted
from pharos.duplicates.segments import MOST_ROWS, MappedTable, Segment, neighbourhood
from pharos.records.cases.selection import Selection
from pharos.records.link import CaseKey
from pharos.records.source import Source
from pharos.store.cache import packs
from pharos.store.engines.base import Engine
from pharos.store.engines.repository import Repository

# Raise it with any change to fingerprints, keys or weights.
_VERSION = 3
_COUNTS = ("values", "brands")
_CASES_AT_ONCE = 1 << 16
# Larger segments are not merged, so that no night takes long.
_MERGED_ROWS = 1 << 16
# Another process may have written a file that its state does not name yet.
_ORPHAN_SECONDS = 6 * 3600
# An index of up to about two million cases stays mapped. Mapping it again makes a small question six times slower.
_MAPPED_BYTES = 512 << 20


class Store(Protocol):
    """The part of a `Home` that linking needs."""

    data_folder: Path
    engine: Engine

    @property
    def records(self) -> Repository: ...

    def sources(self) -> list[Source]: ...


@dataclass(frozen=True)
class SourceIndex:
    """One source's live cases, as of a position in its log."""

    folder: Path
    position: int = 0
    history: str = ""
    segments: Sequence[Segment] = ()
    counts: dict[str, ValueCounts] = field(default_factory=lambda: dict.fromkeys(_COUNTS, ValueCounts.total([])))

    @classmethod
    def load(cls, folder: Path) -> "SourceIndex":
        """Empty unless every file is whole."""
        with suppress(OSError):
            if pack := packs.read(folder / "state", "live", *_COUNTS):
                facts, tables = pack
                live = np.split(column(tables["live"], "live"), np.cumsum([rows for *_, rows in facts["segments"]]))
                segments = [
                    Segment(MappedTable.open(folder, prints), MappedTable.open(folder, entries), own)
                    for (prints, entries, _), own in zip(facts["segments"], live, strict=False)
                ]
                counts = {name: ValueCounts(*map(np.asarray, tables[name].columns)) for name in _COUNTS}
                return cls(folder, facts["position"], facts["history"], segments, counts)
        return cls(folder)

    def fits(self, source: Source) -> bool:
        """False after an undo or a restore, which leave other extracts below its position than it was built from."""
        return self.position <= source.position and self.history == _history(source, self.position)

    def updated(self, home: Store, source: Source) -> "SourceIndex":
        if self.fits(source) and self.position == source.position:
            return self
        following = self.fits(source)
        segments = [Segment(each.prints, each.entries, each.live.copy()) for each in self.segments if following]
        counts = self.counts if following else SourceIndex(self.folder).counts
        older, waiting = list(segments), list[pa.Table]()
        changed = Selection(source.id, scope="live", at=source.position, changed_after=self.position if older else None)
        for withdrawn in home.engine.cases.batches(replace(changed, scope="withdrawn"), ["case_id"]) if older else ():
            counts = _added(counts, [], _retire(older, withdrawn))
        batches = rebatched(home.engine.cases.batches(changed, COLUMNS), _CASES_AT_ONCE)
        for prints in in_threads(partial(fingerprints, source=source.id), batches):
            waiting.append(prints)
            counts = _added(counts, [prints], _retire(older, prints))
            if sum(map(len, waiting)) >= MOST_ROWS:
                segments += [Segment.write(self.folder, pa.concat_tables(waiting))]
                waiting = []
        # As in a binary counter, a case is written again only when its segment doubles.
        while segments and segments[-1].live.sum() <= min(sum(map(len, waiting)), _MERGED_ROWS):
            last = segments.pop()
            waiting.append(last.take(np.flatnonzero(last.live)))
            if sum(map(len, waiting)) > _MERGED_ROWS:
                break
        if sum(map(len, waiting)):
            segments.append(Segment.write(self.folder, pa.concat_tables(waiting)))
        segments = [segment for segment in segments if segment.live.any()]
        history = _history(source, source.position)
        index = replace(self, position=source.position, history=history, segments=segments, counts=counts)
        index._save(replacing=self)
        return index

    def _save(self, replacing: "SourceIndex") -> None:
        files = [(each.prints.stored, each.entries.stored, len(each.live)) for each in self.segments]
        if not all(prints and entries for prints, entries, _ in files):
            return
        facts = {"position": self.position, "history": self.history, "segments": files}
        tables = {name: pa.table(vars(counts)) for name, counts in self.counts.items()}
        live = np.concatenate([np.empty(0, np.bool_), *(segment.live for segment in self.segments)])
        packs.write(self.folder / "state", facts, tables | {"live": pa.table({"live": live})})
        needed, dropped = {"state", *self._file_names()}, replacing._file_names()
        for path in self.folder.glob("*"):
            with suppress(OSError):
                if path.name not in needed and (
                    path.name in dropped or time.time() - path.stat().st_mtime > _ORPHAN_SECONDS
                ):
                    path.unlink()

    def _file_names(self) -> set[str]:
        tables = (table for segment in self.segments for table in (segment.prints, segment.entries))
        return {table.stored["name"] for table in tables if table.stored}


class FingerprintIndex:
    """All sources together. A row is a number across all their segments, and holds only for this object."""

    def __init__(self, sources: dict[str, SourceIndex]) -> None:
        self.sources = sources
        self._names = sorted(sources)
        self._segments = [(name, segment) for name in self._names for segment in sources[name].segments]
        self._starts = np.cumsum([0, *(len(segment.live) for _, segment in self._segments)])
        tables = [table for _, segment in self._segments for table in (segment.prints, segment.entries)]
        is_small = sum(table.size for table in tables) <= _MAPPED_BYTES
        for table in tables:
            table.stays_mapped = is_small

    @cached_property
    def frequencies(self) -> Frequencies:
        counts = (ValueCounts.total(source.counts[name] for source in self.sources.values()) for name in _COUNTS)
        return Frequencies(sum(int(segment.live.sum()) for _, segment in self._segments), *counts)

    def take(self, rows: Ints) -> pa.Table:
        """The fingerprints of these rows, which are sorted and not none. `source` numbers the sources from 1."""
        parts, ends = [], np.searchsorted(rows, self._starts)
        for (name, segment), start, first, end in zip(self._segments, self._starts, ends, ends[1:], strict=False):
            if first < end:
                source = np.full(end - first, self._names.index(name) + 1, np.int16)
                parts.append(segment.take(rows[first:end] - start).append_column("source", [source]))
        return pa.concat_tables(parts).combine_chunks()

    def cases(self, prints: pa.Table) -> list[CaseKey]:
        sources = [self._names[number - 1] for number in prints["source"].to_pylist()]
        return list(zip(sources, prints["case_id"].to_pylist(), strict=True))

    def rows_of(self, cases: Iterable[CaseKey]) -> dict[CaseKey, int]:
        """Of those that are live."""
        wanted = set(cases)
        _, rows = self.holders(unique(id_keys(pa.array([id for _, id in wanted], pa.string()))))
        rows = unique(rows)
        found = zip(self.cases(self.take(rows)), rows.tolist(), strict=True) if len(rows) else ()
        return {case: row for case, row in found if case in wanted}

    def holders(self, keys: Hashes, most: int | None = None) -> tuple[Ints, Ints]:
        """For sorted keys: each live row that has one, after the key's place. A key with over `most` rows has none."""
        nothing = np.empty(0, np.int64)
        spans = []
        for _, segment in self._segments:
            first, sizes = segment.spans(keys)
            spans.append((found := np.flatnonzero(sizes), first[found], sizes[found]))
        entries = np.zeros(len(keys), np.int64)
        for found, _, sizes in spans:
            entries[found] += sizes
        # Some entries are of replaced versions, but a key with this many is not worth reading to find out.
        small = entries <= 4 * most if most else entries > 0
        places, rows = [nothing], [nothing]
        for (_, segment), start, (found, first, sizes) in zip(self._segments, self._starts, spans, strict=False):
            span, own = segment.rows(first, sizes * small[found])
            places.append(found[span])
            rows.append(own + start)
        place, row = np.concatenate(places), np.concatenate(rows)
        order = np.argsort(place, kind="stable")
        order = order[np.bincount(place)[place[order]] <= most] if most else order
        return place[order], row[order]

    def batches(self, size: int) -> Iterator[Ints]:
        """All live rows, a sorted batch at a time."""
        places = [np.empty(0, np.uint8)]
        for _, segment in self._segments:
            with segment.prints.reading() as prints:
                places.append(neighbourhood(prints))
        live = np.concatenate([np.empty(0, np.bool_), *(segment.live for _, segment in self._segments)])
        order = np.argsort(np.concatenate(places), kind="stable")
        order = order[live[order]]
        return (np.sort(order[start : start + size]) for start in range(0, len(order), size))


def updated_index(home: Store, earlier: FingerprintIndex | None) -> FingerprintIndex:
    """`earlier` itself, if no source has changed."""
    known, sources = earlier.sources if earlier else {}, {}
    for source in home.sources():
        index = known.get(source.id)
        if not (index and index.fits(source) and index.position == source.position):
            # Another process may have done the work.
            stored = _stored(home, source)
            index = (stored if stored.fits(source) or not index else index).updated(home, source)
        sources[source.id] = index
    unchanged = sources.keys() == known.keys() and all(sources[name] is known[name] for name in sources)
    return earlier if earlier and unchanged else FingerprintIndex(sources)


def index_ahead(home: Store, source: Source) -> None:
    """Bring an existing index up to a source's record that is about to be saved, so that no reader waits for that."""
    if (stored := _stored(home, source)).segments:
        stored.updated(home, source)


def _stored(home: Store, source: Source) -> SourceIndex:
    return SourceIndex.load(home.data_folder / "cache" / source.id / "duplicates")


def _history(source: Source, position: int) -> str:
    extracts = [(each.position, each.fingerprint) for each in source.extracts if each.position <= position]
    return xxh3_64_hexdigest(repr((_VERSION, extracts, sorted(source.undone))).encode())


def _added(
    counts: dict[str, ValueCounts], new: Iterable[pa.Table], replaced: Iterable[pa.Table]
) -> dict[str, ValueCounts]:
    plus, minus = list(map(counted, new)), list(map(counted, replaced))
    return {
        name: ValueCounts.total([before, *(each[name] for each in plus), *(-each[name] for each in minus)])
        for name, before in counts.items()
    }


def _retire(segments: Sequence[Segment], cases: pa.Table) -> Iterator[pa.Table]:
    """Mark these cases' rows as no longer live, and give their fingerprints."""
    case_ids = cases["case_id"].combine_chunks()
    keys = unique(id_keys(case_ids)) if segments else np.empty(0, np.uint64)
    for segment in segments:
        _, rows = segment.rows(*segment.spans(keys))
        if len(rows := unique(rows)):
            prints = segment.take(rows)
            same = np.asarray(pc.is_in(prints["case_id"], case_ids))
            segment.live[rows[same]] = False
            yield prints.filter(same)
