"""Storing and finding reports. A change of content makes a new version, and only the latest version is live."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from pydantic import JsonValue

from pharos.common.errors import Busy, Conflict, EngineError, NotFound
from pharos.common.iterables import grouped
from pharos.documents.description import Document
from pharos.documents.outdated import outdated
from pharos.documents.sections import Section, sections
from pharos.home import Home
from pharos.records.draft import Draft, DraftState, Edit, Form, content_hash
from pharos.records.source import Period, Source

ATTEMPTS = 20
# The actor of what the run drafts by itself.
SCRIBE = "SCRIBE"

_BULK = ("content", "edits")
_SUBJECT = {
    *("series", "form", "title", "source", "drug", "signal_id", "case_id", "period"),
    *("cutoff", "data_cut", "positions"),
}
# The fields that a new version copies from an unapproved one.
_UNFINISHED = {"submitted_by", "withdrawn_by", "returned", "returned_by", "returned_at", "send_backs", "carried_from"}


@dataclass(frozen=True)
class NewDraft:
    """A document that is not stored yet. `subject` tells it from others of its form and source."""

    form: Form
    subject: str
    title: str
    document: Document
    source: str
    cutoff: date | None
    data_cut: str
    drug: str | None = None
    signal_id: str | None = None
    case_id: str | None = None
    period: Period | None = None
    positions: dict[str, int] = field(default_factory=dict)
    # It quotes a reviewer, whose words may name a case.
    quotes_reviewers: bool = False
    # The series of a stored report that it continues.
    continues: str | None = None

    @property
    def series(self) -> str:
        source = "" if self.signal_id and not self.case_id else self.source
        hashed = hashlib.sha256(f"{self.form}\n{source}\n{self.subject}".encode()).hexdigest()
        return self.continues or f"R-{hashed[:10].upper()}"


def require_finished(source: Source) -> None:
    if source.unfinished:
        raise Busy(f"An ingest into {source.id} is not finished, so a draft could not name its data cut.")


def save_drafts(
    home: Home, drafts: Sequence[NewDraft], actor: str, *, anew: bool = False, text_from: Draft | None = None
) -> list[Draft]:
    """Store the drafts, and return the current version of each.

    A draft that says the same as the stored version changes nothing. Otherwise it becomes a new version, with the text
    that people wrote. `anew` is "Draft again": it also replaces an approved version, or one that someone else has
    submitted. A first version takes its text from `text_from`.
    """
    kept: dict[str, Draft] = {}
    drafts = [replace(draft, continues=_continued(home, draft)) for draft in drafts]
    waiting = {draft.series: draft for draft in drafts}
    for _ in range(ATTEMPTS):
        if not waiting:
            return [kept[draft.series] for draft in drafts]
        stored = grouped(reports(home, series=list(waiting)), lambda report: report.series)
        changed: list[tuple[Draft | None, Draft]] = []
        for series, draft in waiting.items():
            listed = current(stored[series])
            last = home.records.require(Draft, listed.id) if listed else None
            stands = last and (last.state.live or (last.state == DraftState.APPROVED and not anew))
            if last and stands and last.content == draft.document.model_dump_json():
                kept[series] = _checked(home, last, draft)
            elif last and last.state.waiting and last.submitted_by != actor and not anew:
                kept[series] = last
            else:
                version = stored[series][0].version + 1 if stored[series] else 1
                kept[series] = _composed(home, draft, version, last, text_from, actor)
                changed.append((last, kept[series]))
        waiting = {report.series: waiting[report.series] for report in save(home, changed, actor)}
    raise Conflict("Others keep drafting the same document; try again.")


def _continued(home: Home, draft: NewDraft) -> str | None:
    """The stored series that this draft continues, even after a rename or a merge. Prefer one with written text."""
    if draft.signal_id and not draft.case_id:
        alike = [each for each in reports(home, signal_id=draft.signal_id, form=draft.form) if not each.case_id]
    else:
        stored = reports(home, drug=draft.drug, form=draft.form, source=draft.source) if draft.drug else []
        alike = [each for each in stored if (each.case_id, each.period) == (draft.case_id, draft.period)]
    return max(alike, key=lambda each: bool(each.writers or each.signatures)).series if alike else None


def save(home: Home, pairs: Sequence[tuple[Draft | None, Draft]], actor: str) -> list[Draft]:
    """Store each version in the place of the one before it. Returns those where someone else came first.

    The earlier one is closed first, so that text or a signature cannot land on it after it was copied.
    """
    closing = []
    for last, report in pairs:
        if last and last.state.live:
            old, last.state = last.state, DraftState.SUPERSEDED
            log_step(home, last, actor, "report superseded", old, report.id)
            closing.append(last)
    lost = {report.series for report in home.records.save_all(closing)}
    home.audit.settle([report for report in closing if report.series not in lost])
    lost |= {report.series for report in home.records.save_all([each for _, each in pairs if each.series not in lost])}
    home.audit.settle([report for _, report in pairs if report.series not in lost])
    return [report for _, report in pairs if report.series in lost]


def log_step(home: Home, report: Draft, actor: str, action: str, old: DraftState, detail: JsonValue) -> None:
    """Add the audit event for a step that took the report from the `old` state to its present one."""
    new: JsonValue = {"state": report.state, "detail": detail}
    event = home.audit.event(actor, action, report.id, old={"state": old}, new=new, cutoff=report.cutoff)
    report.pending_audit.append(event)


def reports(home: Home, state: str | Sequence[str] = (), **where: str | Sequence[str]) -> list[Draft]:
    """Reports without content or edits, newest first. Filter by `state`, `signal_id`, `series`, `drug` or `form`."""
    states = [state] if isinstance(state, str) else state
    if states:
        where = {"series": sorted({each.series for each in home.records.scan(Draft, _BULK, state=states, **where)})}
    found = sorted(home.records.scan(Draft, _BULK, **where), key=lambda report: -report.version)
    newest = {report.series: report for report in reversed(found)}
    for report in found:
        # Format 1 left earlier versions open.
        if report.state.live and report is not newest[report.series]:
            report.state = DraftState.SUPERSEDED
    found = [report for report in found if not states or report.state in states]
    # Versions of one series stay in order even where two machines' clocks disagree.
    return sorted(found, key=lambda report: (-newest[report.series].created_at.timestamp(), report.series))


def matching(found: Sequence[Draft], words: str) -> list[Draft]:
    """The reports that have all these words in their title, ids, source, state or people's names."""

    def text(report: Draft) -> str:
        people = (report.created_by, *report.authors, *report.writers, *(each.name for each in report.signatures))
        about = (report.caption, report.id, report.signal_id or "", report.source, report.state)
        return " ".join((*about, *people)).casefold()

    return [report for report in found if all(word in text(report) for word in words.casefold().split())]


def current(versions: Sequence[Draft]) -> Draft | None:
    """The version in force: the newest or, if that was discarded, the last approved. `versions` are newest first."""
    if versions and versions[0].state != DraftState.DISCARDED:
        return versions[0]
    return next((report for report in versions if report.state == DraftState.APPROVED), None)


def latest(home: Home, series: str) -> Draft:
    """The current version, or else the discarded one."""
    if not (versions := reports(home, series=series)):
        raise NotFound(f"There is no report {series}.")
    return intact(home.records.require(Draft, (current(versions) or versions[0]).id))


def find(home: Home, name: str) -> Draft:
    """A version by its id, as a person may type it. An id without its version means the latest."""
    series, _, version = name.strip().upper().partition("-V")
    if not version:
        return latest(home, series)
    if report := home.records.get(Draft, f"{series}-v{version}"):
        return report
    raise NotFound(f"There is no report {name}.")


def intact(report: Draft) -> Draft:
    """Return the report, or raise if its content differs from what was hashed and signed."""
    hashes = {report.content_hash, *(signature.content_hash for signature in report.signatures)}
    if hashes != {content_hash(report.content, report.edits)}:
        raise EngineError(f"Report {report.id} does not match its content hash: it was changed outside PHAROS.")
    return report


def document_of(report: Draft) -> Document:
    """The document as drafted, with its gaps unfilled. The report must have been read with its content."""
    return Document.model_validate_json(intact(report).content)


def sections_of(report: Draft, edits: Sequence[Edit] | None = None) -> list[Section]:
    return sections(document_of(report), report.edits if edits is None else edits)


def successor(home: Home, last: Draft, actor: str) -> Draft:
    """The next version, with the same content and text. It is not stored yet."""
    facts = last.model_dump(include=_SUBJECT | {"content", "patient_level", "checked_cut"})
    facts |= {"version": last.version + 1, "checked_at": last.checked_at or last.created_at}
    return _version(home, facts, last, last.edits, actor)


def add_edits(report: Draft, edits: Sequence[Edit]) -> None:
    report.edits = [*report.edits, *edits]
    report.content_hash = content_hash(report.content, report.edits)
    found = sections_of(report)
    report.gaps, report.moved = sum(each.state == "gap" for each in found), sum(each.moved for each in found)
    report.writers = sorted({name for section in found for name in section.writers})
    # Whatever a person writes may name a case.
    report.patient_level = report.patient_level or bool(report.edits)


def _checked(home: Home, report: Draft, draft: NewDraft) -> Draft:
    """Record that redrafting gave the same content, so that the report no longer shows as outdated."""

    def change(stored: Draft) -> None:
        stored.checked_at, stored.checked_cut, stored.positions = home.clock(), draft.data_cut, draft.positions

    return home.records.update(Draft, report.id, change) if outdated(home, report) else report


def _composed(
    home: Home, draft: NewDraft, version: int, last: Draft | None, text_from: Draft | None, actor: str
) -> Draft:
    """A new version of a draft, with the edits of its `last` version or else the text of `text_from`."""
    facts = {name: getattr(draft, name) for name in _SUBJECT} | {
        "version": version,
        "content": draft.document.model_dump_json(),
        "patient_level": bool(draft.document.case_ids) or draft.quotes_reviewers,
    }
    if last:
        return _version(home, facts, last, intact(last).edits, actor)
    carried = [section.written for section in sections_of(text_from) if section.written] if text_from else []
    return _version(
        home, facts | {"carried_from": text_from.id if text_from and carried else None}, None, carried, actor
    )


def _version(home: Home, facts: dict[str, object], last: Draft | None, edits: Sequence[Edit], actor: str) -> Draft:
    """Build an unsaved version from `facts`, with its edits, its workers and its audit event."""
    workers = set() if actor == SCRIBE else {actor.lower()}
    if last and last.state != DraftState.APPROVED:
        workers.update(last.authors)
        facts = facts | last.model_dump(include=_UNFINISHED) | ({"withdrawn_by": actor} if last.state.waiting else {})
    made = {"id": f"{facts['series']}-v{facts['version']}", "created_at": home.clock(), "created_by": actor}
    report = Draft.model_validate(facts | made | {"workers": sorted(workers), "content_hash": ""})
    add_edits(report, edits)
    logged = report.model_dump(mode="json", include={"form", "signal_id", "drug", "data_cut", "content_hash"})
    report.pending_audit = [home.audit.event(actor, "report drafted", report.id, new=logged, cutoff=report.cutoff)]
    return report
