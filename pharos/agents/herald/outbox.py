"""Sending pending deliveries. A lease allows only one sender at a time."""

from dataclasses import dataclass, field
from datetime import timedelta

from pharos.agents.herald import bulletins
from pharos.agents.herald.batches import Outgoing
from pharos.agents.herald.health import by_address, owed, undelivered
from pharos.agents.herald.notices import announce
from pharos.agents.herald.routes import Router
from pharos.agents.herald.sender import Sender, Sent
from pharos.agents.herald.watchdog import save_contacts
from pharos.agents.herald.waves import plan_wave_updates
from pharos.common.errors import Busy
from pharos.home import Home
from pharos.records.delivery import Address, DeliveryState
from pharos.records.message import Bulletin
from pharos.records.signal import Signal

_LEASE_WAIT_SECONDS = 60
# Digests, reminders, alerts and updates are useless after this long. Pages and notices never expire.
_EXPIRY = timedelta(days=7)
_EXPIRING = ("bulletin", "update")


@dataclass
class DeliveryResult:
    # Messages that arrived, and those that went to the outbox folder because their channel is not set up.
    delivered: list[Sent] = field(default_factory=list)
    filed: list[Sent] = field(default_factory=list)
    # A sentence for each recipient who still has undelivered messages.
    failed: list[str] = field(default_factory=list)


def deliver(home: Home, *, at_once: bool = False, wait: bool = True) -> DeliveryResult:
    """Announce new notices, and send whatever is due; `at_once`, also what is waiting to be retried.

    If another sender is at work, `wait` gives it a minute to finish. It picks up whatever is stored meanwhile.
    """
    save_contacts(home.settings, home.path)
    home.audit.recover(Signal, Bulletin)
    announce(home, skip_running=not wait)
    plan_wave_updates(home)
    bulletins.post_alerts(home)
    result, items = DeliveryResult(), owed(home)
    if bulletins.report_failures(home, items):
        items = owed(home)
    if any(at_once or item.delivery.is_due(home.clock()) for item in items):
        try:
            sender = _send_all(home, at_once, _LEASE_WAIT_SECONDS * wait)
            result.delivered, result.filed, items = sender.delivered, sender.filed, owed(home)
        except Busy:
            # Another sender is at work, so a delivery that it has not tried yet is no failure.
            items = [item for item in owed(home) if item.delivery.error or wait]
    result.failed = [undelivered(address, own).text for address, own in by_address(items).items()]
    return result


def _send_all(home: Home, at_once: bool, seconds: float) -> Sender:
    """Take the outbox lease, waiting up to `seconds` for it, and send until nothing more is due."""
    from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

    @retry(retry=retry_if_exception_type(Busy), wait=wait_fixed(0.2), stop=stop_after_delay(seconds), reraise=True)
    def turn() -> Sender:
        with home.lease("outbox", "delivery"):
            sender = Sender(Router(home), _bring_up_to_date, at_once)
            while sender.send_round() or bulletins.report_failures(home, owed(home)):
                pass
            return sender

    return turn()


def _bring_up_to_date(router: Router, item: Outgoing) -> bool:
    """Recover an interrupted delivery, expire a stale one, or follow a change of address. True if changed."""
    record, delivery = item
    if not delivery.owed:
        return False
    if delivery.state is DeliveryState.SENDING:
        # We hold the lease, so the process that was sending this has died.
        delivery.state, delivery.doubt_at = DeliveryState.PENDING, delivery.attempted_at
        delivery.error = "The sender stopped before it knew the outcome."
        return True
    expires = delivery.purpose in _EXPIRING and not delivery.lasting
    if expires and delivery.error and router.home.clock() - delivery.planned_at > _EXPIRY:
        delivery.cancel(f"Given up after {_EXPIRY.days} days. {delivery.error}")
        return True
    # Only deliveries to a role or a channel follow the settings. Thread updates and personal mail do not.
    follows = delivery.role or (delivery.channel != "email" and delivery.purpose != "update")
    if follows and router.channels[delivery.channel].set_up:
        drugs = record.drugs if isinstance(record, Bulletin) and record.drugs else [record.drug or ""]
        current = [address for drug in drugs for address in router.current(delivery, drug)]
        if delivery.address not in current:
            _readdress(router, item, current)
            return True
    return False


def _readdress(router: Router, item: Outgoing, current: list[Address]) -> None:
    """Cancel a delivery whose recipient has left the settings, and plan it for the new recipients."""
    record, delivery = item
    cause = (delivery.purpose, delivery.planned_at, delivery.note)
    alike = [each for each in record.deliveries if (each.purpose, each.planned_at, each.note) == cause]
    have = {each.address for each in alike if each.state is not DeliveryState.CANCELLED}
    missing = {address: delivery.role for address in current if address not in have}
    again = router.deliveries(missing, delivery.purpose, delivery.planned_at, delivery.note, delivery.tier)
    record.deliveries += [each.model_copy(update={"lasting": delivery.lasting}) for each in again]
    delivery.cancel("The settings no longer name this recipient.")
