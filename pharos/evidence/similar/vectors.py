"""Dense vectors of unit length for short texts: hashed from their letters, or from an embedding model."""

import hashlib
import logging
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Any
from zipfile import BadZipFile

import numpy as np

from pharos.common.files import replacing
from pharos.evidence.similar.words import words
from pharos.home import Home
from pharos.llm.endpoint import ModelError, request
from pharos.statistics.arrays import Floats

HASHED_SIZE = 256
_BATCH = 64
_SECONDS = 30
_log = logging.getLogger(__name__)


def vectors(home: Home, texts: Sequence[str]) -> Floats:
    """By the model in the settings. If there is none, or it fails, they are hashed."""
    if model := home.settings.similar.model:
        try:
            return _remembered(home, model, texts)
        except ModelError as error:
            _log.warning("Similar signals are found without %s: %s.", model, error)
    return hashed(texts)


def embedding(reaction: str) -> list[float] | None:
    """For `Signal.embedding`. Always hashed: an index takes vectors of one size, and none that is all zeros."""
    (vector,) = hashed([reaction]).round(3)
    return vector.tolist() if vector.any() else None


def hashed(texts: Sequence[str]) -> Floats:
    """Each run of three or four letters adds to one place, so that words with a common root lie close."""
    found = np.zeros((len(texts), HASHED_SIZE))
    for vector, text in zip(found, texts, strict=True):
        for word in (f" {word} " for word in words(text) or [text]):
            for piece in {word[start : start + size] for size in (3, 4) for start in range(len(word) - 2)}:
                code = zlib.crc32(piece.encode())
                vector[code % HASHED_SIZE] += 1 if code & HASHED_SIZE else -1
    return _unit(found)


def _remembered(home: Home, model: str, texts: Sequence[str]) -> Floats:
    """Each text is embedded once for each model."""
    url = home.settings.similar.url
    path = home.data_folder / "embeddings" / f"{hashlib.sha256(f'{url} {model}'.encode()).hexdigest()[:16]}.npz"
    known: dict[str, Floats] = {}
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as stored:
        known = dict(zip(stored["texts"].tolist(), stored["vectors"], strict=True))
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        fresh = _unit(_remote(url, model, new) if url else _local(model, new))
        if known and len(next(iter(known.values()))) != fresh.shape[1]:
            path.unlink()
            return _remembered(home, model, texts)
        known |= dict(zip(new, fresh, strict=True))
        # A home that cannot be written to is only slower.
        with suppress(OSError), replacing(path) as scratch:
            np.savez(scratch, texts=list(known), vectors=np.stack(list(known.values())))
    return np.stack([known[text] for text in texts])


def _remote(url: str, model: str, texts: Sequence[str]) -> Floats:
    def embed(batch: Sequence[str]) -> list[list[float]]:
        def send(client: Any) -> list[list[float]]:
            answer = client.embeddings.create(model=model, input=list(batch), encoding_format="float")
            by_place = {item.index: list(map(float, item.embedding)) for item in answer.data}
            return [by_place[place] for place in range(len(batch))]

        return request(url, "SIMILAR_API_KEY", _SECONDS, send)

    found = [vector for start in range(0, len(texts), _BATCH) for vector in embed(texts[start : start + _BATCH])]
    if len(set(map(len, found))) != 1 or not found[0] or not np.isfinite(found).all():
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


def _unit(found: Floats) -> Floats:
    return np.asarray(found / np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-12))
