"""A signal as a person should be shown it."""

from pharos.agents.pipeline import renewed
from pharos.home import Home
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.review.changes import find_signal


def current_signal(home: Home, id: str) -> Signal:
    """Whole, and with the figures of the data as it is now."""
    return renewed(home, [find_signal(home, id)])[0]


def caveats(home: Home, signal: Signal) -> list[str]:
    """What must stand beside a renewed signal's figures."""
    from pharos.screen import product_caveats

    if signal.source not in (source.id for source in home.sources()):
        return []
    dataset = home.dataset(signal.source)
    return [*behind(signal, dataset.source), *product_caveats(dataset, home.settings.product(signal.drug))]


def behind(signal: Signal, source: Source) -> list[str]:
    if signal.data_cut == source.data_cut:
        return []
    return [f"These figures are of the data to {signal.cutoff}. More has come in since, and waits for `pharos run`."]
