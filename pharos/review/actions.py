"""Actions on a signal, and the emerging safety issue whose notification is one of them."""

from pharos.records.review import Action
from pharos.records.signal import Signal, bulk
from pharos.store.engines.repository import Repository


def open_actions(records: Repository) -> list[tuple[Signal, Action]]:
    """The soonest due first. The signals are read without their series, and cannot be saved."""
    signals = records.scan(Signal, omit=bulk(), actions_open=True)
    found = [(signal, action) for signal in signals for action in signal.actions if action.done is None]
    return sorted(found, key=lambda pair: (pair[1].due, pair[0].id, pair[1].number))
