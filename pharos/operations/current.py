"""A signal as a person should be shown it."""

from pharos.agents.pipeline import renewed
from pharos.home import Home
from pharos.records.signal import Signal
from pharos.review.changes import find_signal


def current_signal(home: Home, id: str) -> Signal:
    """Whole, and with the figures of the data as it is now."""
    return renewed(home, [find_signal(home, id)])[0]
