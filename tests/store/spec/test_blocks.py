"""The embedded engine's answers do not depend on how its rows are cut into blocks."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pharos.common.errors import EngineError
from pharos.store.engines.embedded import blocks
from tests.store.spec.test_agreement import dimensions, invented, selections
from tests.support.cases import case, load


def test_many_blocks_answer_as_one(home, monkeypatch):
    draw = random.Random(6)
    for _ in range(4):
        store = load(home, [invented(draw) for _ in range(100)]).store

    def answers(rows, selection, by, limit):
        monkeypatch.setattr(blocks, "_BLOCK_ROWS", rows)
        return sorted(store.count(selection, by).to_pylist(), key=str), store.find(selection, ["case_id"], limit)

    @given(selections, dimensions, st.none() | st.integers(0, 30))
    def agree(selection, by, limit):
        counts, found = answers(1, selection, by, limit)
        whole_counts, whole = answers(10_000, selection, by, None)
        assert counts == whole_counts
        assert found.to_pylist() == whole.to_pylist()[:limit]

    agree()


@pytest.mark.parametrize("left", [None, b"", b"PAR1 torn"])
def test_a_damaged_segment_is_an_error(home, left):
    dataset = load(home, [case(1, "A", "X")])
    (segment,) = home.data_folder.glob("cases/fda/cases-*")
    renamed = segment.with_name("cases-damaged.parquet")
    if left is not None:
        renamed.write_bytes(left)
    manifest = segment.with_name("manifest.json")
    manifest.write_text(manifest.read_text().replace(segment.name, renamed.name))
    with pytest.raises(EngineError, match="Cannot read the cases"):
        dataset.total(dataset.everything)
