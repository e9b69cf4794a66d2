"""Sending later rises in a wave of reports as updates, in the thread and ticket of its first page."""

from datetime import timedelta

from pharos.agents.herald.routes import Router, paged_addresses
from pharos.common.wording import counted
from pharos.home import Home
from pharos.records.signal import Signal, bulk

_BETWEEN_UPDATES = timedelta(days=7)


def plan_wave_updates(home: Home) -> None:
    """Plan one message for each wave that has updates waiting, and has had no message for a week."""
    now = home.clock()

    def is_due(signal: Signal) -> bool:
        return bool(signal.wave_updates) and not (
            signal.wave_told_at and abs(now - signal.wave_told_at) < _BETWEEN_UPDATES
        )

    def change(signal: Signal) -> None:
        if not is_due(signal):
            return
        router = Router(home)
        addresses = paged_addresses(signal) or router.addresses(router.workflows.routing.notice, signal.drug)
        lead = f"The wave of reports goes on, with {counted(len(signal.wave_updates), 'more rise')}."
        note = "\n".join([lead, *(f"{text} ({id})" for id, text in signal.wave_updates.items())])
        for delivery in router.deliveries(addresses, "update", now, note):
            delivery.lasting = True
            signal.deliveries.append(delivery)
        signal.wave_updates, signal.wave_told_at = {}, now
        router.log(signal, "wave update routed", addresses)

    for signal in filter(is_due, list(home.records.scan(Signal, bulk(), wave_waiting=True))):
        home.audit.settle([home.records.update(Signal, signal.id, change)])
