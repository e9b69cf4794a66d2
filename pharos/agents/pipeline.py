"""A run: the four agents, once, on whatever is new. The heavy libraries are loaded only if something is."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from pharos.agents import herald
from pharos.agents.changes.new_data import is_new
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
from pharos.sources.name_log import log_names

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
        sources = _sources(home)
        follow_renames(home)
        if any(source.unfinished or is_new(home, source) for source in sources):
            # If an ingest is still at work, this says so, and nobody needs alerting.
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


def _work(home: Home, record: Run, progress: Progress) -> None:
    from pharos.agents.examination import Examination

    sources, waiting = _ready(_sources(home))
    home.records.save(record)
    log_names(home, "SENTINEL")

    progress("SENTINEL", 0, 1)
    examinations = []
    for source in (source for source in sources if is_new(home, source)):
        examinations.append(each := Examination(home, source.id, record.id))
        each.publish_pages()
    progress("SENTINEL", 1, 1)
    if any(each.outcomes for each in examinations):
        _deliver(home, record)
    # A baseline's summary lists its leading signals, so it must wait for them. Nothing else does.
    baselines = [each for each in examinations if each.changes.news.baseline]
    for each in (each for each in examinations if each not in baselines):
        each.publish_notice()
    _deliver(home, record)

    # No page waits for these to load.
    from pharos import duplicates
    from pharos.agents.after_pages import after_pages
    from pharos.agents.analyst.later_deaths import tell_of_later_deaths

    progress("ANALYST", 0, 1)
    for each in examinations:
        each.publish_the_rest()
        if each in baselines:
            each.publish_notice()
        tell_of_later_deaths(home, each.dataset)
        each.log(record)
        each.changes.watch.warnings = each.warnings()
        record.warnings += each.changes.watch.warnings
    progress("ANALYST", 1, 1)
    record.warnings += waiting
    for warning in record.warnings:
        herald.alert_operator(home, warning, warning)
    _deliver(home, record)
    for each in examinations:
        each.changes.save(home)

    duplicates.update(home)
    with metered(home.settings.model) as meter:
        for each in examinations:
            record.warnings += after_pages(home, each.dataset, each.outcomes, each.first_loads, progress)
    record.model_usage = dict(meter.usage)
    record.outcome, record.finished_at = "done", home.clock()
    home.records.save(record)


class Look(NamedTuple):
    outcomes: list[Outcome]
    notices: list[Notice]
    warnings: list[str]


def look(home: Home, as_of: date | None = None, progress: Progress = silent) -> Look:
    """What a run would find, with nothing stored or sent.

    `as_of` takes the cases first received by that date, in their present versions, as if no signal were known.
    """
    from pharos.agents.analyst.stories import Story
    from pharos.agents.examination import Examination

    sources, waiting = _ready(_sources(home))
    found, run = Look([], [], waiting), _id_after(None, home.clock())
    stories: list[Story] = []
    for done, source in enumerate(sources):
        progress("SENTINEL", done, len(sources))
        if not (as_of or is_new(home, source)):
            found.warnings.extend(home.records.require(Watch, source.id).warnings)
        elif as_of and source.cutoff and as_of < (first := source.coverage[0].start):
            found.warnings.append(f"Source {source.id} was not looked at: its data begins on {first}.")
        else:
            examination = Examination(home, source.id, run, store=False, as_of=as_of, unsaved=stories)
            stories += examination.new_stories
            examination.publish_pages()
            examination.publish_the_rest()
            if not as_of:
                examination.publish_notice()
            found.outcomes.extend(examination.outcomes)
            found.notices.extend(filter(None, [examination.notice]))
            found.warnings.extend(examination.warnings())
    progress("SENTINEL", len(sources), len(sources))
    return found


def _sources(home: Home) -> list[Source]:
    if not home.settings.products:
        raise UsageError(f'No product is watched. Add [[products]] and name = "…" to {home.path / "pharos.toml"}.')
    if not (sources := home.sources()):
        raise NotFound(f"No cases are stored yet ({home.engine.description}). Begin with `pharos ingest PATH`.")
    return sources


def _ready(sources: Sequence[Source]) -> tuple[list[Source], list[str]]:
    """The sources without an unfinished ingest, and a sentence for each of the others. One must be ready."""
    waiting = [
        f"The ingest of {', '.join(each.name for each in source.unfinished)} is unfinished, so source {source.id} was "
        "not looked at. Run `pharos ingest` on it again or, if the files are gone, `pharos ingest --abandon`."
        for source in sources
        if source.unfinished
    ]
    if len(waiting) == len(sources):
        raise PharosError(" ".join(waiting))
    return [source for source in sources if not source.unfinished], waiting


def _id_after(last: Run | None, now: datetime) -> str:
    """Even if the clock was set back, so that an earlier success never hides a failure."""
    if last:
        before = datetime.strptime(last.id.partition("-")[0], _ID_TIME).replace(tzinfo=now.tzinfo)
        now = max(now, before + timedelta(microseconds=1))
    return f"{now:{_ID_TIME}}-{uuid.uuid4().hex[:6]}"


def _deliver(home: Home, record: Run) -> None:
    report = herald.deliver(home)
    record.delivered += len(report.delivered)
    record.filed += len(report.filed)
    record.undelivered = report.failed


def _report_failure(home: Home, record: Run, error: Exception) -> None:
    why = cause(error)
    record.outcome, record.error, record.finished_at = "failed", why, home.clock()
    with suppress(PharosError, OSError):
        herald.alert_operator(home, f"run failed {home.clock().date()} {why}", f"The run failed. {why}")
        home.records.save(record)
        home.audit.append(home.audit.event("SENTINEL", "run failed", record.id, new=why))
        herald.deliver(home)
