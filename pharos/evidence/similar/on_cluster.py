"""On Elasticsearch, the index of signals is searched by BM25 and kNN, and only the best few are read."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from pharos.evidence.similar.matches import (
    JUDGEMENTS,
    MIN_COSINE,
    Matches,
    ReactionGroups,
    SimilarQuery,
    groups_of,
    specific_words,
)
from pharos.records.embedding import Embedding
from pharos.store.engines.elastic.cluster import THREADS, Json
from pharos.store.engines.elastic.indices import Index, any_of
from pharos.store.engines.elastic.published import vector_field

# How many neighbours a shard considers for each that it gives.
_CANDIDATES = 10
# A shared group, or the same product, adds about half of what one shared word does.
_BOOST = 0.5


class OnCluster:
    def __init__(self, index: Index, groups: ReactionGroups, reviewed: bool) -> None:
        self._index = index
        self._groups = groups
        self._among: Json = {"exists": {"field": "history.state"}} if reviewed else {"match_all": {}}

    def reactions(self, like: Embedding | None) -> Collection[str]:
        lacking = {"bool": {"must_not": {"exists": {"field": vector_field(like)}}}} if like else None
        return self._index.distinct("reaction", lacking)

    def matches(self, searches: Sequence[SimilarQuery], vectors: Mapping[str, Embedding], most: int) -> list[Matches]:
        drugs = self._index.distinct("drug", self._among)
        with ThreadPoolExecutor(THREADS) as pool:
            return list(
                pool.map(lambda search: self._matches(search, list(filter(search.admits, drugs)), most), searches)
            )

    def _matches(self, search: SimilarQuery, drugs: Sequence[str], most: int) -> Matches:
        found = Matches()
        allowed = [self._among, any_of("drug", drugs), {"bool": {"must_not": {"ids": {"values": [search.id]}}}}]
        # Search the judged signals first, so that `found.judged` can be taken from the first results.
        for tests in ([*allowed, any_of("history.state", JUDGEMENTS)], allowed) if drugs else ():
            found.by_words |= self._scores(query=self._by_words(search, tests), size=most)
            if search.embedding:
                knn: Json = {
                    "field": vector_field(search.embedding),
                    "query_vector": search.embedding.numbers,
                    "filter": tests,
                }
                knn |= {"k": most, "num_candidates": most * _CANDIDATES, "similarity": MIN_COSINE}
                found.by_vector |= self._scores(knn=knn, size=most)
            if tests is not allowed:
                found.judged = {*found.by_words, *found.by_vector}
        return found

    def _by_words(self, search: SimilarQuery, tests: Sequence[Json]) -> Json:
        # A long word may be one letter off, as HEMORRHAGE is from HAEMORRHAGE.
        text = {"query": " ".join(specific_words(search.reaction)), "fuzziness": "AUTO:7,99", "prefix_length": 1}
        alike: list[Json] = [{"match": {"reaction.text": text}}]
        alike += [
            {"terms": {"reaction": [name, *self._groups[name]], "boost": _BOOST}}
            for name in groups_of(search.reaction, self._groups)
        ]
        nearer = [{"terms": {"drug": [search.drug], "boost": _BOOST}}, {"match": {"reaction.text": search.reaction}}]
        return {"bool": {"filter": tests, "must": {"bool": {"should": alike}}, "should": nearer}}

    def _scores(self, **request: object) -> dict[str, float]:
        return {hit["_id"]: hit["_score"] for hit in self._index.search(source=False, **request)["hits"]["hits"]}
