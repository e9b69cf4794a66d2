"""Messages that are not about one signal. Each has a key, and is stored only once for that key."""

import hashlib
from collections.abc import Collection, Sequence

from pharos.agents.herald.batches import Outgoing
from pharos.agents.herald.health import by_address, overdue, undelivered
from pharos.agents.herald.messages import brief
from pharos.agents.herald.routes import ACTOR, Router
from pharos.agents.herald.watchdog import alert, alert_directly, workflows_or_shipped
from pharos.common.clock import is_ahead
from pharos.common.errors import EngineError
from pharos.home import Home
from pharos.records.bookkeeping import Remark
from pharos.records.delivery import Address, DeliveryState, Purpose, RecipientRole
from pharos.records.message import Bulletin, Message
from pharos.records.signal import Signal
from pharos.review.queue import ranked

# Five attempts span a quarter of an hour; a shorter outage is not worth a message.
_ATTEMPTS_BEFORE_ALERT = 5


def bulletin_id(topic: str, key: str) -> str:
    return f"{topic}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def compose(
    router: Router,
    topic: str,
    key: str,
    message: Message,
    to: dict[Address, RecipientRole | None],
    drug: str | None = None,
    purpose: Purpose = "bulletin",
) -> Bulletin:
    home = router.home
    bulletin = Bulletin(id=bulletin_id(topic, key), topic=topic, message=message, drug=drug)
    bulletin.deliveries = router.deliveries(to, purpose, home.clock())
    bulletin.pending_audit = [home.audit.event(ACTOR, f"{topic} raised", bulletin.id, new={"subject": message.subject})]
    return bulletin


def store(home: Home, bulletins: Sequence[Bulletin]) -> None:
    """Store the bulletins for `deliver` to send. One whose topic and key already exist is dropped."""
    taken = {bulletin.id for bulletin in home.records.save_all(bulletins)}
    home.audit.settle([bulletin for bulletin in bulletins if bulletin.id not in taken])


def post(
    router: Router,
    topic: str,
    key: str,
    message: Message,
    to: dict[Address, RecipientRole | None],
    drug: str | None = None,
) -> None:
    """Store a bulletin for `deliver` to send, unless one with this topic and key exists."""
    if not is_posted(router.home, topic, key):
        store(router.home, [compose(router, topic, key, message, to, drug)])


def is_posted(home: Home, topic: str, key: str) -> bool:
    """Whether this bulletin exists. One that was sent while the clock was ahead is deleted, so that it can go again."""
    if not (stored := home.records.get(Bulletin, bulletin_id(topic, key))):
        return False
    premature = any(is_ahead(each.planned_at, home.clock()) for each in stored.deliveries)
    return not (premature and not stored.undelivered and home.records.delete(stored))


def alert_operator(home: Home, key: str, text: str) -> None:
    """Store an alert for `deliver` to send, once for each key. If the store is out of reach, send it at once."""
    try:
        if not is_posted(home, "alert", key):
            router = _operator_router(home)
            post(router, "alert", key, alert(text), router.addresses(router.workflows.routing.operator))
    except EngineError:
        alert_directly(home.settings, home.path, home.clock, text)


def post_alerts(home: Home) -> None:
    """Alert the operator to overdue data, and to each stored `Remark`."""
    for remark in list(home.records.scan(Remark)):
        alert_operator(home, remark.id, remark.text)
        home.records.delete(remark)
    for problem in overdue(home):
        alert_operator(home, f"overdue {problem.subject}", problem.text)


def report_failures(home: Home, owed: Collection[Outgoing]) -> bool:
    """Tell the operator of each failing address, through working ones, once a day. True if anything was posted."""
    stuck = by_address(
        Outgoing(record, delivery)
        for record, delivery in owed
        if delivery.state is DeliveryState.FAILED or delivery.attempts >= _ATTEMPTS_BEFORE_ALERT
        if not delivery.held and not (isinstance(record, Bulletin) and record.topic == "failure")
    )
    raised = False
    for address, items in stuck.items():
        key = f"{address} {max(item.delivery.planned_at for item in items).date()}"
        if is_posted(home, "failure", key):
            continue
        router = _operator_router(home)
        missed = ranked({record.id: record for record, _ in items if isinstance(record, Signal)}.values())
        message = Message(
            subject=f"Not delivered: {address}",
            lead=undelivered(address, items).text,
            parts=router.wording.listing("Signals that have not reached it", missed, brief),
            footer=["Once it is fixed, `pharos doctor` checks it and `pharos tick --now` sends what is owed."],
        )
        working: dict[Address, RecipientRole | None] = {}
        for route in (router.workflows.routing.operator, ("safety_lead",), ("vp",)):
            if not any(router.channels[to.channel].set_up for to in working):
                working |= {to: role for to, role in router.addresses(route).items() if to not in stuck}
        post(router, "failure", key, message, working)
        raised = True
    return raised


def _operator_router(home: Home) -> Router:
    return Router(home, workflows_or_shipped(home.path))
