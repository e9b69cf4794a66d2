"""What "select all" may take."""

from collections.abc import Iterable, Sequence

from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import product_key
from pharos.home import Home
from pharos.records.signal import Signal
from pharos.review.decisions import Ruling, allows
from pharos.review.queue import signals


def sweepable(signal: Signal) -> bool:
    """An unanswered page, a signal with deaths or an emerging issue must be picked by a person."""
    deaths = any(each.deaths for each in signal.by_source) or any(each.deaths for each in signal.unpaged_findings)
    return not (signal.unanswered_since or deaths or signal.notification_owed)


def swept(home: Home, signals: Iterable[Signal], ruling: Ruling) -> dict[str, int]:
    """The id and revision of each that may be swept and can take the ruling. None that has ended is reopened so."""
    able = [signal for signal in signals if sweepable(signal) and not signal.state.ended and allows(signal, ruling)]
    fatal = _with_deaths(home, able)
    return {signal.id: signal.revision for signal in able if signal.id not in fatal}


def _with_deaths(home: Home, signals: Sequence[Signal]) -> set[str]:
    """By the present cases. Published figures lack the deaths since the last run, and those only in a narrative."""
    from pharos.agents.analyst.reading import fatal_terms, preferred_terms

    terms, found = {each.id: preferred_terms(home.vocabulary, each.level, each.reaction) for each in signals}, set()
    for dataset in (home.dataset(source.id) for source in home.sources() if signals):
        for drug in {signal.drug for signal in signals}:
            own = [signal.id for signal in signals if signal.drug == drug]
            fatal = fatal_terms(home, dataset, home.settings.product(drug), {t for id in own for t in terms[id]})
            found |= {id for id in own if not fatal.isdisjoint(terms[id])}
    return found


def selected(home: Home, ids: Sequence[str], all_of: str | None, ruling: Ruling) -> dict[str, int | None]:
    """The named signals, and those of the product `all_of` that may be swept."""
    chosen: dict[str, int | None] = dict.fromkeys(ids)
    if all_of:
        if not (own := signals(home, reasons=False, drug=product_key(all_of))):
            raise NotFound(f"{product_key(all_of)} has no signal.")
        chosen |= swept(home, own, ruling)
    elif not ids:
        raise UsageError("Name a signal, or a product whose signals are all meant.")
    return chosen
