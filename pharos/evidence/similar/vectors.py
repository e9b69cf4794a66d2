"""Reactions as vectors, from the model in the settings. Without one, similar signals are found by words alone."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from pharos.common.errors import EngineError
from pharos.common.iterables import chunks
from pharos.llm.endpoint import ModelError, request
from pharos.records.embedding import Embedding
from pharos.settings.llm import SimilarSettings
from pharos.statistics.arrays import Floats
from pharos.store.engines.repository import Repository

_BATCH = 64
_SECONDS = 30
# The most that Elasticsearch takes.
_LARGEST = 4096
_log = logging.getLogger(__name__)


def embeddings(records: Repository, settings: SimilarSettings, reactions: Collection[str]) -> dict[str, Embedding]:
    """Each reaction's vector, from the store or else the model. Empty if there is no model, or it fails."""
    if not (settings.model and reactions):
        return {}
    found = {each.id: each for each in records.scan(Embedding, id=sorted(reactions))}
    usable = {name: each for name, each in found.items() if each.model == settings.model}
    try:
        fresh = _embedded(settings.model, settings.url, [name for name in reactions if name not in usable])
        if len({each.size for each in (*usable.values(), *fresh)}) > 1:
            # The sizes differ, so the model behind this name has changed. Embed the stored ones again.
            fresh += _embedded(settings.model, settings.url, list(usable))
    except ModelError as error:
        _log.warning("Similar signals are found without %s: %s.", settings.model, error)
        return {}
    # Saving is only a cache, so a read-only store is no error.
    with suppress(EngineError):
        records.save_all([found[new.id].model_copy(update=dict(new)) if new.id in found else new for new in fresh])
    return usable | {each.id: each for each in fresh}


def _embedded(model: str, url: str | None, reactions: Sequence[str]) -> list[Embedding]:
    if not reactions:
        return []
    texts = [reaction.lower() for reaction in reactions]
    vectors = _remote(url, model, texts) if url else _local(model, texts)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all() and vectors.shape[1] <= _LARGEST):
        raise ModelError(f"its vectors are empty, or have over {_LARGEST:,} numbers")
    units = zip(reactions, vectors / lengths, strict=True)
    return [Embedding(id=reaction, model=model, vector=Embedding.packed(unit)) for reaction, unit in units]


def _remote(url: str, model: str, texts: Sequence[str]) -> Floats:
    def embed(batch: Sequence[str]) -> list[list[float]]:
        def send(client: Any) -> list[list[float]]:
            answer = client.embeddings.create(model=model, input=list(batch), encoding_format="float")
            by_place = {item.index: list(map(float, item.embedding)) for item in answer.data}
            return [by_place[place] for place in range(len(batch))]

        return request(url, "SIMILAR_API_KEY", _SECONDS, send)

    found = [vector for batch in chunks(texts, _BATCH) for vector in embed(batch)]
    if len(set(map(len, found))) != 1:
        raise ModelError(f"{url} gave vectors that cannot be compared")
    return np.array(found)


def _local(model: str, texts: Sequence[str]) -> Floats:
    if not find_spec("fastembed"):
        raise ModelError("a local model needs `pip install 'pharos[embeddings]'`")
    try:
        return np.array(list(_loaded(model).embed(texts)), np.float64)
    # fastembed lets through whatever its downloader and its runtime raise.
    except Exception as error:
        raise ModelError(str(error).rstrip(".")) from error


@cache
def _loaded(model: str) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if model.lower() not in (known["model"].lower() for known in TextEmbedding.list_supported_models()):
        # The size is only descriptive: vectors have the size that the model gives them.
        TextEmbedding.add_custom_model(model, PoolingType.MEAN, True, ModelSource(hf=model), dim=0)
    return TextEmbedding(model)
