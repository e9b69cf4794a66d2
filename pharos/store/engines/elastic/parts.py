"""A store is six indices, made together by the first write and never by a read. Short of that, it is refused."""

import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pharos.common.errors import Damaged, EngineError
from pharos.store.engines.base import check_format
from pharos.store.engines.elastic import upgrade
from pharos.store.engines.elastic.cluster import MISSING, Cluster, Json
from pharos.store.engines.elastic.documents import (
    OWN_INDEX,
    WAY_BACK,
    begin_floors,
    read_floors,
    role_of,
)
from pharos.store.engines.elastic.indices import CASES, NAMES, SIGNALS, STATE, Index, unless
from pharos.store.engines.elastic.records import SIGNAL, ElasticRecords

# Others may drop, cut or upgrade an index. For how long a read trusts that they have not: both are guesses.
_PRESENT_SECONDS = 1
_WHOLE_SECONDS = 30


class Parts:
    def __init__(self, cluster: Cluster, data_folder: Path | None) -> None:
        self._cluster = cluster
        # Unguarded, for the checks themselves.
        self._indices = {role: Index(cluster, role) for role in NAMES}
        place = f"{cluster.settings.place} {cluster.settings.index_prefix}"
        # Only the home can tell a cluster that was wiped from a new one.
        self._mark = data_folder and data_folder / f"cluster-{hashlib.sha256(place.encode()).hexdigest()[:12]}"
        self._lock = threading.Lock()
        self._present_until = self._whole_until = 0.0

    def guard(self, writing: bool) -> bool:
        """Whether there is a store. One that is about to be written to is made first."""
        with self._lock:
            if not writing and time.monotonic() < self._present_until:
                return True
            found = self._survey()
            if len(found) < len(NAMES) or time.monotonic() >= self._whole_until or upgrade.is_due(found):
                if not self._make_whole(found, writing):
                    return False
                self._whole_until = time.monotonic() + _WHOLE_SECONDS
            if writing and self._mark and not self._mark.exists():
                with suppress(OSError):
                    self._mark.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                    self._mark.write_text(f"This home has stored its data in {self._indices[STATE].name}.\n", "utf-8")
            self._present_until = time.monotonic() + _PRESENT_SECONDS
            return True

    def doubt(self) -> None:
        """The next request checks everything."""
        self._present_until = self._whole_until = 0.0

    def cases_await_upgrade(self) -> bool:
        return self.guard(False) and upgrade.is_begun(self._meta(CASES)[0])

    def begin_afresh(self) -> None:
        """If every index is gone, the next write makes a new store."""
        if self._mark:
            self._mark.unlink(missing_ok=True)

    def drop(self) -> None:
        for role in self._survey():
            self._indices[role].delete()
        self.begin_afresh()
        self.doubt()

    def _make_whole(self, found: dict[str, Json], writing: bool) -> bool:
        state = self._indices[STATE]
        if not found and self._mark and self._mark.exists():
            way_back = f"Restore a snapshot, or `pharos restore` a backup. To start with nothing, delete {self._mark}."
            raise Damaged(f"The index {state.name}", "is missing, and so are this home's other indices", way_back)
        if STATE in found and upgrade.is_due(found):
            upgrade.records(self._indices, found)
        elif not (STATE in found and read_floors(state)):
            # Nothing is stored before the first floor, so this is a new store, or the making of one was cut short.
            if any(self._indices[role].count() for role in found) and not (self._meta(STATE) and read_floors(state)):
                raise Damaged(f"The index {state.name}", "was emptied" if STATE in found else "is missing", WAY_BACK)
            if not writing:
                return False
            with ThreadPoolExecutor(len(NAMES)) as pool:
                list(pool.map(Index.create, self._indices.values()))
            begin_floors(state)
        # Another process may have made them since.
        absent = NAMES - (found if len(found) == len(NAMES) else self._survey()).keys()
        if lost := sorted(absent - {SIGNALS}):
            raise Damaged(f"The index {self._indices[lost[0]].name}", "is missing", WAY_BACK)
        signals = self._counted().get(SIGNAL, 0)
        if absent:
            self._indices[SIGNALS].create()
        if self._indices[SIGNALS].count() < signals:
            ElasticRecords(self._indices).publish({}, only_lost=True)
        return True

    def _counted(self) -> dict[str, int]:
        """The records of each kind, unless some are gone."""
        least = read_floors(self._indices[STATE])
        held = self._held()
        if any(held.get(kind, 0) < floor for kind, floor in least.items()):
            # A writer may be a step ahead of what a search sees.
            for role in (STATE, *OWN_INDEX.values()):
                self._indices[role].refresh()
            held, now = self._held(), read_floors(self._indices[STATE])
            for kind, floor in least.items():
                if (count := held.get(kind, 0)) < floor and now.get(kind) != 0:
                    fault = f"holds {count:,} of its {floor:,} records of the kind `{kind}`"
                    raise Damaged(f"The index {self._indices[role_of(kind)].name}", fault, WAY_BACK)
        return held

    def _held(self) -> dict[str, int]:
        own = {kind: self._indices[role].count() for kind, role in OWN_INDEX.items()}
        return self._indices[STATE].distinct("pharos.kind") | own

    def _survey(self) -> dict[str, Json]:
        """What PHAROS noted in each index that exists. Raises for one that this PHAROS must not touch."""
        if len(metas := self._meta(*NAMES)) == len(NAMES) and all(meta == upgrade.CURRENT for meta in metas):
            return dict.fromkeys(NAMES, upgrade.CURRENT)
        found = {role: meta for role in NAMES for meta in self._meta(role)}
        for role, meta in found.items():
            name = self._indices[role].name
            if "pharos_format" not in meta:
                raise EngineError(
                    f"The index {name} was not made by PHAROS. Nothing was changed. "
                    "Choose another [elasticsearch] index_prefix."
                )
            check_format(f"The index {name}", meta["pharos_format"])
        return found

    def _meta(self, *roles: str) -> list[Json]:
        """Empty if any of them is missing."""
        names = [self._indices[role].name for role in roles]
        with unless(MISSING):
            found = self._cluster.call(lambda es: es.indices.get_mapping(index=names, filter_path="*.mappings._meta"))
            return [index["mappings"]["_meta"] for index in found.body.values()] or [{}]
        return []
