"""A signal with its figures counted from the present cases, and the warnings to show with it."""

from datetime import date

from pharos.agents.analyst.queue_figures import publish_figures
from pharos.agents.analyst.weighing import current
from pharos.home import Home
from pharos.records.signal import CurrentSignal, Signal
from pharos.review.changes import find_signal
from pharos.review.renaming import removed_products
from pharos.screen import product_caveats


def current_signal(home: Home, id: str, until: date | None = None) -> CurrentSignal:
    """The signal with evidence counted from the present cases, or from those first received by `until`."""
    return current(home, find_signal(home, id), until=until)


def published(home: Home, raised: Signal) -> CurrentSignal:
    """Count and publish the figures of a newly raised signal, so that the queue need not wait for a run."""
    publish_figures(home, raised)
    return current_signal(home, raised.id)


def caveats(home: Home, signal: Signal) -> list[str]:
    """The warnings to show beside a current signal's figures."""
    product = home.settings.product(signal.drug)
    datasets = (home.dataset(each.id) for each in home.sources() if signal.figures_in(each.id))
    found = [text for dataset in datasets for text in product_caveats(dataset, product)]
    return [*frozen(home, signal), *dict.fromkeys(found)]


def frozen(home: Home, signal: Signal) -> list[str]:
    """A warning if the signal's product is no longer watched, so that its figures no longer change."""
    if not removed_products(home)(signal):
        return []
    then = f"on the data to {signal.cutoff}" if signal.data_to else "at the last run"
    return [f"{signal.drug} is no longer watched. This signal stands as it did {then}."]
