"""One decision for many signals, and what "select all" may take."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass
from pydantic.json_schema import SkipJsonSchema

from pharos.accounts.rights import Right
from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import product_key
from pharos.home import Home
from pharos.records.signal import Signal
from pharos.review.changes import STRICT, Actor, principal
from pharos.review.decisions import Ruling, allows, decide_all
from pharos.review.queue import signals


def sweepable(signal: Signal) -> bool:
    """Whether "select all" may take it. Unanswered, fatal, emerging and validated ones must be picked singly."""
    deaths = signal.deaths or any(each.deaths for each in signal.other_sources)
    deaths = deaths or any(each.deaths for each in signal.unpaged_findings)
    return not (signal.unanswered_since or deaths or signal.notification_owed or signal.validated or signal.state.ended)


def swept(home: Home, signals: Iterable[Signal], ruling: Ruling) -> dict[str, int]:
    """The id and revision of each signal that "select all" may take and that can take this ruling."""
    able = [signal for signal in signals if sweepable(signal) and allows(signal, ruling)]
    fatal = _with_deaths(home, able)
    return {signal.id: signal.revision for signal in able if signal.id not in fatal}


def _with_deaths(home: Home, signals: Sequence[Signal]) -> set[str]:
    """The ids of those with a fatal case now. Published figures lack recent deaths, and those only in a narrative."""
    # It loads Arrow and NumPy, which deciding on named signals does not need.
    from pharos.agents.analyst.reading import fatal_terms, preferred_terms

    terms, found = {each.id: preferred_terms(home.vocabulary, each.level, each.reaction) for each in signals}, set()
    for dataset in (home.dataset(source.id) for source in home.sources() if signals):
        for drug in {signal.drug for signal in signals}:
            own = [signal.id for signal in signals if signal.drug == drug]
            fatal = fatal_terms(home, dataset, home.settings.product(drug), {t for id in own for t in terms[id]})
            found |= {id for id in own if not fatal.isdisjoint(terms[id])}
    return found


@dataclass(frozen=True, config=STRICT)
class DecideMany(Ruling):
    """One ruling on several signals. If any named signal cannot take it, none is changed."""

    seen: SkipJsonSchema[None] = None
    ids: Sequence[str] = ()
    all_of: Annotated[
        str | None, Field(description="A product: its open signals, but no unanswered page, death or validated one.")
    ] = None

    def record_all(self, home: Home, who: Actor) -> list[Signal]:
        chosen: dict[str, int | None] = dict.fromkeys(self.ids)
        if self.all_of:
            principal(who).require(Right.DECIDE, self.all_of)
            if not (own := signals(home, reasons=False, drug=product_key(self.all_of))):
                raise NotFound(f"{product_key(self.all_of)} has no signal.")
            chosen |= swept(home, own, self)
        elif not self.ids:
            raise UsageError("Name a signal, or a product whose signals are all meant.")
        return decide_all(home, chosen, Ruling(self.state, self.reason, self.outcome, self.important), who)
