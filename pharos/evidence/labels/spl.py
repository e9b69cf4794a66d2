"""A label in FDA's Structured Product Labeling XML."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from pharos.common.errors import InputError
from pharos.evidence.labels.sections import SECTIONS
from pharos.records.evidence import Label, Passage

_HL7 = "{urn:hl7-org:v3}"
_BLOCKS = {_HL7 + tag for tag in ("title", "paragraph", "item", "tr", "caption", "section", "footnote")}
_SPACED = {_HL7 + tag for tag in ("td", "th", "br", "sup")}
_BREAK = "\0"


def read_spl(path: Path) -> Label:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(path, f"it is not well-formed XML: {error.msg}", error.lineno) from error
    passages = [
        Passage(section=section.name, text=" ".join(block.split()))
        for section in SECTIONS
        for code in root.iterfind(f".//{_HL7}structuredBody/*/{_HL7}section/{_HL7}code[@code='{section.loinc}']/..")
        for block in "".join(_text(code)).split(_BREAK)
        if block.strip()
    ]
    if not passages:
        raise InputError(path, "it is not an SPL label with warnings or adverse reactions")
    version = root.find(f"{_HL7}versionNumber")
    title = path.name if version is None else f"{path.name}, version {version.get('value')}"
    return Label(id=path.name, title=title, passages=passages)


def _text(element: etree._Element, in_row: bool = False) -> Iterator[str]:
    """The text, with a break around each block. A table's row is one block, so that a term keeps its figures."""
    block = element.tag in _BLOCKS
    edge = _BREAK if block and not in_row else " " if block or element.tag in _SPACED else ""
    yield edge + (element.text or "")
    for child in element:
        yield from _text(child, in_row or element.tag == f"{_HL7}tr")
        yield child.tail or ""
    yield edge
