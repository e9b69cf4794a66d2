"""A document as it is read and printed: with people's text in the place of its gaps."""

import re
from collections import defaultdict
from collections.abc import Sequence

from pharos.documents.description import GAP, TOO_LONG, Block, Boxes, Document, Item, Paragraph, Part, Table
from pharos.documents.sections import Section
from pharos.documents.wording import day
from pharos.records.draft import Edit

_CONFIRM = "confirm or rewrite this, as what it was written on has changed."


def filled(document: Document, sections: Sequence[Section]) -> Document:
    """It holds only the usual blocks, so a team's own layout prints it."""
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
                block.rows[inner[0]][inner[1]] = f"[{GAP}: {_CONFIRM} {words(edit)}]" if section.moved else words(edit)
            case Paragraph():
                blocks[number : number + 1] = _paragraphs(edit, block.label, section.moved)
    document.parts.append(_credits([edit for _, edit in written], document.parts[0].title))
    return document


def words(edit: Edit, wanted: str = "") -> str:
    """`wanted` says what is unknown or does not apply, where the rest of a box is known."""
    if edit.answer == "text":
        return edit.text
    return f"{edit.answer.capitalize()}{f' ({wanted})' if wanted else ''}: {edit.text}"


def _paragraphs(edit: Edit, label: str, moved: bool) -> list[Block]:
    texts = re.split(r"\n\s*\n", words(edit))
    blocks: list[Block] = [Paragraph(text=text, label="" if n else label) for n, text in enumerate(texts)]
    return [*blocks, Paragraph(text=_CONFIRM, style="gap")] if moved else blocks


def _fill(item: Item, edit: Edit, section: Section) -> None:
    """A choice that is written out is ticked. What the data gave stays, unless it was there to be shortened."""
    partly_known = item.text or any(on for _, on in item.choices)
    names, rest = {name.casefold() for name, _ in item.choices}, words(edit, section.prompt if partly_known else "")
    said = {each.strip().casefold() for each in rest.split(";")}
    numbered = {re.sub(r"(?<=#)\s*\d+$", "", each) for each in said}
    item.choices = [(name, on or name.casefold() in numbered) for name, on in item.choices]
    if said <= names and len(said) == sum(on for _, on in item.choices):
        rest = ""
    kept = "" if item.gap.startswith(TOO_LONG) and edit.answer == "text" else item.text
    item.text = "\n".join(filter(None, [kept, rest]))
    item.gap = f"{GAP}: {_CONFIRM}" if section.moved else ""


def _credits(edits: Sequence[Edit], running: str) -> Part:
    titles = defaultdict(list)
    for edit in edits:
        titles[edit.at.date(), edit.by].append(edit.title)
    rows = [
        [by, day(on), "; ".join(titles[on, by]) if len(titles) > 1 else "All that are written"]
        for on, by in sorted(titles)
    ]
    table = Table(header=["Last written by", "On", "Sections"], rows=rows, widths=[1.6, 1.2, 7], align="lll")
    return Part(title="Who wrote what", running=running.partition(":")[0], blocks=[table])
