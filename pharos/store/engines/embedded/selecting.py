"""The rows of a block that a selection means."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.records.cases.selection import Selection, Sought, sought
from pharos.store.engines.embedded.blocks import Block, coded, column, starts
from pharos.store.engines.embedded.segments import RowGroup, each

_BETWEEN_WORDS = r"[^\pL\pN]"


def selected(block: Block, selection: Selection, superseded: NDArray[np.int64]) -> NDArray[np.intp]:
    """`superseded` holds the sorted keys of the rows that are no longer current."""
    scope = column(block, "complete" if selection.scope == "complete" else "withdrawn")
    kept = _true(pc.invert(scope) if selection.scope == "live" else scope)
    for group, start in zip(block, starts(block), strict=True):
        kept[start + group.places(superseded)] = False
    for condition in selection.having:
        kept &= coded(block, condition.column).any_of(condition.values)
    for condition in selection.lacking:
        kept &= ~coded(block, condition.column).any_of(condition.values)
    for name, within, bound in (
        ("report_date", pc.greater_equal, selection.since),
        ("report_date", pc.less_equal, selection.until),
        ("age_years", pc.greater_equal, selection.min_age),
        ("age_years", pc.less_equal, selection.max_age),
    ):
        if bound is not None:
            kept &= _true(within(column(block, name), bound))
    if wanted := sought(selection.text):
        kept &= np.concatenate(each(lambda group: _telling(group, wanted), block))
    return np.flatnonzero(kept)


def _telling(group: RowGroup, wanted: list[Sought]) -> NDArray[np.bool_]:
    narratives = pc.utf8_lower(group.read(["narrative"], coded=False)["narrative"])
    return np.asarray(np.all([_true(_holding(narratives, each)) for each in wanted], axis=0))


def _holding(narratives: pa.Array, wanted: Sought) -> pa.Array:
    """A word may be any part of one. A phrase is whole words, or their plurals, whatever marks lie between them."""
    text = pc.utf8_lower(wanted.text).as_py()
    if not (wanted.quoted and (words := re.findall(r"[^\W_]+", text))):
        return pc.match_substring(narratives, text)
    phrase = f"{_BETWEEN_WORDS}+".join(f"{word}(e?s)?" for word in words)
    return pc.match_substring_regex(narratives, f"(^|{_BETWEEN_WORDS}){phrase}($|{_BETWEEN_WORDS})")


def _true(answers: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(answers.fill_null(False))
