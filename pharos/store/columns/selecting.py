"""The rows that a selection means."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.selection import AnyOf, Selection, Sought
from pharos.store.columns.coded import Columns, Mask, coded, holding, true
from pharos.store.columns.ids import Ids, hashes

_BETWEEN_WORDS = r"[^\pL\pN]"


class Selector:
    """Made once for a question, and then asked of each part of the cases. It leaves `text` to `telling`."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._tests = [(_Test(each), True) for each in selection.having]
        self._tests += [(_Test(each), False) for each in selection.lacking]

    def __call__(self, columns: Columns) -> Mask:
        selection = self._selection
        scope = columns("complete" if selection.scope == "complete" else "withdrawn")
        kept = true(pc.invert(scope) if selection.scope == "live" else scope) | (selection.scope == "log")
        if selection.narrated or selection.text:
            kept &= true(columns("narrated"))
        for test, wanted in self._tests:
            if kept.any():
                kept &= test(columns) == wanted
        for name, within, bound in (
            ("report_date", pc.greater_equal, selection.since),
            ("report_date", pc.less_equal, selection.until),
            ("age_years", pc.greater_equal, selection.min_age),
            ("age_years", pc.less_equal, selection.max_age),
        ):
            if bound is not None and kept.any():
                kept &= true(within(columns(name), bound))
        return kept


class _Test:
    def __init__(self, condition: AnyOf) -> None:
        self._name = condition.column
        self._values = pa.array(condition.values, pa.string())
        self._ids = Ids(hashes(self._values)) if self._name == "case_id" else None

    def __call__(self, columns: Columns) -> Mask:
        if self._ids:
            held = self._ids.may_hold(np.asarray(columns("id_hash")))
            if len(rows := np.flatnonzero(held)):
                held[rows] = true(pc.is_in(columns("case_id").take(rows), self._values))
            return held
        column = coded(columns, self._name)
        if not pa.types.is_list(column.type):
            return holding(column, self._values)
        held, items = np.zeros(len(column), np.bool_), np.flatnonzero(holding(column.values, self._values))
        held[np.searchsorted(np.asarray(column.offsets), items.astype(np.int32), "right") - 1] = True
        return held


def telling(narratives: pa.Array, wanted: Sequence[Sought]) -> Mask:
    lowered = pc.utf8_lower(narratives)
    return np.asarray(np.all([true(_holding(lowered, each)) for each in wanted], axis=0))


def _holding(narratives: pa.Array, wanted: Sought) -> pa.Array:
    """A word may be any part of one. A phrase is whole words, or their plurals, whatever marks lie between them."""
    text = pc.utf8_lower(wanted.text).as_py()
    if not (wanted.quoted and (words := re.findall(r"[^\W_]+", text))):
        return pc.match_substring(narratives, text)
    phrase = f"{_BETWEEN_WORDS}+".join(f"{word}(e?s)?" for word in words)
    return pc.match_substring_regex(narratives, f"(^|{_BETWEEN_WORDS}){phrase}($|{_BETWEEN_WORDS})")
