"""A document as it is read and printed: with people's text in the place of its gaps."""

import re
from collections.abc import Sequence

from pharos.documents.description import GAP, TOO_LONG, Block, Boxes, Document, Item, Paragraph, Table
from pharos.documents.sections import Section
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
    return document


def words(edit: Edit, wanted: str = "") -> str:
    """`wanted` says what is unknown or does not apply, where the rest of a box is known."""
    if edit.answer == "text":
        return edit.text
    return f"{edit.answer.capitalize()}{f' ({wanted})' if wanted else ''}: {edit.text}"


def account_of(edit: Edit) -> str:
    """What an edit did, for a history."""
    ticks = [f"{'Ticked' if on else 'Unticked'} “{name}”." for name, on in (edit.ticks or {}).items()]
    return "\n".join(filter(None, [" ".join(ticks), words(edit)])) or "(emptied)"


def _paragraphs(edit: Edit, label: str, moved: bool) -> list[Block]:
    texts = re.split(r"\n\s*\n", words(edit))
    blocks: list[Block] = [Paragraph(text=text, label="" if n else label) for n, text in enumerate(texts)]
    return [*blocks, Paragraph(text=_CONFIRM, style="gap")] if moved else blocks


def _fill(item: Item, edit: Edit, section: Section) -> None:
    """What the data gave stays, unless it was there to be shortened."""
    added = words(edit, section.prompt if item.text or any(section.choices.values()) else "")
    item.choices = list(section.boxes.items())
    # Formats 1 and 2 have the ticks in the text.
    if {each.strip().casefold() for each in added.split(";")} == {name.casefold() for name, on in item.choices if on}:
        added = ""
    kept = "" if item.gap.startswith(TOO_LONG) and edit.answer == "text" else item.text
    item.text = "\n".join(filter(None, [kept, added]))
    item.gap = f"{GAP}: {_CONFIRM}" if section.moved else ""
