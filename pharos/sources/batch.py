"""What one ingest brings to one source: staged first, then stored between two marks in the source's record."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import JsonValue

from pharos.common.errors import EngineError, InputError
from pharos.common.progress import Progress
from pharos.home import Home
from pharos.records.cases.selection import Selection
from pharos.records.source import Ingested, Source
from pharos.sources import periods
from pharos.sources.arrival import receive
from pharos.sources.background import has_background
from pharos.sources.extract import Extract
from pharos.sources.faers import legacy
from pharos.sources.funnel import ExtractRead, Funnel, SourceHeld
from pharos.sources.staging import merged, stage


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
        self._files: list[Path] = []
        self._case_ids: list[pa.Array] = []
        self._legacy_ids: list[pa.Array] = []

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

    def commit(self, progress: Progress) -> Funnel:
        source = self._source
        if self._shortened:
            self._save("ingest shortened", self._shortened)
        if self._staged:
            others = [entry for entry in source.unfinished if entry.fingerprint not in self._known]
            source.unfinished = others + self._staged
            self._save("ingest begun", self._staged)
            try:
                self._store(progress)
                self._tally()
            except EngineError as error:
                advice = "The ingest is unfinished. Run the same command again to finish it."
                raise EngineError(f"{error}\n{advice}") from error
            source.unfinished, source.extracts = others, source.extracts + self._staged
            self._save("ingest finished", self._staged)
        return self._result()

    def abandon(self) -> Funnel:
        """Any of their cases that were stored stay. They cover no days, and the files could still be ingested."""
        source = self._source
        given_up = [
            entry.model_copy(update={"fingerprint": f"{entry.fingerprint}-abandoned", "periods": []})
            for entry in source.unfinished
        ]
        self._recount()
        source.unfinished, source.extracts = [], source.extracts + given_up
        self._save("ingest abandoned", given_up)
        return self._result()

    def _stage(self, extract: Extract, fingerprint: str, folder: Path) -> Ingested:
        follows = any(entry.periods for entry in self._source.extracts)
        arrival = receive(extract, fingerprint, folder, self._home.clock(), follows=follows)
        reports = arrival.reports
        self._staged.append(arrival.entry)
        self._files += arrival.files
        self._case_ids += reports["case_id"].chunks
        self._legacy_ids += reports["report_id"].filter(pc.less_equal(reports["report_date"], legacy.LAST_DAY)).chunks
        self._funnel.deletions_listed += arrival.deletions
        self._funnel.lines_set_aside += arrival.notes
        return arrival.entry

    def _store(self, progress: Progress) -> None:
        store, source = self._home.engine.cases, self._source
        store.add(source.id, merged(self._files), progress)
        if len(twins := legacy.twins(store, source, self._legacy_ids)):
            folder = self._files[0].with_name("twins")
            folder.mkdir()
            store.add(source.id, stage([twins], self._staged[-1].fingerprint, folder), progress)

    def _recount(self) -> tuple[int, int]:
        """Updates the source's totals. Returns how many of its live cases, and of its complete ones, this brought."""
        source, ours = self._source, pa.array([entry.fingerprint for entry in self._staged], pa.string())
        live, complete = (
            self._home.engine.cases.count(Selection(source.id, scope=scope), ["extract"])
            for scope in ("live", "complete")
        )
        source.cases, source.incomplete_cases = _total(live), _total(live) - _total(complete)
        source.background = has_background(self._home.dataset(source.id), source, self._home.settings)
        return _total(live, ours), _total(complete, ours)

    def _tally(self) -> None:
        live, complete = self._recount()
        withdrawn = self._home.engine.cases.count(Selection(self._source.id, scope="withdrawn"), ["case_id"])
        ids, funnel = pa.chunked_array(self._case_ids, pa.string()), self._funnel
        funnel.reports = sum(entry.reports for entry in self._staged)
        funnel.set_aside = sum(entry.set_aside for entry in self._staged)
        funnel.deleted = len(ids.filter(pc.is_in(ids, withdrawn["case_id"].combine_chunks())).unique())
        funnel.older_versions = len(ids) - funnel.deleted - live
        funnel.live_cases, funnel.incomplete_cases = live, live - complete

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


def _total(counts: pa.Table, extracts: pa.Array | None = None) -> int:
    cases = counts["cases"] if extracts is None else counts["cases"].filter(pc.is_in(counts["extract"], extracts))
    return int(pc.sum(cases, min_count=0).as_py())
