"""Writing a report's sections. The caller has checked who `actor` is."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from pharos.common.errors import Conflict, UsageError
from pharos.documents import store
from pharos.documents.description import writable
from pharos.documents.sections import Section, pick
from pharos.home import Home
from pharos.records.draft import Answer, Draft, DraftState, Edit

MAX_TEXT = 50_000


@dataclass(frozen=True)
class Entry:
    """What a person puts in a section. For `unknown` and `not applicable` the text is the reason."""

    text: str = ""
    answer: Answer = "text"

    @classmethod
    def of(cls, edit: Edit | None) -> "Entry":
        return cls(edit.text, edit.answer) if edit else cls()

    def tidy(self) -> "Entry":
        return Entry(writable("\n".join(self.text.splitlines())), self.answer)


@dataclass(frozen=True)
class Changes:
    """All that one saving asks for. It is saved whole or not at all."""

    entries: Mapping[str, Entry]
    # The sections whose text still holds, though their figures have moved.
    confirm: Sequence[str] = ()
    # These two are for all the remaining sections but conclusions: the empty ones, and the moved ones.
    rest: Entry | None = None
    confirm_rest: bool = False


def write(home: Home, report_id: str, changes: Changes, actor: str, seen: int | None = None) -> Draft:
    """Returns the live version, which takes the text even if it has replaced the one that the writer was reading.

    `seen` is how many edits the writer's copy had. A section that someone has changed since is refused.
    """
    read = home.records.require(Draft, report_id)
    for _ in range(store.ATTEMPTS):
        live = store.latest(home, read.series)
        if live.state == DraftState.APPROVED:
            raise Conflict(f"Report {live.id} was approved and cannot change. Draft it again for a new version.")
        # The text rests on the figures that the writer saw, and so is flagged if the live version's differ.
        edits = _edits(home, store.sections_of(read, live.edits), changes, actor, live.edits, seen)
        if not edits:
            return live
        report = store.successor(home, live, actor) if live.sealed else live
        store.add_edits(report, edits)
        facts: JsonValue = {
            "sections": {edit.key: _logged(edit) for edit in edits},
            "content_hash": report.content_hash,
        }
        report.pending_audit.append(home.audit.event(actor, "report written", report.id, new=facts, cutoff=read.cutoff))
        if not store.save(home, [(live if live.sealed else None, report)], actor):
            return report
    raise Conflict(f"Others keep changing report {read.series}; try again.")


def altered(entries: Mapping[str, Entry], shown: Sequence[Edit]) -> dict[str, Entry]:
    """Of a form that sends every section, those that the person changed."""
    before = {edit.key: edit for edit in shown}
    return {key: entry for key, entry in entries.items() if entry.tidy() != Entry.of(before.get(key))}


def _edits(
    home: Home, sections: Sequence[Section], changes: Changes, actor: str, stored: Sequence[Edit], seen: int | None
) -> list[Edit]:
    pick(sections, [*changes.entries, *changes.confirm])
    unseen = {edit.key: edit for edit in stored[seen:]} if seen is not None else {}
    edits = []
    for section in sections:
        entry = _entry_for(section, changes, section.key in unseen)
        if entry is None or (entry == Entry.of(section.written) and not section.moved):
            continue
        if other := unseen.get(section.key):
            raise Conflict(f"{other.by} changed “{section.title}” while you were writing. Read that, then save again.")
        _check(section, entry)
        facts = {"key": section.key, "title": section.title, "basis": section.basis, "figures": section.figures}
        edits.append(Edit(**facts, answer=entry.answer, text=entry.text, by=actor, at=home.clock()))
    return edits


def _entry_for(section: Section, changes: Changes, unseen: bool) -> Entry | None:
    if section.key in changes.entries:
        return changes.entries[section.key].tidy()
    if section.key in changes.confirm:
        if not section.written:
            raise UsageError(f"“{section.title}” is empty, so there is nothing to confirm.")
        return Entry.of(section.written)
    if section.conclusion or unseen:
        return None
    if section.written:
        return Entry.of(section.written) if changes.confirm_rest else None
    return changes.rest and changes.rest.tidy()


def _check(section: Section, entry: Entry) -> None:
    if len(entry.text) > MAX_TEXT:
        raise UsageError(f"“{section.title}” has {len(entry.text):,} characters; the limit is {MAX_TEXT:,}.")
    if entry.answer != "text" and section.conclusion:
        raise UsageError(f"“{section.title}” is a conclusion. It must be written, and cannot be {entry.answer}.")
    if entry.answer != "text" and not entry.text:
        raise UsageError(f"Give the reason why “{section.title}” is {entry.answer}.")


def _logged(edit: Edit) -> JsonValue:
    """The text may name a case, so the log has only its hash."""
    if not edit.text:
        return "emptied"
    return {"answer": edit.answer, "sha256": hashlib.sha256(edit.text.encode()).hexdigest()}
