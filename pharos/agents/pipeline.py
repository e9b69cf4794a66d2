"""A run: the four agents, once, on whatever is new."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from pydantic import JsonValue

from pharos.agents import herald
from pharos.agents.new_data import baseline_products, current_watch, is_new
from pharos.common.errors import Busy, Conflict, NotFound, PharosError, UsageError, cause
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.llm.meter import metered
from pharos.records.message import Bulletin
from pharos.records.run import Outcome, Run
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.records.watch import Watch

if TYPE_CHECKING:
    from pharos.agents.examination import Examination

_SAVE_ATTEMPTS = 20
_ID_TIME = "%Y%m%dT%H%M%S%f"


def run(home: Home, progress: Progress = silent) -> Run:
    """With nothing new, it only sends what is still owed. Such a run is `idle`, and stored only to end a failure."""
    now = home.clock()
    record = Run(id=_id_after(None, now), started_at=now)
    try:
        last = home.records.last(Run)
        record.id = _id_after(last, now)
        home.audit.recover(Signal, Source, Bulletin)
        if any(is_new(home.records.get(Watch, s.id), current_watch(home, s)) for s in _sources(home, settled=False)):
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


def look(
    home: Home, as_of: date | None = None, progress: Progress = silent, warn: Callable[[str], None] = lambda _: None
) -> list[Outcome]:
    """What a run would find, with nothing stored or sent.

    `as_of` takes the cases first received by that date, in their present versions, as if no signal were known.
    """
    from pharos.agents.examination import examine

    findings: list[Outcome] = []
    for source in _sources(home):
        seen, now = home.records.get(Watch, source.id), current_watch(home, source)
        if not source.cutoff or not (as_of or is_new(seen, now)):
            for warning in seen.warnings if seen else ():
                warn(warning)
            continue
        if as_of and as_of < source.coverage[0].start:
            warn(f"Source {source.id} was not looked at: its data begins on {source.coverage[0].start}.")
            continue
        examination = (
            examine(home, source, [], (), seen_until=as_of, as_of=as_of, progress=progress)
            if as_of
            else _examine(home, source, seen, now, progress)
        )
        findings += examination.findings(examination.weighed)
        for warning in examination.warnings:
            warn(warning)
    return findings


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
    home.records.save(record)
    stored: list[tuple[Examination, list[Outcome]]] = []
    for source in _sources(home):
        seen, now = home.records.get(Watch, source.id), current_watch(home, source)
        if not is_new(seen, now):
            continue
        if source.cutoff:
            examination = _examine(home, source, seen, now, progress)
            _log_scan(home, record, examination)
            stored.append((examination, _store(home, examination)))
            _log_findings(home, record, source, stored[-1][1])
            now.warnings = examination.warnings
        else:
            now.warnings = [f"Source {source.id} has no dates. It can be screened, but not watched."]
        for warning in now.warnings:
            herald.alert_operator(home, warning, warning)
        record.warnings += now.warnings
        # Last, so that a run that dies before this is made again.
        home.records.save(seen.model_copy(update=dict(now)) if seen else now)
    _deliver(home, record)
    from pharos.agents.after_pages import follow_up

    with metered(home.settings.model) as meter:
        for examination, findings in stored:
            record.warnings += follow_up(home, examination, findings, progress)
    record.model_usage = dict(meter.usage)
    record.outcome, record.finished_at = "done", home.clock()
    home.records.save(record)


def _examine(home: Home, source: Source, seen: Watch | None, now: Watch, progress: Progress) -> "Examination":
    from pharos.agents.examination import examine

    stored = home.records.scan(Signal, source=source.id)
    baseline = baseline_products(seen, now, source)
    return examine(home, source, stored, baseline, seen_until=seen.cutoff if seen else None, progress=progress)


def _store(home: Home, examination: "Examination") -> list[Outcome]:
    """Each signal's change, its deliveries and its audit events are one write."""
    from pharos.evidence.similar import embedding

    pending, stored = examination.weighed, []
    for _ in range(_SAVE_ATTEMPTS):
        findings = examination.findings(pending)
        herald.plan(home, findings)
        for signal in (finding.signal for finding in findings if finding.page):
            signal.embedding = embedding(signal.reaction)
        lost = {signal.id for signal in home.records.save_all([finding.signal for finding in findings])}
        stored += [finding for finding in findings if finding.signal.id not in lost]
        again = [(each, f.signal.id) for each, f in zip(pending, findings, strict=True) if f.signal.id in lost]
        if not again:
            home.audit.settle([finding.signal for finding in stored])
            return stored
        # A reviewer got there first: decide afresh on what they left.
        for each, signal_id in again:
            each.pair.stored = home.records.get(Signal, signal_id)
        pending = [each for each, _ in again]
    raise Conflict("Signals keep changing while the run tries to store them. Run it again.")


def _log_scan(home: Home, record: Run, examination: "Examination") -> None:
    scan, source = examination.scan, examination.scan.dataset.source
    assert source.cutoff
    spikes = [found.spike for found in scan.products if found.spike]
    pairs = sum(int((found.cases.counts > 0).sum()) for found in scan.products)
    record.cutoffs[source.id] = source.cutoff
    record.pairs_weighed += pairs
    record.spikes += spikes
    record.baseline_products = sorted({*record.baseline_products, *examination.baseline})
    facts: JsonValue = {
        "run": record.id,
        "data_cut": source.data_cut,
        "products": len(scan.products),
        "pairs": pairs,
        "candidates": sum(len(found.rises) for found in scan.products),
        "volume_spikes": len(spikes),
        "overdispersion": [round(value, 4) for value in scan.test.overdispersion],
        "threshold": scan.test.threshold,
    }
    home.audit.append(home.audit.event("SENTINEL", "source scanned", source.id, new=facts, cutoff=source.cutoff))


def _log_findings(home: Home, record: Run, source: Source, findings: list[Outcome]) -> None:
    opened = [finding.signal.id for finding in findings if finding.opened]
    paged = [finding.signal.id for finding in findings if finding.page]
    record.opened += opened
    record.paged += paged
    record.changed += [finding.signal.id for finding in findings if finding.changed]
    facts: JsonValue = {"run": record.id, "weighed": len(findings), "opened": len(opened), "paged": len(paged)}
    home.audit.append(home.audit.event("ANALYST", "signals weighed", source.id, new=facts, cutoff=source.cutoff))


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
