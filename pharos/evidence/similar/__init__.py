"""Past signals that resemble one, and how each was decided.

Matches by words (BM25) and by an embedding model's vectors are fused by rank. The order can differ between engines.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from pharos.evidence.similar.in_memory import InMemory
from pharos.evidence.similar.matches import JUDGEMENTS, Finder, Matches, SimilarQuery
from pharos.evidence.similar.vectors import embeddings
from pharos.home import Home
from pharos.records.base import Value
from pharos.records.embedding import Embedding
from pharos.records.figures import Tier
from pharos.records.review import Decision, State
from pharos.records.signal import Signal, bulk

# Reciprocal rank fusion's customary constant (Cormack et al. 2009).
_DAMPING = 60
# Rank this many candidates for each similar signal that is shown.
_DEPTH = 4


class Similar(Value):
    id: str
    source: str
    drug: str
    reaction: str
    tier: Tier
    cases: int
    opened_at: datetime
    state: State
    # The latest judgement, if there has been one. Its reason is a reviewer's words, and may name a case.
    decision: Decision | None
    score: float


def similar_signals(
    home: Home,
    signals: Sequence[Signal],
    *,
    reviewed: bool = False,
    sees: Callable[[str], bool] = lambda _: False,
) -> dict[str, list[Similar]]:
    """For each signal's id, the closest other stored signals, closest first. `reviewed` keeps to those with a history.

    The reaction decides what is similar, and the same drug brings a signal nearer. Since the point is to learn from
    past decisions, up to half of the places go to judged signals even where open ones are closer.

    Another product's signal is offered only if the reader `sees` that product. By default, only the
    signal's own product is searched.
    """
    limit = home.settings.similar.limit
    if not (limit and signals):
        return {signal.id: [] for signal in signals}
    finder = _finder(home, reviewed)
    vectors = _vectors(home, finder, {signal.reaction for signal in signals})

    def search_for(signal: Signal) -> SimilarQuery:
        vector = vectors.get(signal.reaction)
        return SimilarQuery(
            signal.id, signal.drug, signal.reaction, lambda drug: drug == signal.drug or sees(drug), vector
        )

    chosen = [_best(each, limit) for each in finder.matches(list(map(search_for, signals)), vectors, limit * _DEPTH)]
    past = {each.id: each for each in home.records.scan(Signal, bulk(), id=sorted(set().union(*chosen)))}
    return {
        signal.id: [_similar(past[id], score) for id, score in scores.items() if id in past]
        for signal, scores in zip(signals, chosen, strict=True)
    }


def embed_signals(home: Home) -> None:
    """Give each signal its vector, if there is a model: for kNN queries in Kibana, and so that no reader waits."""
    if home.settings.similar.model and (any_one := home.records.last(Signal)):
        _vectors(home, _finder(home, reviewed=False), {any_one.reaction})


def _finder(home: Home, reviewed: bool) -> Finder:
    if home.settings.elasticsearch.chosen:
        # The Elasticsearch client is slow to import, and the embedded engine does not need it.
        from pharos.evidence.similar.on_cluster import OnCluster
        from pharos.store.engines.elastic import ElasticEngine
        from pharos.store.engines.elastic.indices import SIGNALS

        assert isinstance(home.engine, ElasticEngine)
        return OnCluster(home.engine.indices[SIGNALS], home.vocabulary.groups, reviewed)
    return InMemory(home.records, home.vocabulary.groups, reviewed)


def _vectors(home: Home, finder: Finder, reactions: set[str]) -> dict[str, Embedding]:
    """The vectors of these reactions, and of any others that the finder lacks."""
    found = embeddings(home.records, home.settings.similar, reactions)
    if found and (others := set(finder.reactions(next(iter(found.values())))) - reactions):
        return embeddings(home.records, home.settings.similar, reactions | others)
    return found


def _best(matches: Matches, limit: int) -> dict[str, float]:
    """Fuse the two rankings, and keep `limit` signals. Up to half of the places go to judged ones first."""
    by_words, by_vector = _reciprocal_ranks(matches.by_words), _reciprocal_ranks(matches.by_vector)
    fused = {id: by_words.get(id, 0) + by_vector.get(id, 0) for id in by_words | by_vector}
    order = sorted(fused, key=lambda id: (-fused[id], id))
    judged = [id for id in order if id in matches.judged][: (limit + 1) // 2]
    kept = list(dict.fromkeys([*judged, *order[:limit]]))[:limit]
    return {id: fused[id] for id in order if id in kept}


def _reciprocal_ranks(scores: Mapping[str, float]) -> dict[str, float]:
    """Each id's reciprocal rank. Equal scores share a rank."""
    ranks = {score: n for n, score in enumerate(sorted({round(each, 6) for each in scores.values()}, reverse=True), 1)}
    return {id: 1 / (_DAMPING + ranks[round(score, 6)]) for id, score in scores.items()}


def _similar(signal: Signal, score: float) -> Similar:
    shared = {name: getattr(signal, name) for name in Similar.model_fields.keys() & Signal.model_fields.keys()}
    judgements = (step for step in reversed(signal.history) if step.state in JUDGEMENTS and step.old != step.state)
    return Similar(
        **shared | {"tier": signal.badge}, cases=signal.measures.cases, decision=next(judgements, None), score=score
    )
