"""Messages that belong to no one signal. Each has a key, and is stored once however often it is raised."""

import hashlib
from collections.abc import Collection
from contextlib import suppress

from pharos.agents.herald.batches import Item
from pharos.agents.herald.channels import folder
from pharos.agents.herald.channels.base import Envelope, Undelivered, clipped
from pharos.agents.herald.health import by_address, overdue, undelivered
from pharos.agents.herald.messages import brief
from pharos.agents.herald.routes import ACTOR, Router
from pharos.common.errors import EngineError, InputError
from pharos.common.wording import one_line
from pharos.home import Home
from pharos.records.delivery import Address, DeliveryState, Role
from pharos.records.message import Bulletin, Message
from pharos.records.signal import Signal
from pharos.review.queue import ranked
from pharos.settings.workflows import load_workflows

# Five attempts span a quarter of an hour; a shorter outage is not worth a message.
_PATIENCE = 5


def notice_id(topic: str, key: str) -> str:
    return f"{topic}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def post(
    router: Router, topic: str, key: str, message: Message, to: dict[Address, Role | None], drug: str | None = None
) -> None:
    """Store a notice for `deliver` to send, unless one with this topic and key exists."""
    home = router.home
    notice = Bulletin(id=notice_id(topic, key), topic=topic, message=message, drug=drug)
    notice.deliveries = router.deliveries(to, "notice", home.clock())
    notice.pending_audit = [home.audit.event(ACTOR, f"{topic} raised", notice.id, new={"subject": message.subject})]
    if not home.records.save_all([notice]):
        home.audit.settle([notice])


def alert_operator(home: Home, key: str, text: str) -> None:
    """Store an alert for `deliver` to send, once for each key. If the store is out of reach, send it at once."""
    try:
        if not home.records.get(Bulletin, notice_id("alert", key)):
            router = _operator_router(home)
            post(router, "alert", key, _alert(text), router.addresses(router.workflows.routing.operator))
    except EngineError:
        alert_directly(home, text)


def alert_directly(home: Home, text: str) -> None:
    """For when the store or the workflows cannot be read. A file in the home keeps it to once a day."""
    router, now = _operator_router(home), home.clock()
    for address in router.addresses(router.workflows.routing.operator):
        channel, id = router.channels[address.channel], notice_id("alert", f"{now.date()} {address}")
        envelope = Envelope(id.removeprefix("alert-"), address.recipient, _alert(text))
        sent = home.data_folder / "alerted" / id
        with suppress(Undelivered, OSError):
            if sent.exists():
                continue
            if channel.set_up:
                channel.send(envelope)
            else:
                folder.file(channel, address.channel, envelope, now)
            home.data_folder.mkdir(exist_ok=True, mode=0o700)
            sent.parent.mkdir(exist_ok=True)
            sent.touch()


def raise_overdue(home: Home) -> None:
    for problem in overdue(home):
        alert_operator(home, f"overdue {problem.subject}", problem.text)


def raise_failures(home: Home, owed: Collection[Item]) -> bool:
    """Tell of each address that keeps failing through the others, again on each day that it misses something new."""
    stuck = by_address(
        [
            Item(record, delivery)
            for record, delivery in owed
            if delivery.state is DeliveryState.FAILED or delivery.attempts >= _PATIENCE
            if not (isinstance(record, Bulletin) and record.topic == "failure")
        ]
    )
    raised = False
    for address, items in stuck.items():
        key = f"{address} {max(item.delivery.planned_at for item in items).date()}"
        if home.records.get(Bulletin, notice_id("failure", key)):
            continue
        router = _operator_router(home)
        missed = ranked({record.id: record for record, _ in items if isinstance(record, Signal)}.values())
        message = Message(
            subject=f"Not delivered: {address}",
            lead=undelivered(address, items).text,
            parts=router.wording.listing("It has not heard of", missed, brief),
            footer=["Once it is mended, `pharos doctor` checks it and `pharos tick --now` sends what is owed."],
        )
        working: dict[Address, Role | None] = {}
        for route in (router.workflows.routing.operator, ("safety_lead",), ("vp",)):
            if not any(router.channels[to.channel].set_up for to in working):
                working |= {to: role for to, role in router.addresses(route).items() if to not in stuck}
        post(router, "failure", key, message, working)
        raised = True
    return raised


def _alert(text: str) -> Message:
    first_sentence = one_line(text).partition(". ")[0]
    return Message(
        subject=f"Needs attention: {clipped(first_sentence, 110)}",
        lead=text,
        footer=["`pharos status` and `pharos doctor` say more."],
    )


def _operator_router(home: Home) -> Router:
    """A broken workflow file may be the very thing to report."""
    try:
        return Router(home)
    except InputError:
        return Router(home, load_workflows(None))
