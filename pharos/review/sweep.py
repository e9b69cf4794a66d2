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
    return not (signal.unanswered_since or signal.deaths or signal.notification_owed)


def swept(signals: Iterable[Signal], ruling: Ruling) -> dict[str, int]:
    """The id and revision of each that may be swept and can take the ruling. None that has ended is reopened so."""
    return {
        signal.id: signal.revision
        for signal in signals
        if sweepable(signal) and not signal.state.ended and allows(signal, ruling)
    }


def selected(home: Home, ids: Sequence[str], all_of: str | None, ruling: Ruling) -> dict[str, int | None]:
    """The named signals, and those of the product `all_of` that may be swept."""
    chosen: dict[str, int | None] = dict.fromkeys(ids)
    if all_of:
        if not (own := signals(home, reasons=False, drug=product_key(all_of))):
            raise NotFound(f"{product_key(all_of)} has no signal.")
        chosen |= swept(own, ruling)
    elif not ids:
        raise UsageError("Name a signal, or a product whose signals are all meant.")
    return chosen
