"""BM25 and dense vectors, fused by rank. It is all done here, so both engines give the same answer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np

from pharos.evidence.similar.vectors import vectors
from pharos.evidence.similar.words import Bm25, stems
from pharos.home import Home
from pharos.records.base import Value
from pharos.records.figures import Tier
from pharos.records.review import Decision, State
from pharos.records.signal import Signal, bulk
from pharos.statistics.arrays import Floats

# Reciprocal rank fusion's customary constant (Cormack et al. 2009).
_DAMPING = 60
# With no word in common, a signal must be this close to be offered at all.
_MIN_COSINE = 0.5
_JUDGEMENTS = (State.VALIDATED, State.NON_VALIDATED, State.REFUTED, State.CLOSED)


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
    among: Callable[[Signal], bool] = lambda _: True,
    sees: Callable[[str], bool] = lambda _: False,
) -> dict[str, list[Similar]]:
    """For each signal's id, the closest other stored signals, closest first.

    The reaction decides what is similar, and the same drug brings a signal nearer. Since the point is to learn from
    past decisions, up to half of the places go to judged signals even where open ones are closer.

    Another product's signal is offered only if the reader `sees` that product. What is stored on a signal has no one
    reader, and so keeps to its own.
    """
    limit = home.settings.similar.limit
    past = list(filter(among, home.records.scan(Signal, omit=bulk()))) if limit and signals else []
    if not past:
        return {signal.id: [] for signal in signals}
    groups = _groups_of_terms(home)
    tokens = [_tokens(signal, groups) for signal in (*past, *signals)]
    by_reaction, by_drug = Bm25(tokens[: len(past)]), Bm25([[signal.drug] for signal in past])
    names, place = np.unique([signal.reaction.lower() for signal in (*past, *signals)], return_inverse=True)
    dense = vectors(home, names.tolist())
    ids, judged = np.array([signal.id for signal in past]), np.array([bool(_judgement(signal)) for signal in past])
    drugs, visible = np.array([signal.drug for signal in past]), np.array([sees(signal.drug) for signal in past])
    found = {}
    for number, signal in enumerate(signals, len(past)):
        lexical = by_reaction.scores(tokens[number])
        cosine = (dense @ dense[place[number]])[place[: len(past)]]
        allowed = (visible | (drugs == signal.drug)) & (ids != signal.id)
        rows = np.flatnonzero(((lexical > 0) | (cosine >= _MIN_COSINE)) & allowed)
        fused = _reciprocal_rank((lexical + by_drug.scores([signal.drug]) / 2)[rows]) + _reciprocal_rank(cosine[rows])
        order = np.argsort(-fused, kind="stable")
        wanted = list(dict.fromkeys([*order[judged[rows[order]]][: (limit + 1) // 2], *order[:limit]]))[:limit]
        found[signal.id] = [_similar(past[rows[each]], fused[each]) for each in order[np.isin(order, wanted)]]
    return found


def _reciprocal_rank(scores: Floats) -> Floats:
    """Equal scores share a rank."""
    distinct, place = np.unique(-scores.round(9), return_inverse=True)
    return np.asarray(1 / (_DAMPING + 1 + np.arange(len(distinct)))[place])


def _groups_of_terms(home: Home) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name, terms in home.vocabulary.groups.items():
        for term in terms:
            groups[term].append(name)
    return groups


def _tokens(signal: Signal, groups: dict[str, list[str]]) -> list[str]:
    """The reaction's words count double. Its groups tie it to terms that share no word with it."""
    its_groups = [signal.reaction] if signal.level == "group" else groups.get(signal.reaction, [])
    return [*stems(signal.reaction) * 2, *(f"group {name}" for name in its_groups)]


def _judgement(signal: Signal) -> Decision | None:
    return next(
        (step for step in reversed(signal.history) if step.state in _JUDGEMENTS and step.old != step.state), None
    )


def _similar(signal: Signal, score: float) -> Similar:
    shared = {name: getattr(signal, name) for name in Similar.model_fields.keys() & Signal.model_fields.keys()}
    return Similar(**shared, cases=signal.measures.cases, decision=_judgement(signal), score=score)
