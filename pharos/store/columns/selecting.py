"""The rows that a selection means."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Mask, Numbers, holds
from pharos.records.cases.selection import AnyOf, Selection, Sought
from pharos.store.columns.coded import Columns, coded, holding
from pharos.store.columns.ids import Ids, hashes

_BETWEEN_WORDS = r"[^\pL\pN]"
_FEW_ROWS = 16


class Selector:
    """Made once for a question, and then asked of each part of the cases. It leaves `text` to `telling`."""

    def __init__(self, selection: Selection) -> None:
        having, lacking = (list(map(_Test, each)) for each in (selection.having, selection.lacking))
        self.ids = [test.ids for test in having if test.ids is not None]
        self._tests: list[Callable[[Columns], Mask]] = [*having, *(partial(_fails, test) for test in lacking)]
        if selection.scope != "log":
            in_scope = partial(_is_set, "complete" if selection.scope == "complete" else "withdrawn")
            self._tests.append(partial(_fails, in_scope) if selection.scope == "live" else in_scope)
        if selection.narrated or selection.text:
            self._tests.insert(0, partial(_is_set, "narrated"))
        for name, within, bound in (
            ("report_date", pc.greater_equal, selection.since),
            ("report_date", pc.less_equal, selection.until),
            ("age_years", pc.greater_equal, selection.min_age),
            ("age_years", pc.less_equal, selection.max_age),
        ):
            if bound is not None:
                self._tests.append(partial(_is_within, name, within, pa.scalar(bound)))

    def may_select(self, columns: Columns) -> bool:
        """False for a part that has none of the ids asked for."""
        return all(ids.may_meet(np.asarray(columns("sorted_id_hash"))) for ids in self.ids)

    def __call__(self, columns: Columns, kept: Mask) -> Numbers:
        """Those of the `kept` rows that it selects."""
        for done, test in enumerate(self._tests):
            if are_few(int(np.count_nonzero(kept)), len(kept)):
                return self.among(columns, np.flatnonzero(kept), done)
            kept = kept & test(columns)
        return np.flatnonzero(kept)

    def among(self, columns: Columns, rows: Numbers, done: int = 0) -> Numbers:
        """The same for a few rows, which have passed so many of the tests."""
        for test in self._tests[done:]:
            if len(rows):
                rows = rows[test(partial(_taken, columns, rows))]
        return rows


def are_few(rows: int, of: int) -> bool:
    """Whether it is quicker to take the rows out before testing them."""
    return rows * _FEW_ROWS < of


def _taken(columns: Columns, rows: Numbers, name: str) -> pa.Array:
    return columns(name).take(rows)


def _fails(test: Callable[[Columns], Mask], columns: Columns) -> Mask:
    return ~test(columns)


def _is_set(name: str, columns: Columns) -> Mask:
    return holds(columns(name))


def _is_within(name: str, within: Callable[..., pa.Array], bound: pa.Scalar, columns: Columns) -> Mask:
    return holds(within(columns(name), bound))


class _Test:
    def __init__(self, condition: AnyOf) -> None:
        self._name = condition.column
        self._values = pa.array(condition.values, pa.string())
        self.ids = Ids(hashes(self._values)) if self._name == "case_id" else None

    def __call__(self, columns: Columns) -> Mask:
        if self.ids is not None:
            held = self.ids.may_hold(np.asarray(columns("id_hash")))
            if len(rows := np.flatnonzero(held)):
                held[rows] = holds(pc.is_in(columns("case_id").take(rows), self._values))
            return held
        column = coded(columns, self._name)
        if not pa.types.is_list(column.type):
            return holding(column, self._values)
        held, items = np.zeros(len(column), np.bool_), np.flatnonzero(holding(column.values, self._values))
        held[np.searchsorted(np.asarray(column.offsets), items.astype(np.int32), "right") - 1] = True
        return held


def telling(narratives: pa.Array, wanted: Sequence[Sought]) -> Mask:
    lowered = pc.utf8_lower(narratives)
    return np.asarray(np.all([holds(_holding(lowered, each)) for each in wanted], axis=0))


def _holding(narratives: pa.Array, wanted: Sought) -> pa.Array:
    """A word may be any part of one. A phrase is whole words, or their plurals, whatever marks lie between them."""
    text = pc.utf8_lower(wanted.text).as_py()
    if not (wanted.quoted and (words := re.findall(r"[^\W_]+", text))):
        return pc.match_substring(narratives, text)
    phrase = f"{_BETWEEN_WORDS}+".join(f"{word}(e?s)?" for word in words)
    return pc.match_substring_regex(narratives, f"(^|{_BETWEEN_WORDS}){phrase}($|{_BETWEEN_WORDS})")
