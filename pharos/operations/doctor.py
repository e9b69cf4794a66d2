"""Trying the engine and each channel, and saying how to mend what fails."""

import uuid
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from pharos.agents.herald.channels import folder
from pharos.agents.herald.channels.base import Channel, Envelope
from pharos.agents.herald.health import problems
from pharos.agents.herald.routes import Router
from pharos.common.errors import InputError, PharosError
from pharos.common.wording import counted
from pharos.home import Home
from pharos.records.message import Message
from pharos.settings.workflows import load_workflows

_SETTING_UP = {
    "slack": "set PHAROS_SLACK_WEBHOOK_URL, or PHAROS_SLACK_BOT_TOKEN and `channel` under [slack]",
    "jira": "set `url` and `project` under [jira], and PHAROS_JIRA_TOKEN",
    "email": "set `host` and `sender` under [email], and `safety_lead` under [people]",
}


class Check(NamedTuple):
    name: str
    outcome: Literal["ok", "not set up", "warning", "failed"]
    text: str


def examine(home: Home, send: bool = False) -> Iterator[Check]:
    """`send` also posts a test message to each Slack channel and mail address, but makes no Jira ticket."""
    yield (engine := _tried("engine", lambda: _engine(home)))
    try:
        router = Router(home)
        yield Check("workflows", "ok", "valid")
    except InputError as error:
        router = Router(home, load_workflows(None))
        yield Check("workflows", "failed", str(error))
    for name, channel in router.channels.items():
        if channel.set_up:
            yield _tried(name, channel.check)
        else:
            yield Check(name, "not set up", f"its messages go to {folder.FOLDER}/; to use it, {_SETTING_UP[name]}")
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


def _tried(name: str, attempt: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", attempt())
    except (PharosError, OSError) as error:
        return Check(name, "failed", str(error))


def _engine(home: Home) -> str:
    store = home.engine.check()
    with home.lease(f"doctor-{uuid.uuid4().hex}", "check"):
        cases = sum(source.cases for source in home.sources())
    return f"{store}; can be written to; {counted(cases, 'case')}"


def _test_message(channel: Channel, recipient: str) -> Callable[[], str]:
    def attempt() -> str:
        message = Message(subject="A test", lead="`pharos doctor --send` sent this. It needs no answer.")
        channel.send(Envelope(uuid.uuid4().hex, recipient, message))
        return "a test message was accepted"

    return attempt
