"""Writing a report's sections. The caller has checked who `actor` is."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from pharos.common.errors import Conflict, UsageError
from pharos.common.wording import some
from pharos.documents import store
from pharos.documents.description import writable
from pharos.documents.sections import Section, alternatives, pick, ticked
from pharos.home import Home
from pharos.records.draft import AnswerKind, Draft, DraftState, Edit

MAX_TEXT = 50_000


@dataclass(frozen=True)
class SectionEntry:
    """What a person puts in a section. For `unknown` and `not applicable` the text is the reason."""

    text: str = ""
    answer: AnswerKind = "text"
    # The boxes of a form to tick or untick, by name.
    ticks: Mapping[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, section: Section) -> "SectionEntry":
        """What the section holds now."""
        edit = section.written
        return cls(edit.text if edit else "", edit.answer if edit else "text", section.boxes)


@dataclass(frozen=True)
class SectionChanges:
    """The changes in one press of Save. They are stored together or not at all."""

    entries: Mapping[str, SectionEntry]
    # The sections whose text still holds, though their figures have moved.
    confirm: Sequence[str] = ()
    # `rest` fills every other empty section, and `confirm_rest` confirms every other moved one. Both skip conclusions.
    rest: SectionEntry | None = None
    confirm_rest: bool = False


def write(home: Home, report_id: str, changes: SectionChanges, actor: str, seen: int | None = None) -> Draft:
    """Save the changes, and return the live version, which may be newer than the one that the writer opened.

    `seen` is how many edits the writer's copy had. A section that someone has changed since then is refused.
    """
    read = home.records.require(Draft, report_id)
    for _ in range(store.ATTEMPTS):
        live = store.latest(home, read.series)
        if live.state == DraftState.APPROVED:
            raise Conflict(f"Report {live.id} was approved and cannot change. Draft it again for a new version.")
        if DraftState.DISCARDED in (read.state, live.state):
            raise Conflict(f"Report {read.id} was discarded. Draft it again for a new version.")
        # The text rests on the figures that the writer saw, and so is flagged if the live version's differ.
        edits = _edits(home, store.sections_of(read, live.edits), changes, actor, live.edits, seen)
        if not edits:
            return live
        report = store.successor(home, live, actor) if live.sealed else live
        report.workers = sorted({*report.authors, actor.lower()})
        store.add_edits(report, edits)
        facts: JsonValue = {
            "sections": {edit.key: _logged(edit) for edit in edits},
            "content_hash": report.content_hash,
        }
        report.pending_audit.append(home.audit.event(actor, "report written", report.id, new=facts, cutoff=read.cutoff))
        if not store.save(home, [(live if live.sealed else None, report)], actor):
            return report
    raise Conflict(f"Others keep changing report {read.series}; try again.")


def altered(entries: Mapping[str, SectionEntry], shown: Sequence[Section]) -> dict[str, SectionEntry]:
    """The entries that differ from what was `shown`. A form sends back every section, changed or not."""
    before = {section.key: SectionEntry.of(section) for section in shown}

    def same(entry: SectionEntry, old: SectionEntry) -> bool:
        return (_tidy(entry.text), entry.answer) == (old.text, old.answer) and entry.ticks in ({}, old.ticks)

    return {key: entry for key, entry in entries.items() if key not in before or not same(entry, before[key])}


def _edits(
    home: Home,
    sections: Sequence[Section],
    changes: SectionChanges,
    actor: str,
    stored: Sequence[Edit],
    seen: int | None,
) -> list[Edit]:
    """The edits that these changes make. Raises `Conflict` for a section that was edited after the `seen` ones."""
    pick(sections, [*changes.entries, *changes.confirm])
    unseen = {edit.key: edit for edit in stored[seen:]} if seen is not None else {}
    edits = []
    for section in sections:
        if not (asked := _entry_for(section, changes, section.key in unseen)):
            continue
        entry = _resolved(section, asked)
        if entry == SectionEntry.of(section) and not section.moved:
            continue
        if other := unseen.get(section.key):
            raise Conflict(f"{other.by} changed “{section.title}” while you were writing. Read that, then save again.")
        _check(section, entry)
        facts = {"key": section.key, "title": section.title, "basis": section.basis, "figures": section.figures}
        # Only the writer's own changes are kept, so that a box which a follow-up ticks still shows.
        changed = {name: on for name, on in entry.ticks.items() if on != section.choices[name]}
        ticks = changed if section.choices else None
        edits.append(Edit(**facts, answer=entry.answer, text=entry.text, ticks=ticks, by=actor, at=home.clock()))
    return edits


def _entry_for(section: Section, changes: SectionChanges, unseen: bool) -> SectionEntry | None:
    """What `changes` puts in this section, if anything. `unseen` means that someone else has edited it meanwhile."""
    if section.key in changes.entries:
        return changes.entries[section.key]
    if section.key in changes.confirm:
        if not section.written:
            raise UsageError(f"“{section.title}” is empty, so there is nothing to confirm.")
        return SectionEntry.of(section)
    if section.conclusion or unseen:
        return None
    if section.written:
        return SectionEntry.of(section) if changes.confirm_rest else None
    return None if section.optional else changes.rest


def _resolved(section: Section, entry: SectionEntry) -> SectionEntry:
    """The entry with tidy text and the state of every box. Text that names boxes ("15-day, Initial") ticks them."""
    text, boxes = _tidy(entry.text), {name.casefold(): name for name in section.choices}
    if unknown := [name for name in entry.ticks if name.casefold() not in boxes]:
        raise UsageError(
            f"“{section.title}” has no box “{unknown[0]}”. It has: {some(list(section.choices), 20) or 'none'}."
        )
    if not (text or entry.ticks):
        return SectionEntry("", entry.answer, dict(section.choices))
    now, asked = section.boxes, {boxes[name.casefold()]: on for name, on in entry.ticks.items()}
    ticks = {name: on for name, on in asked.items() if on != now[name]}
    if boxes and entry.answer == "text" and text != SectionEntry.of(section).text:
        pieces = [piece.strip().casefold() for piece in re.split("[,;]", text)]
        names = (re.sub(r"(?<=#)\s*\d+$", "", piece) for piece in pieces)
        ticks |= {boxes[name]: True for name in names if name in boxes}
        # Text that changes no box is kept, as it is the writer's only answer.
        if all(piece in boxes for piece in pieces) and ticked(now, ticks) != section.choices:
            text = ""
    wanted = [name for name, on in (asked | ticks).items() if on]
    for name in (name for name in wanted if name in ticks or not section.choices[name]):
        if rivals := [other for other in wanted if other in alternatives(name)]:
            raise UsageError(f"In “{section.title}”, tick either “{name}” or “{rivals[0]}”.")
    return SectionEntry(text, entry.answer, ticked(now, ticks))


def _tidy(text: str) -> str:
    return writable("\n".join(text.splitlines()))


def _check(section: Section, entry: SectionEntry) -> None:
    if len(entry.text) > MAX_TEXT:
        raise UsageError(f"“{section.title}” has {len(entry.text):,} characters; the limit is {MAX_TEXT:,}.")
    if entry.answer != "text" and section.conclusion:
        raise UsageError(f"“{section.title}” is a conclusion. It must be written, and cannot be {entry.answer}.")
    if entry.answer != "text" and not entry.text:
        raise UsageError(f"Give the reason why “{section.title}” is {entry.answer}.")


def _logged(edit: Edit) -> JsonValue:
    """The edit as the audit log has it: only a hash of the text, since that may name a case."""
    if edit.empty:
        return "emptied"
    return {"answer": edit.answer, "sha256": hashlib.sha256(edit.text.encode()).hexdigest()}
