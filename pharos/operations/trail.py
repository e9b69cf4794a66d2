"""For an inspector: one signal's or one document's whole trail, as a file to read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

from pydantic import JsonValue

from pharos.common.files import check_ending, replacing
from pharos.common.wording import counted, moment, some
from pharos.documents import store
from pharos.documents.description import Block, Document, Heading, Paragraph, Part, Table
from pharos.documents.render import Format, to_file
from pharos.documents.stamp import Stamp
from pharos.home import Home
from pharos.operations.current import current_signal
from pharos.records.audit import AuditEntry
from pharos.records.case_review import CaseReview
from pharos.records.draft import Draft
from pharos.records.notice import Notice
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.review.attachments import attachments
from pharos.review.history import Event, history

_NAMED = 20
_HASH = re.compile("(?<=[0-9a-f]{12})[0-9a-f]{52}")

Span = tuple[str, datetime, datetime | None]
"""A stage, its start, and its end if it has one."""


def write_trail(home: Home, id: str, path: Path, actor: str) -> None:
    """Of a signal or a report, by its id."""
    format: Format = "pdf" if check_ending(path, (".pdf", ".docx")) == ".pdf" else "docx"
    if id.strip().upper().startswith("R-"):
        file = report_trail(home, store.find(home, id), format, actor)
    else:
        file = signal_trail(home, current_signal(home, id), format, actor)
    with replacing(path) as scratch:
        scratch.write_bytes(file)


def signal_trail(home: Home, signal: Signal, format: Format, actor: str) -> bytes:
    reports = store.reports(home, signal_id=signal.id)
    entries = _entries(home, [signal.id, *(report.id for report in reports)])
    events = [*history(signal, attachments(home.records, signal.id)), *_deliveries(signal), *_judgements(home, signal)]
    events += [*_notices(home, signal), *_report_events(entries, reports)]
    standing = signal.ending.verdict if signal.ending else signal.state
    about = f"Origin: {signal.origin}. It is {standing}, with {signal.owner or 'nobody'}. "
    if signal.data_cut:
        cases = counted(signal.measures.cases, "case")
        about += f"It has {cases} in source {signal.source} to {signal.cutoff} (data cut {signal.data_cut})."
    blocks = [Paragraph(text=about), *_durations(_signal_spans(signal), home.clock()), *_steps(events)]
    return _file(home, signal.id, f"Trail of signal {signal.name}", blocks, entries, format, actor)


def report_trail(home: Home, report: Draft, format: Format, actor: str) -> bytes:
    """Of all of its versions."""
    versions, latest = store.reports(home, series=report.series), store.latest(home, report.series)
    entries = _entries(home, [version.id for version in versions])
    events = _report_events([entry for entry in entries if entry.action != "report written"], versions)
    for edit in latest.edits:
        marked = "" if edit.answer == "text" else f" as {edit.answer}"
        what = f"Wrote “{edit.title}”{marked}" if edit.text else f"Emptied “{edit.title}”"
        events.append(Event(edit.at, what, edit.by, edit.text))
    about = f"It has {counted(len(versions), 'version')}. The latest, {latest.id}, is {latest.state}."
    blocks = [Paragraph(text=about), *_durations(_report_spans(entries, versions), home.clock()), *_steps(events)]
    return _file(home, report.series, f"Trail of {latest.caption}", blocks, entries, format, actor)


def _duration(span: timedelta) -> str:
    hours, minutes = divmod(max(span, timedelta()) // timedelta(minutes=1), 60)
    days, hours = divmod(hours, 24)
    return f"{days:,} d {hours} h" if days else f"{hours} h {minutes} min" if hours else f"{minutes} min"


def _signal_spans(signal: Signal) -> Iterator[Span]:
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


def _report_spans(entries: Sequence[AuditEntry], versions: Sequence[Draft]) -> Iterator[Span]:
    stages = {"report drafted": "Being written", "report submitted": "Waiting for approval"}
    stages["report returned"] = "Being revised"
    for version in reversed(versions):
        own = [entry for entry in entries if entry.subject == version.id]
        ends = [each.at for each in version.signatures if each.meaning == "approval"]
        ends += [entry.at for entry in own if entry.action == "report superseded"]
        starts = [entry for entry in own if entry.action in stages]
        for entry, end in zip(starts, [*(each.at for each in starts[1:]), min(ends, default=None)], strict=False):
            yield f"Version {version.version}: {stages[entry.action].lower()}", entry.at, end


def _deliveries(signal: Signal) -> Iterator[Event]:
    for each in signal.deliveries:
        what = f"{each.purpose.capitalize()} to {each.address}: {each.state}"
        yield Event(each.attempted_at or each.planned_at, what, text=each.error or "")


def _notices(home: Home, signal: Signal) -> Iterator[Event]:
    own = set(signal.case_ids)
    for notice in home.records.scan(Notice, source=signal.source):
        if told := [each.case_id for each in notice.cases if each.drug == signal.drug and each.case_id in own]:
            yield Event(notice.at, f"Notice of {counted(len(told), 'case')}", text=some(told, _NAMED))


def _judgements(home: Home, signal: Signal) -> Iterator[Event]:
    for review in home.records.scan(CaseReview, signal_id=signal.id):
        for each in review.judgements:
            text = "\n".join(filter(None, (each.excluded, each.comment)))
            yield Event(each.at, f"Case {review.case_id}: {each.category or 'excluded'}", each.actor, text)


def _report_events(entries: Iterable[AuditEntry], reports: Iterable[Draft]) -> list[Event]:
    names = {report.id: f"{report.id} ({report.form})" for report in reports}
    return [
        Event(entry.at, f"{names[entry.subject]} {entry.action.removeprefix('report ')}", entry.actor, _detail(entry))
        for entry in entries
        if entry.subject in names and entry.action != "report read"
    ]


def _detail(entry: AuditEntry) -> str:
    detail = entry.new.get("detail") if isinstance(entry.new, dict) else None
    if isinstance(detail, dict) and "meaning" in detail:
        return f"{detail.get('name')}, for {detail['meaning']}"
    return _in_words(detail)


def _entries(home: Home, subjects: Sequence[str]) -> list[AuditEntry]:
    return list(home.records.scan(AuditEntry, subject=subjects))


def _durations(spans: Iterable[Span], now: datetime) -> list[Block]:
    rows = [
        [name, _time(start), _time(end) if end else "still open", _duration((end or now) - start)]
        for name, start, end in spans
    ]
    table = Table(header=["Stage", "From", "To", "Took"], rows=rows, widths=[7, 2, 2, 1.5], align="lllr")
    return [Heading(text="How long each stage took"), table]


def _steps(events: Iterable[Event]) -> list[Block]:
    ordered = sorted(events, key=lambda event: event.at)
    rows = [
        [_time(event.at), _duration(event.at - before.at), event.actor or "PHAROS", event.what, event.text]
        for before, event in pairwise([*ordered[:1], *ordered])
    ]
    header = ["When", "After", "Who", "What", "Details"]
    return [Heading(text="Every step"), Table(header=header, rows=rows, widths=[2, 1.3, 1.6, 4, 6], align="lrlll")]


def _log(entries: Sequence[AuditEntry]) -> list[Block]:
    rows = [
        [
            *(str(int(entry.id)), _time(entry.at), entry.actor, entry.action),
            " → ".join(filter(None, (_in_words(entry.old), _in_words(entry.new)))),
            *(str(entry.cutoff or ""), entry.settings, entry.hash[:12]),
        ]
        for entry in entries
    ]
    header = ["Entry", "When", "Who", "What", "Values", "Data to", "Settings", "Hash"]
    return [
        Heading(text="In the audit log"),
        Paragraph(text="The command “pharos audit verify” checks the whole chain. Hashes are cut short.", style="note"),
        Table(header=header, rows=rows, widths=[0.8, 2, 1.4, 2, 5.5, 1.4, 2.2, 1.7], align="rlllllll"),
    ]


def _file(
    home: Home, id: str, title: str, blocks: list[Block], entries: Sequence[AuditEntry], format: Format, actor: str
) -> bytes:
    now, head = home.clock(), home.audit.head()
    lines = [f"{id}, printed for {actor} on {moment(now)}. All times are in UTC."]
    lines += [f"The audit log then ended with entry {int(head.id)}, hash {head.hash}."] if head else []
    stamp = Stamp(
        title=title, approved=True, standing="TRAIL", lines=lines, footer=["Holds patient-level data", id], at=now
    )
    part = Part(title=title, running=id, landscape=True, blocks=[*blocks, *_log(entries)])
    file = to_file(home, Document(parts=[part]), stamp, format)
    home.audit.append(home.audit.event(actor, "trail read", id, new={"format": format}))
    return file


def _in_words(value: JsonValue) -> str:
    if isinstance(value, dict):
        return "; ".join(
            f"{name.replace('_', ' ')}: {text}" for name, each in value.items() if (text := _in_words(each))
        )
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else _HASH.sub("…", str(value))


def _time(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M}"
