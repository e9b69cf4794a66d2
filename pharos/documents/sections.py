"""A document's sections: each of its gaps, what people have written there, and the document filled in with that.

They are found in the description, so a gap in a team's own template is a section like any other.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile

from pharos.common.errors import NotFound
from pharos.common.iterables import grouped
from pharos.common.wording import some
from pharos.documents.description import (
    GAP,
    TOO_LONG,
    Band,
    Block,
    Boxes,
    Document,
    DocumentPart,
    Heading,
    Item,
    Paragraph,
    Table,
)
from pharos.records.draft import Edit

BlockPath = tuple[int, ...]
"""Indices of the part and the block, followed by that of the box, or those of the row and the cell."""

# Of each of these sets, only one box can be ticked.
_ALTERNATIVES = (
    {"Yes", "No", "Unknown", "Doesn't apply", "NA"},
    {"Male", "Female"},
    {"Initial", "Follow-up", "Follow-up #"},
    {"5-day", "7-day", "15-day", "30-day", "Non-expedited (periodic)"},
)
_CONFIRM = "confirm or rewrite this text, since the data behind it has changed."
_NUMBERED = re.compile(r"([A-Z]?\d[\w.+– ]*?)\. |(\d[\d.]*) ")


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    # What is wanted there.
    prompt: str
    place: BlockPath
    # A hash of the drafted content that the section comments on, and that content's main figures in words.
    basis: str
    figures: str = ""
    # It must be written, and cannot be marked unknown or not applicable.
    conclusion: bool = False
    # It may be left as it was drafted.
    optional: bool = False
    # On a form: its boxes, and whether the data ticks each.
    choices: Mapping[str, bool] = field(default_factory=dict)
    history: Sequence[Edit] = ()

    @property
    def written(self) -> Edit | None:
        return self.history[-1] if self.history and not self.history[-1].empty else None

    @property
    def boxes(self) -> dict[str, bool]:
        """Its boxes as they are printed."""
        if self.written and self.written.ticks is None and self.choices:
            # Formats 1 and 2 named the ticked boxes in the text. Read it as they did, so that signed reports print the
            # same.
            named = {re.sub(r"(?<=#)\s*\d+$", "", each.strip().casefold()) for each in self.written.text.split(";")}
            return {
                name: on or (self.written.answer == "text" and name.casefold() in named)
                for name, on in self.choices.items()
            }
        return ticked(self.choices, (self.written and self.written.ticks) or {})

    @property
    def to_do(self) -> bool:
        return self.state in ("gap", "moved")

    @property
    def moved(self) -> bool:
        """Whether the content that it comments on has changed since it was written."""
        return self.written is not None and self.written.basis != self.basis

    @property
    def state(self) -> str:
        if not self.written:
            return "optional" if self.optional else "gap"
        return "moved" if self.moved else "written" if self.written.answer == "text" else self.written.answer

    @property
    def writers(self) -> set[str]:
        """Everyone who edited it since it was last empty, so that a small edit does not hide the original writer."""
        return {edit.by.lower() for edit in takewhile(lambda edit: not edit.empty, reversed(self.history))}


def sections(document: Document, edits: Iterable[Edit] = ()) -> list[Section]:
    """The document's sections in order, each with its edits."""
    history = grouped(edits, lambda edit: edit.key)
    found: dict[str, Section] = {}
    for number, part in enumerate(document.parts):
        for section in _of_part(number, part):
            name = _slug(f"{part.key} {section.key}")
            key = next(key for n in count(1) if (key := f"{name}-{n}" if n > 1 else name) not in found)
            found[key] = replace(section, key=key, history=history[key])
    return list(found.values())


def pick(found: Sequence[Section], keys: Sequence[str]) -> list[Section]:
    """The sections with these keys. Raises `NotFound` for an unknown key."""
    by_key = {section.key: section for section in found}
    if unknown := [key for key in keys if key not in by_key]:
        raise NotFound(f"The report has no section `{unknown[0]}`. It has: {some(list(by_key), 40) or 'none'}.")
    return [by_key[key] for key in keys]


def ticked(boxes: Mapping[str, bool], ticks: Mapping[str, bool]) -> dict[str, bool]:
    """The boxes after these changes. Ticking one clears its alternatives."""
    cleared = {other for name, on in ticks.items() if on for other in alternatives(name)}
    return {name: ticks.get(name, on and name not in cleared) for name, on in boxes.items()}


def alternatives(box: str) -> set[str]:
    return next((names - {box} for names in _ALTERNATIVES if box in names), set())


def filled(document: Document, sections: Sequence[Section]) -> Document:
    """The document as it is read and printed, with people's text in the place of its gaps."""
    written = [(section, section.written) for section in sections if section.written]
    if not written:
        return document
    document = document.model_copy(deep=True)
    # From the end, since one gap can become several paragraphs.
    for section, edit in reversed(written):
        part, number, *inner = section.place
        blocks = document.parts[part].blocks
        match block := blocks[number]:
            case Boxes():
                _fill(block.items[inner[0]], edit, section)
            case Table():
                block.rows[inner[0]][inner[1]] = (
                    f"[{GAP}: {_CONFIRM} {_answer(edit)}]" if section.moved else _answer(edit)
                )
            case Paragraph():
                blocks[number : number + 1] = _paragraphs(edit, block.label, section.moved)
    return document


def describe_edit(edit: Edit) -> str:
    """What an edit did, in words, for a section's history."""
    ticks = [f"{'Ticked' if on else 'Unticked'} “{name}”." for name, on in (edit.ticks or {}).items()]
    return "\n".join(filter(None, [" ".join(ticks), _answer(edit)])) or "(emptied)"


def _of_part(number: int, part: DocumentPart) -> Iterator[Section]:
    """The sections of one part, before their keys are made unique."""
    whole = _digest(part.running, *(block for block in part.blocks if not _is_gap(block)))
    is_form = any(isinstance(block, Band) for block in part.blocks)
    heading, band, under = part.title, "", list[Block]()
    for place, block in (((number, n), block) for n, block in enumerate(part.blocks)):
        match block:
            case Heading():
                heading, under = block.text, []
            case Band():
                band = block.text if block.minor else ""
            case Paragraph(style="gap"):
                conclusion = block.conclusion or "conclusion" in heading.lower()
                title = block.label or heading
                basis = _digest(part.running, *([block.figures] if block.figures else [whole] if conclusion else under))
                yield Section(block.key or _name(title), title, block.text, place, basis, block.figures, conclusion)
            case Boxes():
                # A follow-up can bear on any box of its case's form.
                basis = whole if is_form else _digest(part.running, block)
                where = [part.key and f"Case {part.key}", band]
                for n, item in enumerate(block.items):
                    if item.gap or item.optional:
                        yield _of_item(item, ", ".join(filter(None, [*where, item.label])), (*place, n), basis)
            case Table():
                yield from _of_table(block, place)
        if not isinstance(block, Heading) and not _is_gap(block):
            under.append(block)


def _of_item(item: Item, title: str, place: BlockPath, basis: str) -> Section:
    key, prompt = item.key or _name(item.label), item.gap.removeprefix(GAP).removeprefix(": ")
    return Section(key, title, prompt, place, basis, optional=not item.gap, choices=dict(item.choices))


def _of_table(table: Table, place: BlockPath) -> Iterator[Section]:
    for r, row in enumerate(table.rows):
        for c, cell in enumerate(row):
            if cell.startswith(f"[{GAP}"):
                title = f"{row[0]}: {table.header[c]}"
                yield Section(title, title, "", (*place, r, c), _digest(*row))


def _is_gap(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.style == "gap"


def _name(title: str) -> str:
    """The title's leading number, such as `16.1` or `G8`, or else the whole title."""
    found = _NUMBERED.match(title)
    return (found[1] or found[2]) if found else title


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text.lower()).strip("-.") or "section"


def _digest(*things: str | Block) -> str:
    texts = (each if isinstance(each, str) else each.model_dump_json(exclude_defaults=True) for each in things)
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


def _answer(edit: Edit, wanted: str = "") -> str:
    """The edit as printed. `wanted` names the part that is unknown or not applicable, if the box has other content."""
    if edit.answer == "text":
        return edit.text
    return f"{edit.answer.capitalize()}{f' ({wanted})' if wanted else ''}: {edit.text}"


def _paragraphs(edit: Edit, label: str, moved: bool) -> list[Block]:
    texts = re.split(r"\n\s*\n", _answer(edit))
    blocks: list[Block] = [Paragraph(text=text, label="" if n else label) for n, text in enumerate(texts)]
    return [*blocks, Paragraph(text=_CONFIRM, style="gap")] if moved else blocks


def _fill(item: Item, edit: Edit, section: Section) -> None:
    """Write the edit into a form's box. Text from the data stays, unless the gap asked for it to be shortened."""
    added = _answer(edit, section.prompt if item.text or any(section.choices.values()) else "")
    item.choices = list(section.boxes.items())
    # Formats 1 and 2 have the ticks in the text.
    if {each.strip().casefold() for each in added.split(";")} == {name.casefold() for name, on in item.choices if on}:
        added = ""
    kept = "" if item.gap.startswith(TOO_LONG) and edit.answer == "text" else item.text
    item.text = "\n".join(filter(None, [kept, added]))
    item.gap = f"{GAP}: {_CONFIRM}" if section.moved else ""
