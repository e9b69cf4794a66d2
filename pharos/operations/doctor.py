"""`pharos doctor`: checking the store and each channel, and saying how to fix what fails."""

import uuid
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from pharos.agents.herald.channels import not_set_up
from pharos.agents.herald.channels.base import Channel, Envelope
from pharos.agents.herald.health import problems
from pharos.agents.herald.jobs import clock_faults
from pharos.agents.herald.routes import Router
from pharos.common.errors import Damaged, InputError, PharosError, ReadOnly
from pharos.common.wording import counted
from pharos.home import Home
from pharos.records.cases.selection import Selection
from pharos.records.delivery import ChannelName
from pharos.records.message import Message
from pharos.records.source import Source
from pharos.screen.unresolved import hidden_products
from pharos.settings.workflows import load_workflows
from pharos.store.audit.verify import verify


class Check(NamedTuple):
    name: str
    outcome: Literal["ok", "not set up", "warning", "failed"]
    text: str


def examine(home: Home, send: bool = False) -> Iterator[Check]:
    """Run every check. `send` also posts a test message to each Slack channel and mail address, but not to Jira."""
    yield (engine := _tried("engine", lambda: _engine(home)))
    if engine.outcome == "ok":
        yield _tried("audit log", lambda: _audit_log(home))
    try:
        router = Router(home)
        yield Check("workflows", "ok", "valid")
    except InputError as error:
        router = Router(home, load_workflows(None))
        yield Check("workflows", "failed", str(error))
    yield from (_channel(router, name, store_works=engine.outcome == "ok") for name in router.channels)
    if router.channels["email"].set_up and not home.settings.people.vp:
        yield Check("people", "warning", "no `vp` is named under [people], so escalations go to the safety lead")
    if send:
        pages = (to for audience in router.audiences(("slack", "safety_lead", "vp")) for to in audience.addresses)
        for address in dict.fromkeys([*pages, *router.addresses(("slack", "operator"))]):
            if (channel := router.channels[address.channel]).set_up:
                yield _tried(str(address), _test_message(channel, address.recipient))
    if engine.outcome == "ok":
        for problem in problems(home):
            yield Check(problem.kind, "warning" if problem.kind == "overdue" else "failed", problem.text)
        yield from (Check("clock", "warning", text) for text in clock_faults(home))
        yield from _products(home)


def _tried(name: str, attempt: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", attempt())
    except (PharosError, OSError) as error:
        return Check(name, "failed", str(error))


def _channel(router: Router, name: ChannelName, store_works: bool) -> Check:
    channel = router.channels[name]
    if channel.set_up:
        return _tried(name, channel.check)
    if store_works:
        try:
            not_set_up.refuse_if_missing(router.home, name, channel)
        except PharosError as error:
            return Check(name, "failed", str(error))
    return Check(name, "not set up", f"its messages go to {not_set_up.FOLDER}/; to use it, {channel.setting_up}")


def _engine(home: Home) -> str:
    sources, store = home.sources(), home.engine.check()
    home.check()
    for source in sources:
        found = home.engine.cases.count(Selection(source.id, scope="live"))["cases"][0].as_py()
        # Read again, since an ingest may have been at work.
        now = home.records.require(Source, source.id)
        if found != now.cases and now.token == source.token and not now.unfinished:
            raise Damaged(f"Source {source.id}", f"has {found:,} cases, and should have {now.cases:,}")
    try:
        with home.lease(f"doctor-{uuid.uuid4().hex}", "check"):
            pass
    except ReadOnly as error:
        raise ReadOnly(f"Every part is whole, but {error}") from error
    return f"{store}; every part is whole; can be written to; {counted(sum(s.cases for s in sources), 'case')}"


def _products(home: Home) -> Iterator[Check]:
    """Report products whose cases may be hidden under an unresolved brand."""
    try:
        for source in home.sources() if home.settings.products else ():
            hidden = hidden_products(home.dataset(source.id), home.settings.products)
            yield from (Check("products", "failed", text) for text in hidden.values())
    except (PharosError, OSError) as error:
        yield Check("products", "failed", str(error))


def _audit_log(home: Home) -> str:
    verdict = verify(home.engine.records)
    if verdict.faults:
        raise PharosError(f"{verdict.faults[0]} `pharos audit verify` lists every fault.")
    return f"whole, up to entry {verdict.entries:,}" if verdict.entries else "empty"


def _test_message(channel: Channel, recipient: str) -> Callable[[], str]:
    def attempt() -> str:
        message = Message(subject="A test", lead="`pharos doctor --send` sent this. It needs no answer.")
        channel.send(Envelope(uuid.uuid4().hex, recipient, message))
        return "a test message was accepted"

    return attempt
