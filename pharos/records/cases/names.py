"""The one way in which names of drugs and reactions are tidied, in stored cases and in what users type."""

import pyarrow as pa
import pyarrow.compute as pc


def tidy_all(names: pa.Array) -> pa.Array:
    """Upper case, single spaces, one kind of apostrophe and no closing full stop. Null where nothing is left."""
    names = pc.replace_substring_regex(names, r"[\s\pZ\p{Cc}]{2,}|[^\PZ ]|\p{Cc}", " ")
    names = pc.replace_substring_regex(names, r"[\^’`]", "'")
    names = pc.utf8_upper(pc.utf8_rtrim(pc.utf8_ltrim(names, " "), " ."))
    return pc.if_else(pc.equal(names, ""), None, names)


def tidy(name: str) -> str:
    return tidy_all(pa.array([name]))[0].as_py() or ""
