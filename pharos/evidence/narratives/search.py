"""The narratives that hold some words and "quoted phrases", the best match first by BM25."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from pharos.evidence.text.bm25 import Bm25
from pharos.evidence.text.words import stems
from pharos.records.cases.selection import Selection
from pharos.store.dataset import Dataset
from pharos.store.engines.elastic.cases import ElasticCases

_COLUMNS = ("case_id", "report_date", "suspect_drugs", "terms", "narrative")


def best_narratives(dataset: Dataset, among: Selection, text: str, limit: int) -> pa.Table:
    """The `limit` best matches. Elasticsearch ranks them itself, and the embedded engine's are ranked here."""
    selection = replace(among, text=text, narrated=True)
    if isinstance(store := dataset.store.stored, ElasticCases):
        return store.best(selection, _COLUMNS, limit)
    found = dataset.find(selection, _COLUMNS)
    scores = Bm25([stems(each) for each in found["narrative"].to_pylist()]).scores(stems(text))
    return found.take(np.argsort(-scores, kind="stable")[:limit])
