"""Reports in the engine: a new version when the content changes, and never a changed one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pharos.common.errors import Conflict, EngineError
from pharos.documents.description import Document
from pharos.home import Home
from pharos.records.draft import Draft, Form, content_hash

_ATTEMPTS = 20


@dataclass(frozen=True)
class Composed:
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
    # A reviewer's reason may name a case.
    quotes_reviewers: bool = False

    @property
    def series(self) -> str:
        return "R-" + hashlib.sha256(f"{self.form}\n{self.source}\n{self.subject}".encode()).hexdigest()[:10].upper()


def keep(home: Home, drafts: Sequence[Composed], actor: str) -> list[Draft]:
    """The current version of each draft: the stored one if it says the same, else a new one."""
    kept: dict[str, Draft] = {}
    waiting = {draft.series: draft for draft in drafts}
    for _ in range(_ATTEMPTS):
        if not waiting:
            return [kept[draft.series] for draft in drafts]
        latest = {report.series: report for report in reversed(reports(home, series=list(waiting)))}
        new = []
        for series, draft in waiting.items():
            last = latest.get(series)
            report = _version(home, draft, last.version + 1 if last else 1, actor)
            if last and last.content_hash == report.content_hash:
                kept[series] = last.model_copy(update={"content": report.content})
            else:
                kept[series] = report
                new.append(report)
        waiting = {report.series: waiting[report.series] for report in home.records.save_all(new)}
        home.audit.settle([report for report in new if report.series not in waiting])
    raise Conflict("Others keep drafting the same document; try again.")


def reports(home: Home, **where: str | Sequence[str]) -> list[Draft]:
    """Newest first, without their content: `reports(home, signal_id=...)`, or by `series`, `drug`, `form`, `state`."""
    found = sorted(home.records.scan(Draft, ("content",), **where), key=lambda report: -report.version)
    # Versions of one series stay in order even where two machines' clocks disagree.
    newest = {report.series: report.created_at for report in reversed(found)}
    return sorted(found, key=lambda report: (-newest[report.series].timestamp(), report.series))


def intact(report: Draft) -> Draft:
    """Refuses content that is not what was hashed and signed."""
    hashes = {report.content_hash, *(signature.content_hash for signature in report.signatures)}
    if hashes != {content_hash(report.content)}:
        raise EngineError(f"Report {report.id} does not match its content hash: it was changed outside PHAROS.")
    return report


def _version(home: Home, draft: Composed, version: int, actor: str) -> Draft:
    content = draft.document.model_dump_json()
    report = Draft(
        id=f"{draft.series}-v{version}",
        series=draft.series,
        version=version,
        form=draft.form,
        title=draft.title,
        source=draft.source,
        drug=draft.drug,
        signal_id=draft.signal_id,
        cutoff=draft.cutoff,
        data_cut=draft.data_cut,
        created_at=home.clock(),
        created_by=actor,
        content=content,
        content_hash=content_hash(content),
        patient_level=bool(draft.document.case_ids) or draft.quotes_reviewers,
    )
    facts = report.model_dump(mode="json", include={"form", "signal_id", "drug", "data_cut", "content_hash"})
    report.pending_audit = [home.audit.event(actor, "report drafted", report.id, new=facts, cutoff=draft.cutoff)]
    return report
