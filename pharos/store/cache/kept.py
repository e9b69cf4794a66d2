"""One source's kept counts and tables.

A small ingest leaves a change: the flat columns of its cases as they were before it, and after. A kept count catches
up when it is next asked for, by counting just those.
"""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from pharos.records.cases.columns import COUNTED
from pharos.records.cases.selection import AGE_EDGES, Dimension, Selection, Sets
from pharos.records.holding import Holding
from pharos.store.cache import packs
from pharos.store.columns.coded import encoded
from pharos.store.columns.counting import Counter, negated, summed, with_codes, with_values
from pharos.store.columns.selecting import Selector

# A count that nobody has asked for in so many ingests is made afresh.
_CHANGES_KEPT = 32
_LASTING_TABLES_KEPT = 64


class Kept:
    def __init__(self, folder: Path) -> None:
        self._counts, self._changes = folder / "counts", folder / "changes"
        self._tables, self._lasting = folder / "tables", folder / "lasting"

    def has_counts(self) -> bool:
        return any(self._counts.glob("[!.]*"))

    def count(
        self, selection: Selection, by: Sequence[Dimension], stamp: str, recount: Callable[[], tuple[pa.Table, bool]]
    ) -> pa.Table:
        """`recount` also says whether the cases stayed as `stamp` names them while it counted."""
        path = self._counts / _file_name(repr((selection, tuple(by), AGE_EDGES)))
        pack = packs.read(path, "counts")
        if pack and pack.facts["stamp"] == stamp:
            return with_values(pack.tables["counts"], by)
        if pack and _can_be_kept_up(selection, by) and (changes := self._between(pack.facts["stamp"], stamp)):
            counts = _kept_up(pack.tables["counts"], changes, selection, by)
            packs.write(path, {"stamp": stamp}, {"counts": counts})
            return with_values(counts, by)
        counts, settled = recount()
        if settled:
            packs.write(path, {"stamp": stamp}, {"counts": with_codes(counts)})
        return counts

    def table(
        self, key: str, holding: Holding, tolerance: float, make: Callable[[], tuple[pa.Table, bool]]
    ) -> pa.Table:
        path = (self._lasting if tolerance else self._tables) / _file_name(key)
        if (pack := packs.read(path, "table")) and holding.is_near(Holding(**pack.facts), tolerance):
            return pack.tables["table"]
        table, settled = make()
        if settled:
            packs.write(path, holding.model_dump(), {"table": table})
        return table

    def note_change(self, old: str, new: str, before: pa.Table, after: pa.Table) -> None:
        """Between these stamps, the live cases `before` gave way to those `after`."""
        packs.write(self._changes / old, {"stamp": new}, {"before": before, "after": after})
        if dropped := _drop_oldest(self._changes, _CHANGES_KEPT):
            for path in self._counts.glob("[!.]*"):
                if path.stat().st_mtime < dropped:
                    path.unlink(missing_ok=True)
        self._drop_tables()

    def note_upheaval(self) -> None:
        """The cases have changed in a way that was not followed."""
        for folder in (self._counts, self._changes):
            shutil.rmtree(folder, ignore_errors=True)
        self._drop_tables()

    def _drop_tables(self) -> None:
        shutil.rmtree(self._tables, ignore_errors=True)
        _drop_oldest(self._lasting, _LASTING_TABLES_KEPT)

    def _between(self, old: str, new: str) -> list[packs.Pack]:
        """None at all, if any is lost."""
        changes = []
        while old != new:
            if not (change := packs.read(self._changes / old, "before", "after")):
                return []
            changes.append(change)
            old = change.facts["stamp"]
        return changes if all(set(COUNTED) <= set(each.tables["after"].column_names) for each in changes) else []


def _can_be_kept_up(selection: Selection, by: Sequence[Dimension]) -> bool:
    """A change holds no ids, narratives or tombstones."""
    members = [member for each in by if isinstance(each, Sets) for member in each.members.values()]
    columns = [*by, *(condition.column for condition in (*selection.having, *selection.lacking, *members))]
    return not (selection.text or selection.narrated or selection.scope == "withdrawn" or "case_id" in columns)


def _kept_up(counts: pa.Table, changes: list[packs.Pack], selection: Selection, by: Sequence[Dimension]) -> pa.Table:
    select, count = Selector(selection), Counter(by)

    def counted(side: str) -> pa.Table:
        cases = pa.concat_tables(change.tables[side].select(COUNTED) for change in changes)

        def column(name: str) -> pa.Array:
            return encoded(cases[name].combine_chunks())

        return count(column, np.flatnonzero(select(column)))

    total = summed([counts, counted("after"), negated(counted("before"))])
    return counts if total is None else total


def _drop_oldest(folder: Path, keep: int) -> float:
    """Returns when the last one to go was written, or 0."""
    dated = sorted((path.stat().st_mtime, path) for path in folder.glob("[!.]*"))[:-keep]
    for _, path in dated:
        path.unlink(missing_ok=True)
    return dated[-1][0] if dated else 0


def _file_name(key: str) -> str:
    return xxh3_128_hexdigest(key.encode(errors="replace"))
