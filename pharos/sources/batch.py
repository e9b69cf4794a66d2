"""What one ingest brings to one source: staged first, then stored between two marks in the source's record."""

from collections.abc import Sequence
from datetime import date
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import JsonValue

from pharos.common.errors import EngineError, InputError
from pharos.common.progress import Progress
from pharos.common.wording import counted, some
from pharos.home import Home
from pharos.records.bookkeeping import Remark
from pharos.records.cases.selection import Selection
from pharos.records.source import PUBLIC_FORMATS, Ingested, Source
from pharos.sources import periods
from pharos.sources.background import has_background
from pharos.sources.collisions import deaths_dropped, refuse_unrelated
from pharos.sources.extract import Extract
from pharos.sources.faers import legacy
from pharos.sources.funnel import ExtractRead, Funnel, SourceHeld
from pharos.sources.staging import receive, stage
from pharos.sources.vaers.copies import corrections
from pharos.store.log import LogChange

# Fewer reports than this are indexed for duplicates in a fraction of a second, by whoever asks first.
_MANY_REPORTS = 20_000


class Batch:
    def __init__(self, home: Home, source: Source, actor: str) -> None:
        self._home = home
        self._source = source
        self._actor = actor
        self._cases_before = source.cases
        self._funnel = Funnel()
        self._known = {entry.fingerprint: entry for entry in source.extracts}
        self._staged: list[Ingested] = []
        self._shortened: list[Ingested] = []
        # By fingerprint.
        self._files: dict[str, list[Path]] = {}
        self._case_ids: list[pa.Array] = []
        self._legacy: list[pa.Table] = []
        self._change: LogChange | None = None

    def read(self, extract: Extract, scratch: Path, until: date | None) -> None:
        """Changes nothing in the store."""
        fingerprint = extract.fingerprint()
        known = self._known.get(fingerprint)
        entry = self._known[fingerprint] = known or self._stage(extract, fingerprint, scratch / self._source.id)
        if until and (shorter := periods.ending_by(entry.periods, until)) != entry.periods:
            if not shorter:
                raise InputError(extract.name, f"it begins on {entry.periods[0].start}, after --until {until}")
            entry.periods = shorter
            self._shortened += [entry] if known else []
        read = ExtractRead(**dict(entry), source=self._source.id, already_stored=bool(known), columns=extract.columns)
        self._funnel.extracts.append(read)

    def plan(self, scratch: Path, force: bool) -> None:
        """Work out what the staged extracts change, or refuse them. Only an interrupted ingest's rows are touched."""
        if not self._staged:
            return
        store, source = self._home.engine.cases, self._source
        store.rewind(source.id, source.last_stored)
        self._number()
        formats = {entry.format for entry in (*source.extracts, *self._staged)}
        twins = self._staged[-1], legacy.twins(store, source, formats, pa.concat_tables(self._legacy))
        for entry, rows in [twins, *corrections(store, source, self._staged, self._files)]:
            self._files[entry.fingerprint] += stage([rows], entry.fingerprint, scratch)
        change = store.plan(source.id, {entry.position: self._files[entry.fingerprint] for entry in self._staged})
        # Within one public database, an id always means the same case.
        if not (force or (len(formats) == 1 and formats <= PUBLIC_FORMATS)):
            refuse_unrelated(change, self._staged)
        self._change, self._funnel.deaths_dropped = change, deaths_dropped(store, change)
        self._tally(change)

    def commit(self, progress: Progress) -> Funnel:
        source = self._source
        if self._shortened:
            self._save("ingest shortened", self._shortened)
        if self._change:
            others = [entry for entry in source.unfinished if entry.fingerprint not in self._known]
            source.unfinished = others + self._staged
            self._save("ingest begun", self._staged)
            self._alert_of_dropped_deaths()
            try:
                self._home.engine.cases.add(self._change, progress)
                recount(self._home, source)
            except EngineError as error:
                advice = "The ingest is unfinished. Run the same command again to finish it."
                raise EngineError(f"{error}\n{advice}") from error
            source.unfinished, source.extracts = others, source.extracts + self._staged
            source.position = max(source.position, source.last_stored)
            if self._funnel.reports >= _MANY_REPORTS:
                self._index_duplicates()
            self._save("ingest finished", self._staged)
        return self._result()

    def undo(self, entries: Sequence[Ingested]) -> Funnel:
        """`entries` are the last that were stored. They are unfinished meanwhile, so an interruption stops the runs."""
        source = self._source
        if stored := [entry for entry in entries if entry in source.extracts]:
            source.extracts = [entry for entry in source.extracts if entry not in stored]
            source.unfinished += stored
            source.undone += [entry.position for entry in stored]
            source.position += 1
            self._save("undo begun", stored)
        self._funnel.undone = [entry.name for entry in entries]
        return self.abandon(entries, "ingest undone")

    def abandon(self, entries: Sequence[Ingested], action: str = "ingest abandoned") -> Funnel:
        """Give up these unfinished extracts. Any of their cases that were stored are taken out again."""
        source = self._source
        self._home.engine.cases.rewind(source.id, source.last_stored)
        if lost := [
            source.lost_positions[each.fingerprint] for each in entries if each.fingerprint in source.lost_positions
        ]:
            source.undone, source.position = source.undone + lost, source.position + 1
        source.unfinished = [entry for entry in source.unfinished if entry not in entries]
        recount(self._home, source)
        self._save(action, entries)
        return self._result()

    def _stage(self, extract: Extract, fingerprint: str, folder: Path) -> Ingested:
        follows = any(entry.periods for entry in self._source.extracts)
        arrival = receive(extract, fingerprint, folder, self._home.clock(), follows=follows)
        is_legacy = pc.less_equal(arrival.reports["report_date"], legacy.LAST_DAY)
        self._staged.append(arrival.entry)
        self._files[fingerprint] = arrival.files
        self._case_ids += arrival.reports["case_id"].chunks
        self._legacy.append(arrival.reports.select(["case_id", "report_id"]).filter(is_legacy))
        self._funnel.deletions_listed += arrival.deletions
        self._funnel.lines_set_aside += arrival.notes
        return arrival.entry

    def _number(self) -> None:
        """An extract whose cases were lost to damage gets its old position back, so that they are not news again."""
        old, new = self._source.lost_positions, count(self._source.position + 1)
        for entry in self._staged:
            entry.position = old.get(entry.fingerprint) or next(new)
        self._staged.sort(key=lambda entry: entry.position)
        for entry in self._staged:
            entry.first_position = self._staged[0].position
        for read in self._funnel.extracts:
            entry = self._known[read.fingerprint]
            read.position, read.first_position = entry.position, entry.first_position

    def _index_duplicates(self) -> None:
        """Otherwise the first page about a signal would wait seconds for it, and every other one behind that."""
        # It is slow to import, and a small ingest does not need it.
        from pharos.duplicates.index import index_ahead

        # The index needs their memory.
        self._change, self._case_ids = None, []
        index_ahead(self._home, self._source)

    def _alert_of_dropped_deaths(self) -> None:
        if dropped := self._funnel.deaths_dropped:
            names = some([Path(entry.name).name for entry in self._staged])
            text = (
                f"The ingest of {names} dropped {counted(dropped, 'fatal report')}, because source {self._source.id} "
                "holds the same case ids as deleted or nullified. No notice will tell of them. Check whether the ids "
                "were withdrawn by mistake, or are used by two senders."
            )
            self._home.records.save_all([Remark(id=f"dropped {self._staged[0].fingerprint}", text=text)])

    def _tally(self, change: LogChange) -> None:
        funnel, tally, ids = self._funnel, change.tally, pa.chunked_array(self._case_ids, pa.string())
        funnel.deleted = len(ids.filter(pc.is_in(ids, change.withdrawn_ids)).unique())
        funnel.reports = sum(entry.reports for entry in self._staged)
        funnel.set_aside = sum(entry.set_aside for entry in self._staged)
        funnel.live_cases, funnel.incomplete_cases = tally.live, tally.incomplete
        funnel.older_versions = funnel.reports - funnel.set_aside - funnel.deleted - tally.live
        funnel.added, funnel.changed = tally.added, tally.changed
        funnel.withdrawn, funnel.unchanged = tally.withdrawn, tally.unchanged

    def _save(self, action: str, entries: Sequence[Ingested]) -> None:
        source, audit = self._source, self._home.audit
        facts: JsonValue = {
            "extracts": [entry.model_dump(mode="json", exclude={"at"}) for entry in entries],
            "cases": source.cases,
        }
        source.pending_audit.append(audit.event(self._actor, action, source.id, new=facts, cutoff=source.cutoff))
        self._home.records.save(source)
        audit.settle([source])

    def _result(self) -> Funnel:
        source = self._source
        self._funnel.sources.append(
            SourceHeld(
                name=source.id,
                cases=source.cases,
                cases_before=self._cases_before,
                incomplete_cases=source.incomplete_cases,
                cutoff=source.cutoff,
                gaps=source.gaps,
                unfinished=[entry.name for entry in source.unfinished],
            )
        )
        return self._funnel


def recount(home: Home, source: Source) -> None:
    """Bring the figures in a source's record up to date with its stored cases. The caller saves the record."""
    dataset = home.dataset(source.id)
    live, complete = (dataset.total(Selection(source.id, scope=scope), keep=True) for scope in ("live", "complete"))
    source.cases, source.incomplete_cases = live, live - complete
    source.background = has_background(dataset, source, home.settings)
