"""The index of signals, which viewers may read, holds copies: the fields that its mapping names, and a vector.

The records themselves, with their cases' ids and reviewers' words, are in the index that no person reads. A copy is
never read and written back, which from Elasticsearch 9.2 would erase its vector.
"""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from pharos.records.embedding import Embedding
from pharos.store.engines.base import Row
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.indices import SIGNALS, definition, operation


def writing(
    signals: Sequence[Row], embeddings: Callable[[Sequence[str]], list[Embedding]], *, only_lost: bool = False
) -> list[bytes]:
    """The bulk operations for stored signals. `embeddings` gives those that are stored for some reactions."""
    copies = [_pruned(json.loads(row.json), _mapping()) for row in signals]
    reactions = sorted({copy["reaction"] for copy in copies if "reaction" in copy})
    vectors = {each.id: {vector_field(each): each.numbers} for each in embeddings(reactions)}
    return [
        operation(
            "create" if only_lost else "index",
            {"_id": row.id} | ({} if only_lost else {"version": _version(row), "version_type": "external_gte"}),
            copy | vectors.get(copy.get("reaction"), {}),
        )
        for row, copy in zip(signals, copies, strict=True)
    ]


def vector_field(embedding: Embedding) -> str:
    """A field takes vectors of one size, and those of two models cannot be compared. So each model has its own."""
    return f"embeddings.{re.sub('[^a-z0-9]+', '_', embedding.model.lower())}_{embedding.size}"


def _version(row: Row) -> int:
    """Grows with each write of the record, so that a slower writer's older copy is refused.

    It grows by enough to outrank a copy that someone else has changed a few times.
    """
    term, sequence = map(int, (row.token or "").split(":"))
    return (term << 44) + (sequence << 8)


@cache
def _mapping() -> Json:
    return dict(definition(SIGNALS)["mappings"])


def _pruned(value: Any, mapping: Json) -> Any:
    if isinstance(value, list) and "properties" in mapping:
        return [_pruned(item, mapping) for item in value]
    if isinstance(value, dict):
        fields = mapping.get("properties", {})
        return {name: _pruned(inner, fields[name]) for name, inner in value.items() if name in fields}
    return value
