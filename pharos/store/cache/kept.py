"""One source's kept counts and tables. A count catches up from the change log when it is next asked for."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_hexdigest

from pharos.records.bookkeeping import Holding
from pharos.records.cases.selection import AGE_EDGES, Dimension, Selection, Sets
from pharos.store.cache import packs
from pharos.store.columns.counting import negated, summed, with_codes, with_values

_COUNTS_KEPT = 1024


class Kept:
    """`is_settled` says whether the cases are still as `holding` names them. If not, an answer is not kept."""

    def __init__(self, folder: Path, count: Callable[[Selection, Sequence[Dimension]], pa.Table]) -> None:
        self._counts, self._tables = folder / "counts", folder / "tables"
        self._count = count

    def count(
        self, selection: Selection, by: Sequence[Dimension], holding: Holding, is_settled: Callable[[], bool]
    ) -> pa.Table:
        wanted = min(selection.log_ranges[0].stop - 1, holding.position)
        timeless = replace(selection, at=None, log_end=None)
        growing = by[0] if by and isinstance(by[0], Sets) and by[0].kept_as else None
        key = (replace(growing, members={}), *by[1:]) if growing else tuple(by)
        path = self._counts / _file_name(repr((timeless, key, AGE_EDGES)))
        facts, members = {"position": wanted, "stamp": holding.stamp_at(wanted)}, _definitions(growing)
        pack = packs.read(path, "counts", "members")
        if pack and pack.facts == facts and pack.tables["members"].equals(members):
            return with_values(pack.tables["counts"], by)
        if pack and _is_of(pack, holding):
            parts, lasting = [pack.tables["counts"]], by
            if growing and not pack.tables["members"].equals(members):
                same = members["name"].filter(pc.is_in(members["text"], pack.tables["members"]["text"]))
                lasting, fresh = ((part, *by[1:]) for part in _split(growing, set(same.to_pylist())))
                parts = [parts[0].filter(pc.is_in(parts[0][0], same)), with_codes(self._count(selection, fresh))]
            parts += self._difference(timeless, lasting, pack.facts["position"], wanted, holding.position)
            counts = summed(parts) or parts[0].slice(0, 0)
            # The parts do not add up if an ingest came between them.
            if is_settled():
                if wanted >= pack.facts["position"]:
                    packs.write(path, facts, {"counts": counts, "members": members})
                return with_values(counts, by)
        counts = self._count(selection, by)
        if is_settled():
            packs.write(path, facts, {"counts": with_codes(counts), "members": members})
        return counts

    def _difference(
        self, selection: Selection, by: Sequence[Dimension], had: int, wanted: int, last: int
    ) -> list[pa.Table]:
        """What to add to the counts at one position to get those at another. The log ends at `last`."""
        if had == wanted:
            return []
        first, end = sorted((had, wanted))
        changed = replace(selection, changed_after=first, log_end=None if end == last else end)
        after, before = (with_codes(self._count(each, by)) for each in (changed, replace(changed, at=first)))
        return [after, negated(before)] if had < wanted else [before, negated(after)]

    def table(
        self, key: str, make: Callable[[], pa.Table], holding: Holding, is_settled: Callable[[], bool]
    ) -> pa.Table:
        path, facts = self._tables / _file_name(key), {"stamp": holding.stamp}
        if (pack := packs.read(path, "table")) and pack.facts == facts:
            return pack.tables["table"]
        table = make()
        if is_settled():
            packs.write(path, facts, {"table": table})
        return table

    def prune(self) -> None:
        """After the cases have changed."""
        shutil.rmtree(self._tables, ignore_errors=True)
        for path in sorted(self._counts.glob("[!.]*"), key=lambda path: path.stat().st_mtime)[:-_COUNTS_KEPT]:
            path.unlink(missing_ok=True)


def _is_of(pack: packs.Pack, holding: Holding) -> bool:
    """Whether it was made from the log that the store has now, and not from one that was since undone or lost."""
    return bool(pack.facts["stamp"] == holding.stamp_at(pack.facts["position"]))


def _definitions(sets: Sets | None) -> pa.Table:
    members = sets.members if sets else {}
    texts = ["\n".join((name, member.column, *member.values)) for name, member in members.items()]
    return pa.table({"name": pa.array(members, pa.string()), "text": pa.array(texts, pa.string())})


def _split(sets: Sets, names: set[str]) -> tuple[Sets, Sets]:
    """Those with these names, and the others."""
    inside = {name: member for name, member in sets.members.items() if name in names}
    return Sets(sets.name, inside), Sets(sets.name, {n: m for n, m in sets.members.items() if n not in names})


def _file_name(key: str) -> str:
    return xxh3_128_hexdigest(key.encode(errors="replace"))
