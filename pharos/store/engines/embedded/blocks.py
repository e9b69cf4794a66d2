"""Columns in memory, a block of rows at a time, so that a store of any size is counted in bounded memory."""

import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array

from pharos.records.cases.categories import WORKED_OUT
from pharos.store.engines.embedded.segments import RowGroup, each

Block = tuple[RowGroup, ...]

_BLOCK_ROWS = 1 << 21
# Enough for all that a run asks of two million cases.
_KEPT_BYTES = 320 << 20


class Coded(NamedTuple):
    # Distinct, except ids: a case's replaced versions have its id too, but no selection holds them.
    values: pa.Array
    # Rows by values: true where the row has the value.
    matrix: csr_array

    def any_of(self, values: Iterable[str]) -> NDArray[np.bool_]:
        return np.asarray(self.matrix @ np.asarray(pc.is_in(self.values, pa.array(values, pa.string()))))


def blocks(groups: Iterable[RowGroup]) -> Iterator[Block]:
    block, rows = list[RowGroup](), 0
    for group in groups:
        if block and rows + group.size > _BLOCK_ROWS:
            yield tuple(block)
            block, rows = [], 0
        block.append(group)
        rows += group.size
    if block:
        yield tuple(block)


@cached(LRUCache(_KEPT_BYTES, getsizeof=lambda array: array.nbytes), condition=threading.Condition())
def column(block: Block, name: str) -> pa.Array:
    """Text comes as dictionary codes, except ids, which do not repeat."""
    return pa.concat_arrays(each(lambda group: group.read([name], coded=name != "case_id")[name], block))


@lru_cache(maxsize=4)
def coded(block: Block, name: str) -> Coded:
    """A column of text or of lists of text, a category, or a period of the first receipt."""
    if name in WORKED_OUT:
        work_out, stored = WORKED_OUT[name]
        whole = work_out(*(column(block, each) for each in stored))
    else:
        whole = column(block, name)
    if name == "case_id":
        return Coded(whole, eye_array(len(whole), dtype=np.bool_, format="csr"))
    if pa.types.is_list(whole.type):
        items, offsets = whole.values, np.asarray(whole.offsets)
    else:
        items, offsets = whole, np.arange(len(whole) + 1, dtype=np.int32)
    if items.null_count:
        offsets = np.append(np.int32(0), np.cumsum(np.asarray(items.is_valid()), dtype=np.int32))[offsets]
    codes = np.asarray(items.indices.drop_null())
    shape = (len(whole), len(items.dictionary))
    return Coded(items.dictionary, csr_array((np.ones(len(codes), np.bool_), codes, offsets), shape))


def starts(block: Block) -> NDArray[np.int64]:
    """The row at which each of its groups begins."""
    return np.cumsum([0, *(group.size for group in block[:-1])], dtype=np.int64)
