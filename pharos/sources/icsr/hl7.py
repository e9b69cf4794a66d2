"""Steps through an HL7 v3 message. Each passes None along, since nearly every element is optional."""

from collections.abc import Iterable
from functools import cache

from pharos.sources.icsr.elements import Element

HL7 = "{urn:hl7-org:v3}"
_CODE, _VALUE = f"{HL7}code", f"{HL7}value"


@cache
def _tags(path: str) -> list[str]:
    return [HL7 + name for name in path.split("/")]


def below(element: Element | None, path: str) -> Element | None:
    """The first at each step. This is several times quicker than lxml's `find`."""
    for tag in _tags(path):
        if element is None or not len(element):
            return None
        element = element[0]
        while element is not None and element.tag != tag:
            element = element.getnext()
    return element


def children(element: Element | None, name: str) -> Iterable[Element]:
    tag = HL7 + name
    return () if element is None else [child for child in element[:] if child.tag == tag]


def attribute(element: Element | None, name: str) -> str | None:
    return None if element is None else element.get(name)


def text(element: Element | None) -> str | None:
    return None if element is None else element.text


def concept(element: Element | None) -> str | None:
    """A coded value's name, else its code, else the reporter's words."""
    return attribute(element, "displayName") or attribute(element, "code") or text(below(element, "originalText"))


def coded(element: Element | None) -> tuple[str | None, Element | None]:
    """The code that says what an observation is of, and the element with its value."""
    code = None
    for child in () if element is None else element[:]:
        tag = child.tag
        if tag == _CODE:
            code = child.get("code")
        elif tag == _VALUE:
            return code, child
    return code, None


def bound(time: Element | None, side: str) -> str | None:
    """An interval's `low` or `high`, which may be inside a `comp`."""
    return None if time is None else attribute(next(time.iter(HL7 + side), None), "value")
