"""The rows of a block that a selection means."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pharos.records.cases.selection import Selection
from pharos.store.engines.embedded.blocks import Block, coded, column, starts
from pharos.store.engines.embedded.segments import RowGroup, each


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
    if words := (selection.text or "").split():
        kept &= np.concatenate(each(lambda group: _telling(group, words), block))
    return np.flatnonzero(kept)


def _telling(group: RowGroup, words: list[str]) -> NDArray[np.bool_]:
    narratives = pc.utf8_lower(group.read(["narrative"], coded=False)["narrative"])
    found = [_true(pc.match_substring(narratives, word)) for word in pc.utf8_lower(pa.array(words)).to_pylist()]
    return np.asarray(np.all(found, axis=0))


def _true(answers: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(answers.fill_null(False))
