"""Changing many signals. Each one's change, its deliveries and its audit events are one write."""

from collections.abc import Callable, Collection, Mapping, Sequence

from pydantic import JsonValue

from pharos.agents import herald
from pharos.agents.analyst.opening import Grave
from pharos.agents.analyst.priority import rate
from pharos.common.errors import Conflict
from pharos.common.wording import counted
from pharos.home import Home
from pharos.records.run import Outcome
from pharos.records.signal import Figures, Signal, Subject, signal_id
from pharos.review.changes import find_signals

ACTOR = "ANALYST"
_ATTEMPTS = 20

Change = Callable[[Subject, Signal | None, str], Outcome]
"""Changes the stored signal in place or, with none, makes one with this id."""


def store_signals(
    home: Home,
    source: str,
    subjects: Collection[Subject],
    stored: Mapping[Subject, Signal],
    change: Change,
    *,
    store: bool = True,
) -> list[Outcome]:
    """Where a reviewer's write comes first, the change is made again on what the reviewer left."""
    done: list[Outcome] = []
    for attempt in range(_ATTEMPTS):
        if store:
            # A person may have raised one of them since the caller looked, and under another id.
            stored = {**stored, **find_signals(home, [each for each in subjects if each not in stored])}
        # A renamed product's signal may hold the usual id, so each attempt has another.
        outcomes = [change(each, stored.get(each), signal_id(*each, source + "\n" * attempt)) for each in subjects]
        if not store:
            return outcomes
        herald.plan(home, outcomes)
        subjects = {signal.subject for signal in home.records.save_all([each.signal for each in outcomes])}
        done, stored = done + [each for each in outcomes if each.signal.subject not in subjects], {}
        if not subjects:
            home.audit.settle([each.signal for each in done])
            return done
    raise Conflict("Signals keep changing while the run tries to store them. Run it again.")


def set_published(
    home: Home, signal: Signal, fresh: Sequence[tuple[Figures, Grave]], *, opened: bool = False
) -> Outcome:
    """Give the signal these sources' figures, each with the source's grave reactions. Other sources keep theirs."""
    before, tier, cases = {each.source: each for each in signal.by_source}, signal.tier, signal.measures.cases
    was_counted, after = bool(signal.data_cut), dict(before)
    for figures, grave in fresh:
        after[figures.source] = figures.model_copy()
        rate(home, signal, after[figures.source], grave)
    if after:
        signal.set_figures(list(after.values()))
    if opened:
        log(home, signal, "signal opened", None, {"drug": signal.drug, "reaction": signal.reaction, **headline(signal)})
    elif was_counted and signal.tier != tier:
        log(home, signal, "tier changed", {"tier": tier.value, "cases": cases}, headline(signal))
    changed = not opened and _substance(before) != _substance({each.source: each for each in signal.by_source})
    if changed:
        signal.changed_at = home.clock()
    losses = [_loss(old, after[source], len(after) > 1) for source, old in before.items()]
    update = " ".join(filter(None, losses)) if signal.paged and not signal.state.ended else ""
    return Outcome(signal=signal, opened=opened, changed=changed, update=update or None)


def headline(figures: Figures) -> dict[str, JsonValue]:
    """For the audit log."""
    counts = figures.measures
    return {"source": figures.source, "tier": figures.tier.value, "cases": counts.cases, "prr": counts.prr}


def log(home: Home, signal: Signal, action: str, old: JsonValue, new: JsonValue) -> None:
    signal.pending_audit.append(home.audit.event(ACTOR, action, signal.id, old=old, new=new, cutoff=signal.data_to))


def _substance(sources: Mapping[str, Figures]) -> dict[str, tuple[object, ...]]:
    return {
        name: (f.measures.cases, f.serious_cases, f.deaths, f.tier) for name, f in sources.items() if f.measures.cases
    }


def _loss(old: Figures, new: Figures, name_source: bool) -> str | None:
    """Those who were paged hear when a quarter of the cases have gone, or enough to lower the tier."""
    gone = old.measures.cases - new.measures.cases
    if gone <= 0 or old.data_cut == new.data_cut or (4 * gone < old.measures.cases and new.tier.rank >= old.tier.rank):
        return None
    cases = counted(old.measures.cases, "case") + f" in source {old.source}" * name_source
    return (
        f"{gone:,} of its {cases} were withdrawn or recoded. "
        f"It now has {new.measures.cases:,}, and its tier is {new.tier}."
    )
