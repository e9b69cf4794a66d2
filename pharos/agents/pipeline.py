"""A run: the four agents, once, on whatever is new."""

import uuid
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from pharos.agents import herald
from pharos.agents.new_data import current_watch, is_new, rules_changed
from pharos.common.errors import Busy, NotFound, PharosError, UsageError, cause
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.llm.meter import metered
from pharos.records.message import Bulletin
from pharos.records.notice import Notice
from pharos.records.run import Outcome, Run
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.records.watch import Watch
from pharos.review.renaming import follow_renames

if TYPE_CHECKING:
    from pharos.agents.examination import Examination

_ID_TIME = "%Y%m%dT%H%M%S%f"


def run(home: Home, progress: Progress = silent) -> Run:
    """With nothing new, it only sends what is still owed. Such a run is `idle`, and stored only to end a failure."""
    now = home.clock()
    record = Run(id=_id_after(None, now), started_at=now)
    try:
        last = home.records.last(Run)
        record.id = _id_after(last, now)
        home.check()
        home.audit.recover(Signal, Source, Bulletin)
        sources = _sources(home, settled=False)
        follow_renames(home)
        if any(is_new(home.records.get(Watch, s.id), current_watch(home, s)) for s in sources):
            with home.lease("cases", "run"):
                _work(home, record, progress)
        else:
            record.outcome = "idle"
            record.warnings = [warning for watch in home.records.scan(Watch) for warning in watch.warnings]
            _deliver(home, record)
            if last and last.outcome == "failed":
                home.records.save(record)
    except Busy:
        raise
    except Exception as error:
        # A folder with neither products nor cases is the wrong folder, and is left as it was.
        if home.settings.products or not isinstance(error, UsageError) or home.sources():
            _report_failure(home, record, error)
        raise
    return record


def _id_after(last: Run | None, now: datetime) -> str:
    """Even if the clock was set back, so that an earlier success never hides a failure."""
    if last:
        before = datetime.strptime(last.id.partition("-")[0], _ID_TIME).replace(tzinfo=now.tzinfo)
        now = max(now, before + timedelta(microseconds=1))
    return f"{now:{_ID_TIME}}-{uuid.uuid4().hex[:6]}"


class Look(NamedTuple):
    outcomes: list[Outcome]
    notices: list[Notice]
    warnings: list[str]


def look(home: Home, as_of: date | None = None, progress: Progress = silent) -> Look:
    """What a run would find, with nothing stored or sent.

    `as_of` takes the cases first received by that date, in their present versions, as if no signal were known.
    """
    from pharos.agents.examination import examine

    found, at = Look([], [], []), home.clock()
    for source in _sources(home):
        seen, now = None if as_of else home.records.get(Watch, source.id), current_watch(home, source)
        if seen and not is_new(seen, now):
            found.warnings.extend(seen.warnings)
        elif as_of and source.cutoff and as_of < source.coverage[0].start:
            found.warnings.append(
                f"Source {source.id} was not looked at: its data begins on {source.coverage[0].start}."
            )
        else:
            examination = examine(
                home, source, seen, everything=rules_changed(seen, now), as_of=as_of, progress=progress
            )
            found.outcomes.extend(examination.outcomes(home, store=False))
            found.notices.extend(filter(None, [None if as_of else examination.told.notice(_id_after(None, at), at)]))
            found.warnings.extend(_warnings(home, examination))
    return found


def _sources(home: Home, settled: bool = True) -> list[Source]:
    if not home.settings.products:
        raise UsageError(f'No product is watched. Add [[products]] and name = "…" to {home.path / "pharos.toml"}.')
    if not (sources := home.sources()):
        raise NotFound(f"No cases are stored yet ({home.engine.description}). Begin with `pharos ingest PATH`.")
    if unfinished := [extract.name for source in sources for extract in source.unfinished]:
        if not settled:
            # If the ingest is still at work, this says so, and nobody needs alerting.
            with home.lease("cases", "run"):
                pass
        raise PharosError(
            f"The ingest of {', '.join(unfinished)} is unfinished. Run `pharos ingest` on it again or, if the files "
            "are gone, `pharos ingest --abandon`."
        )
    return sources


def _work(home: Home, record: Run, progress: Progress) -> None:
    from pharos.agents import telling
    from pharos.agents.after_pages import after_pages
    from pharos.agents.examination import examine
    from pharos.agents.run_log import log_source
    from pharos.sources.fetch.names import log_names

    home.records.save(record)
    telling.hand_over(home.records)
    log_names(home, "SENTINEL")
    stored: list[tuple[Examination, list[Outcome]]] = []
    watches: list[Watch] = []
    for source in _sources(home):
        seen, now = home.records.get(Watch, source.id), current_watch(home, source)
        if not is_new(seen, now):
            continue
        examination = examine(home, source, seen, everything=rules_changed(seen, now), progress=progress)
        stored.append((examination, examination.outcomes(home, store=True)))
        telling.store(home.records, examination.told, record.id, home.clock())
        log_source(home, record, *stored[-1])
        now.watched_from, now.warnings = examination.told.watched_from, _warnings(home, examination)
        for warning in now.warnings:
            herald.alert_operator(home, warning, warning)
        record.warnings += now.warnings
        watches.append(seen.model_copy(update=dict(now)) if seen else now)
    _deliver(home, record)
    for (examination, _), watch in zip(stored, watches, strict=True):
        telling.check(home.records, examination.loaded.portfolio, examination.told)
        # Last, so that a run that dies before this is made again.
        home.records.save(watch)
    with metered(home.settings.model) as meter:
        for examination, outcomes in stored:
            first_loads = [name for name, each in examination.told.products.items() if each.first_load]
            record.warnings += after_pages(home, examination.loaded.dataset, outcomes, first_loads, progress)
    record.model_usage = dict(meter.usage)
    record.outcome, record.finished_at = "done", home.clock()
    home.records.save(record)


def _warnings(home: Home, examination: "Examination") -> list[str]:
    from pharos.agents.unwatched import unwatched

    return unwatched(home, examination.loaded.dataset, examination.loaded.portfolio.names)


def _deliver(home: Home, record: Run) -> None:
    report = herald.deliver(home)
    record.delivered, record.filed, record.undelivered = len(report.delivered), len(report.filed), report.failed


def _report_failure(home: Home, record: Run, error: Exception) -> None:
    why = cause(error)
    record.outcome, record.error, record.finished_at = "failed", why, home.clock()
    with suppress(PharosError, OSError):
        herald.alert_operator(home, f"run failed {home.clock().date()} {why}", f"The run failed. {why}")
        home.records.save(record)
        home.audit.append(home.audit.event("SENTINEL", "run failed", record.id, new=why))
        herald.deliver(home)
