"""A small, steady source in which to plant stories. Its history is three quarters, and its news the fourth."""

import itertools
import random
from datetime import date, timedelta

from pharos.agents import pipeline
from pharos.operations.current import current_signal
from pharos.records.signal import Signal
from tests.support.cases import case, day, load

HISTORY = ("2025-07-01", "2026-03-31")
QUARTER = ("2026-04-01", "2026-06-30")
TERMS = [f"Ailment {n}" for n in range(20)]
_ids = itertools.count(1)


def days(span):
    first, last = map(day, span)
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


def steady(span, drugs=("X",), others=8, seed=0):
    """Each day, one case of each of these drugs and some of others, with no pattern. Half are serious."""
    pick = random.Random(f"{seed}{span}")
    return [
        case(next(_ids), drug, ",".join(pick.sample(TERMS, 2)), received, serious=pick.random() < 0.5)
        for received in days(span)
        for drug in (*drugs, *(f"OTHER {pick.randrange(8)}" for _ in range(others)))
    ]


def planted(number, term, span=("2026-06-01", "2026-06-26"), drugs="X", **columns):
    """Serious cases, spread evenly over the span."""
    within = days(span)
    return [
        case(next(_ids), drugs, term, within[n * len(within) // number], **({"serious": True} | columns))
        for n in range(number)
    ]


def watching(make_home, *products, **settings):
    return make_home(products=[{"name": name} for name in products or ["X"]], **settings)


def run_on(home, cases, span=QUARTER, **source):
    """Store the cases and run. Returns the reactions that this run paged."""
    load(home, cases, covers=span, **source)
    return sorted(home.records.require(Signal, signal_id).reaction for signal_id in pipeline.run(home).paged)


def story(home, news, history=(), **source):
    """A baseline on the history, and then a run on the quarter."""
    assert run_on(home, [*steady(HISTORY), *history], HISTORY, **source) == []
    return run_on(home, [*steady(QUARTER), *news], **source)


def signal(home, reaction):
    (found,) = (each for each in home.records.scan(Signal) if each.reaction == reaction.upper())
    return current_signal(home, found.id)


def reason(found, code):
    return next((each for each in found.reasons if each.code == code), None)


def week_after(span):
    first = date.fromisoformat(span[1]) + timedelta(days=1)
    return str(first), str(first + timedelta(days=6))
