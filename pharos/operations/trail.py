"""For an inspector: one signal's or one document's whole trail, as a file to read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

from pydantic import JsonValue

from pharos.common.files import write_file
from pharos.common.wording import counted, moment, some
from pharos.documents import store
from pharos.documents.description import Block, Document, DocumentPart, Heading, Paragraph, PrintStamp, Table
from pharos.documents.render import FileFormat, format_of, to_file
from pharos.documents.sections import describe_edit
from pharos.documents.wording import SourceNames
from pharos.home import Home
from pharos.operations.current import current_signal
from pharos.records.audit import AuditEntry
from pharos.records.case_review import CaseReview
from pharos.records.delivery import DeliveryState
from pharos.records.draft import FORM_NAMES, Draft, Edit
from pharos.records.review import State
from pharos.records.signal import CurrentSignal, Signal
from pharos.review.attachments import attachments
from pharos.review.history import Event, history
from pharos.review.notices import noticed_cases

_NAMED = 20
_HASH = re.compile("(?<=[0-9a-f]{12})[0-9a-f]{52}")
_ABOUT_THE_LOG = (
    "These are the entries as PHAROS, the signal management system, recorded them. SENTINEL, ANALYST, HERALD and "
    "SCRIBE are its automatic steps: detection, analysis, alerting and drafting. “Settings” identifies the settings "
    "in force. Each entry's hash, shortened here, covers the entry before it. “pharos audit verify” checks them."
)
_TERMS = (
    "A “page” is an alert to the people responsible, which they must answer. Its tier (CRITICAL, HIGH or MONITORING) "
    "says how strong the evidence was. A “notice” tells them of cases that must be read whatever the statistics."
)
_AUTOMATIC = ("", "SENTINEL", "ANALYST", "HERALD", "SCRIBE")
_MESSAGES = {"page": "Page", "escalation": "Escalation", "update": "Update"}
_DELIVERY = {
    DeliveryState.PENDING: "not sent yet",
    DeliveryState.SENDING: "being sent, and not known to have arrived",
    DeliveryState.DELIVERED: "delivered",
    DeliveryState.FAILED: "NOT DELIVERED: sending failed",
    DeliveryState.FILED: "NOT SENT: this channel was not set up, so nobody was told",
    DeliveryState.CANCELLED: "cancelled before it was sent",
}

StageSpan = tuple[str, datetime, datetime | None]
"""A stage, its start, and its end if it has one."""


def write_trail(home: Home, id: str, path: Path, actor: str) -> None:
    """Write the trail of the signal or report with this id to a .pdf or .docx file."""
    format = format_of(path)
    if id.strip().upper().startswith("R-"):
        file = report_trail(home, store.find(home, id), format, actor)
    else:
        file = signal_trail(home, current_signal(home, id), format, actor)
    write_file(path, file)


def signal_trail(home: Home, signal: CurrentSignal, format: FileFormat, actor: str) -> bytes:
    reports = store.reports(home, signal_id=signal.id)
    entries = _entries(home, [*signal.ids, *(report.id for report in reports)])
    events = [*history(signal, attachments(home.records, signal.id)), *_deliveries(signal), *_judgements(home, signal)]
    events += [*_notices(home, signal), *_report_events(entries, reports)]
    name = SourceNames(home)
    standing = signal.ending.verdict if signal.ending else signal.state
    owner = f"Its owner is {signal.owner}." if signal.owner else "It has no owner."
    about = f"The status of this signal is: {standing}. {owner}"
    for each in signal.by_source:
        cases = counted(each.measures.cases, "case")
        about += f" It has {cases} in {name(each.source)}, {each.extent}."
    names = "".join(f" Source “{each.source}” is {name(each.source)}." for each in signal.by_source)
    blocks: list[Block] = [Paragraph(text=about), Paragraph(text=_TERMS + names, style="note")]
    blocks += [*_durations(_signal_spans(signal), home.clock()), *_steps(events)]
    return _file(
        home, signal.id, f"Audit trail of the signal {signal.name}", [*blocks, *_log(entries, reports)], format, actor
    )


def report_trail(home: Home, report: Draft, format: FileFormat, actor: str) -> bytes:
    """The trail of a report, covering all its versions."""
    versions, latest = store.reports(home, series=report.series), store.latest(home, report.series)
    entries = _entries(home, [version.id for version in versions])
    events = _report_events([entry for entry in entries if entry.action != "report written"], versions)
    events += _edit_events([home.records.require(Draft, version.id) for version in reversed(versions)])
    about = f"It has {counted(len(versions), 'version')}. The current one, {latest.id}, is {latest.state}."
    blocks = [Paragraph(text=about), *_durations(_report_spans(entries, versions), home.clock()), *_steps(events)]
    title = f"Audit trail of {latest.caption}"
    return _file(home, report.series, title, [*blocks, *_log(entries, versions)], format, actor)


def _edit_events(versions: Sequence[Draft]) -> Iterator[Event]:
    """An event for each edit. `versions` are oldest first, and each repeats the edits of the one before."""
    edits: dict[str, tuple[Edit, Draft]] = {}
    for version in versions:
        for edit in version.edits:
            edits.setdefault(edit.model_dump_json(), (edit, version))
    for edit, version in edits.values():
        if edit.at < versions[0].created_at:
            origin = version.carried_from or "an earlier report"
            what = f"Carried over “{edit.title}” from {origin}, where {edit.by} wrote it on {edit.at:%Y-%m-%d}"
            yield Event(version.created_at, what, version.created_by, describe_edit(edit))
        else:
            yield Event(edit.at, f"Wrote “{edit.title}” in version {version.version}", edit.by, describe_edit(edit))


def _duration(span: timedelta) -> str:
    hours, minutes = divmod(max(span, timedelta()) // timedelta(minutes=1), 60)
    days, hours = divmod(hours, 24)
    return f"{days:,} d {hours} h" if days else f"{hours} h {minutes} min" if hours else f"{minutes} min"


def _signal_spans(signal: Signal) -> Iterator[StageSpan]:
    for page in signal.pages:
        answered = next((step.at for step in signal.history if step.at >= page.at and step.state != State.NEW), None)
        yield f"From the {page.tier} page to its answer", page.at, answered
    moves = [(signal.opened_at, State.NEW), *((s.at, s.state) for s in signal.history if s.state != s.old)]
    for (start, state), (end, _) in pairwise([*moves, (None, None)]):
        if start and state and (end or not state.ended):
            yield state.capitalize(), start, end
    yield "In all, from opening to its end", signal.opened_at, signal.ending.at if signal.ending else None
    for action in signal.actions:
        name = f"Action {action.number} ({action.kind}), due {action.due}, with {action.owner}"
        late = action.done and action.done.at.date() > action.due
        yield name + (": late" if late else ""), action.at, action.done.at if action.done else None


def _report_spans(entries: Sequence[AuditEntry], versions: Sequence[Draft]) -> Iterator[StageSpan]:
    stages = {"report drafted": "Being written", "report submitted": "Waiting for approval"}
    stages["report returned"] = "Being revised"
    for version in reversed(versions):
        own = [entry for entry in entries if entry.subject == version.id]
        ends = [each.at for each in version.signatures if each.meaning == "approval"]
        ends += [entry.at for entry in own if entry.action in ("report superseded", "report discarded")]
        starts = [entry for entry in own if entry.action in stages]
        for entry, end in zip(starts, [*(each.at for each in starts[1:]), min(ends, default=None)], strict=False):
            yield f"Version {version.version}: {stages[entry.action].lower()}", entry.at, end


def _deliveries(signal: Signal) -> Iterator[Event]:
    for each in signal.deliveries:
        to = f" to {each.recipient}" if each.recipient else ""
        what = f"{_MESSAGES.get(each.purpose, 'Message')} by {each.channel}{to}: {_DELIVERY[each.state]}"
        yield Event(each.attempted_at or each.planned_at, what, text=each.error or "")


def _notices(home: Home, signal: CurrentSignal) -> Iterator[Event]:
    told: dict[datetime, list[str]] = {}
    for row in (row for each in signal.by_source for row in noticed_cases(home.records, each.source, each.case_ids)):
        if row.drug == signal.drug:
            told.setdefault(row.at, []).append(row.case_id)
            for each in row.handled:
                yield Event(each.at, f"Noticed case {row.case_id}: {each.words}", each.actor, each.reason)
    yield from (Event(at, f"Notice of {counted(len(ids), 'case')}", text=some(ids, _NAMED)) for at, ids in told.items())


def _judgements(home: Home, signal: Signal) -> Iterator[Event]:
    for review in home.records.scan(CaseReview, signal_id=signal.id):
        for each in review.judgements:
            text = "\n".join(filter(None, (each.excluded, each.comment)))
            yield Event(each.at, f"Case {review.case_id}: {each.category or 'excluded'}", each.actor, text)


def _report_events(entries: Iterable[AuditEntry], reports: Iterable[Draft]) -> list[Event]:
    names = _names(reports)
    return [
        Event(entry.at, f"{names[entry.subject]} {entry.action.removeprefix('report ')}", entry.actor, _detail(entry))
        for entry in entries
        if entry.subject in names and entry.action != "report read"
    ]


def _names(reports: Iterable[Draft]) -> dict[str, str]:
    return {report.id: f"{FORM_NAMES[report.form]} {report.id}" for report in reports}


def _detail(entry: AuditEntry) -> str:
    detail = entry.new.get("detail") if isinstance(entry.new, dict) else None
    if isinstance(detail, dict) and "meaning" in detail:
        return f"{detail.get('name')}, for {detail['meaning']}"
    withdrawn = isinstance(entry.old, dict) and entry.old.get("state") in ("submitted", "stalled")
    if entry.action == "report superseded":
        return f"By {detail}." + " This withdrew its submission." * withdrawn
    return _in_words(detail)


def _entries(home: Home, subjects: Sequence[str]) -> list[AuditEntry]:
    return list(home.records.scan(AuditEntry, subject=subjects))


def _durations(spans: Iterable[StageSpan], now: datetime) -> list[Block]:
    rows = [
        [name, _time(start), _time(end) if end else "still open", _duration((end or now) - start)]
        for name, start, end in spans
    ]
    table = Table(header=["Stage", "From", "To", "Took"], rows=rows, widths=[7, 2, 2, 1.5], align="lllr")
    return [Heading(text="How long each stage took"), table]


def _steps(events: Iterable[Event]) -> list[Block]:
    ordered = sorted(events, key=lambda event: event.at)
    rows = [
        [
            _time(event.at),
            _duration(event.at - before.at),
            "(automatic)" if event.actor in _AUTOMATIC else event.actor,
            event.what,
            event.text,
        ]
        for before, event in pairwise([*ordered[:1], *ordered])
    ]
    header = ["When", "Elapsed", "Who", "What", "Details"]
    return [Heading(text="Every step"), Table(header=header, rows=rows, widths=[2, 1.3, 1.6, 4, 6], align="lrlll")]


def _log(entries: Sequence[AuditEntry], reports: Iterable[Draft]) -> list[Block]:
    names = _names(reports)
    rows = [
        [
            *(str(int(entry.id)), _time(entry.at), entry.actor),
            entry.action.replace("delivery filed", "message not sent, only filed"),
            names.get(entry.subject, f"Signal {entry.subject}"),
            " → ".join(filter(None, (_in_words(entry.old), _in_words(entry.new)))),
            *(str(entry.cutoff or ""), entry.settings, entry.hash[:12]),
        ]
        for entry in entries
    ]
    header = ["Entry", "When", "Who", "What", "About", "Values", "Data to", "Settings", "Hash"]
    return [
        Heading(text="In the audit log"),
        Paragraph(text=_ABOUT_THE_LOG, style="note"),
        Table(header=header, rows=rows, widths=[0.8, 1.4, 1.6, 1.6, 2.4, 5.5, 1.4, 2, 1.7], align="rllllllll"),
    ]


def _file(home: Home, id: str, title: str, blocks: list[Block], format: FileFormat, actor: str) -> bytes:
    now, head = home.clock(), home.audit.head()
    lines = [f"{id}, printed by {actor} on {moment(now)}. All times are in UTC."]
    lines += [f"The audit log then ended with entry {int(head.id)}, hash {head.hash}."] if head else []
    stamp = PrintStamp(
        title=title, standing="AUDIT TRAIL", lines=lines, footer=[f"{id} · Confidential: may hold patient data"], at=now
    )
    part = DocumentPart(title=title, running=id, landscape=True, blocks=blocks)
    file = to_file(home, Document(parts=[part]), stamp, format)
    home.audit.append(home.audit.event(actor, "trail read", id, new={"format": format}))
    return file


def _in_words(value: JsonValue) -> str:
    """An audit entry's value as one line of text, with hashes shortened."""
    if isinstance(value, dict):
        return "; ".join(
            f"{name.replace('_', ' ')}: {text}" for name, each in value.items() if (text := _in_words(each))
        )
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else _HASH.sub("…", str(value))


def _time(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M}"
