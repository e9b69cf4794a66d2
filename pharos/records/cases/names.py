"""The one way in which names of drugs and reactions are tidied, in stored cases and in what users type."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

_BRITISH = (
    (r"\bHEM(?=[AO])", "HAEM"),
    (r"(?<![AO])EMI([AC])\b(?<!DEMIC)(?<!STEMIC)", r"AEMI\1"),
    (r"(?<!O)(EDEMA|ESOPHAG)", r"O\1"),
    (r"(RRH|PN)EA\b", r"\1OEA"),
    (r"(?<!A)ESTHESIA", "AESTHESIA"),
    (r"\bFET(AL|US)\b", r"FOET\1"),
    (r"\bTUMOR\b", "TUMOUR"),
)


def tidy_all(names: pa.Array) -> pa.Array:
    """Upper case, single spaces, one kind of apostrophe and no closing full stop. Null where nothing is left."""
    if not pc.all(pc.string_is_ascii(names), min_count=0).as_py():
        odd = names.filter(pc.invert(pc.string_is_ascii(names))).unique()
        usual = pa.array(map(_usual_letters, odd.to_pylist()), names.type)
        names = pc.coalesce(usual.take(pc.index_in(names, odd)), names)
    names = pc.replace_substring_regex(names, r"[\s\pZ\p{Cc}]{2,}|[^\PZ ]|\p{Cc}", " ")
    names = pc.replace_substring_regex(names, r"[\^’`]", "'")
    names = pc.utf8_upper(pc.utf8_rtrim(pc.utf8_ltrim(names, " "), " ."))
    return pc.if_else(pc.equal(names, ""), None, names)


def _usual_letters(name: str) -> str:
    """Normalise combining accents, full-width letters and dashes, and remove invisible characters."""
    seen = re.sub("[\xad\u200b-\u200f\u2060\ufeff]", "", name).replace("™", "®")
    return re.sub("[\u2010-\u2013]", "-", unicodedata.normalize("NFKC", seen))


def american(term: str) -> str:
    """A key that is equal for a tidied term's British and US spellings. It is not a real spelling."""
    return re.sub("[AO]+E", "E", term).replace("OUR", "OR")


def british(term: str) -> str:
    """A tidied term with the common medical words as MedDRA spells them."""
    for pattern, spelling in _BRITISH:
        term = re.sub(pattern, spelling, term)
    return term


def tidy(name: str) -> str:
    return tidy_all(pa.array([name]))[0].as_py() or ""
