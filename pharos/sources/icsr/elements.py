"""Streaming the reports in an XML file. No DTD is loaded, and no entity that a file declares is expanded."""

from collections.abc import Iterator
from html import unescape
from typing import IO

from lxml import etree

from pharos.common.errors import InputError

Element = etree._Element

# An R3 report may carry its attachments.
MAX_REPORT = 128 << 20
_MAX_MARKS = 2_000_000
_READ = 1 << 16
DECLARES_ENTITIES = "it declares XML entities, which E2B has no use for and PHAROS does not expand"


def elements(stream: IO[bytes], file: object, *tags: str) -> Iterator[Element]:
    """Each element with one of these tags. It is emptied once the next is asked for."""
    parser = etree.XMLPullParser(
        ["end"],
        tag=tags,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
        collect_ids=False,
    )
    size = marks = 0
    block, has_doctype = stream.read(_READ).lstrip(), None
    try:
        while block:
            parser.feed(block)
            if size:
                marks += block.count(b"<") + block.count(b"=") + block.count(b"&")
            size += len(block)
            for _, element in parser.read_events():
                size = marks = 0
                has_doctype = _check_doctype(element, file) if has_doctype is None else has_doctype
                if has_doctype:
                    _spell_out_letters(element, file)
                yield element
                _forget(element)
            if size > MAX_REPORT or marks > _MAX_MARKS:
                raise InputError(file, f"one report is over {MAX_REPORT >> 20} MB, or has over a million elements")
            block = stream.read(_READ)
        _check_doctype(parser.close(), file)
    except etree.XMLSyntaxError as error:
        cause = str(error.msg).partition(", line ")[0].strip()
        raise InputError(file, f"this XML is cut short or not well formed ({cause})", error.lineno) from None


def _forget(element: Element) -> None:
    element.clear()
    for node in (element, *element.iterancestors()):
        if (parent := node.getparent()) is not None:
            del parent[: parent.index(node)]


def _check_doctype(element: Element, file: object) -> bool:
    declared = element.getroottree().docinfo.internalDTD
    if declared is not None and declared.entities():
        raise InputError(file, DECLARES_ENTITIES)
    return declared is not None


def _spell_out_letters(element: Element, file: object) -> None:
    """ICH's DTD names accented letters as HTML does. Left alone, `Sj&ouml;gren` would end at `Sj`."""
    for entity in list(element.iter(etree.Entity)):
        parent, letter = entity.getparent(), unescape(entity.text or "")
        if parent is None or letter == entity.text:
            raise InputError(file, f"the entity {entity.text} is not defined", element.sourceline)
        parent.text = (parent.text or "") + letter + (entity.tail or "")
        parent.remove(entity)
