"""The Acknowledge button in Slack, by Socket Mode or by a signed request. Slack wants its receipt within 3 seconds."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs

from pharos.agents.herald.channels.base import Undelivered
from pharos.agents.herald.channels.slack.blocks import ACKNOWLEDGE, escaped
from pharos.agents.herald.channels.slack.sender import QUIET, Slack
from pharos.agents.herald.outbox import deliver
from pharos.common.errors import PharosError, UsageError
from pharos.home import Home
from pharos.records.review import State
from pharos.review import decisions
from pharos.review.changes import find_signal
from pharos.settings.base import secret

if TYPE_CHECKING:
    from slack_sdk.socket_mode import SocketModeClient


class NotFromSlack(UsageError):
    """The request is not signed with PHAROS_SLACK_SIGNING_SECRET, or is more than five minutes old."""


def signed_request(home: Home, body: bytes, headers: Mapping[str, str]) -> Callable[[], None]:
    """Check a POST from Slack, and return the work to do once it has been answered with an empty 200."""
    from slack_sdk.signature import SignatureVerifier

    key = secret("SLACK_SIGNING_SECRET")
    if not key or not SignatureVerifier(key.get_secret_value()).is_valid_request(body, dict(headers)):
        raise NotFromSlack("This request does not carry a valid signature from Slack.")
    try:
        payload = dict(json.loads(parse_qs(body.decode()).get("payload", ["{}"])[0]))
    except (ValueError, TypeError):
        raise UsageError("The request's payload is not a JSON object.") from None
    return lambda: pressed(home, payload)


def listen(open_home: Callable[[], Home]) -> "SocketModeClient | None":
    """Connect by Socket Mode, if there is an app token. The client reconnects by itself until it is closed."""
    if not (token := secret("SLACK_APP_TOKEN")):
        return None
    from slack_sdk.socket_mode import SocketModeClient
    from slack_sdk.socket_mode.response import SocketModeResponse

    def receive(client: Any, request: Any) -> None:
        client.send_socket_mode_response(SocketModeResponse(request.envelope_id))
        pressed(open_home(), request.payload)

    slack = _slack(open_home())
    address = slack.socket_address(token)
    client = SocketModeClient(token.get_secret_value(), QUIET, slack.client())
    client.wss_uri = address
    client.socket_mode_request_listeners.append(receive)
    client.connect()
    return client


def pressed(home: Home, payload: dict[str, Any]) -> None:
    for action in payload.get("actions", ()):
        if action.get("action_id") != ACKNOWLEDGE:
            continue
        try:
            answer = _acknowledge(home, payload["user"], action["value"])
        except PharosError as error:
            answer = f"Nothing was recorded. {error}"
        if url := payload.get("response_url"):
            with suppress(Undelivered):
                _slack(home).reply(url, escaped(answer, 1000))
        deliver(home, wait=False)


def _acknowledge(home: Home, user: dict[str, str], value: str) -> str:
    allowed = home.settings.slack.users
    if allowed and user["id"] not in allowed:
        raise UsageError(f"Your Slack id, {user['id']}, is not among `users` under [slack].")
    name = allowed.get(user["id"]) or user.get("name") or user.get("username")
    actor = f"{name} (Slack {user['id']})" if name else f"Slack {user['id']}"
    # A signal and the number of its page; a page about co-suspects has several.
    words = value.split()
    return " ".join(_answer(home, actor, *pair) for pair in zip(words[::2], words[1::2], strict=False))


def _answer(home: Home, actor: str, signal_id: str, page: str) -> str:
    signal = find_signal(home, signal_id)
    if not signal.unanswered_since:
        return f"{signal.id} needs no answer: {decisions.last_step(signal)}."
    if page != str(len(signal.pages)):
        return f"Nothing was recorded for {signal.id}: it has been paged again since. Read the newer page first."
    decisions.decide(home, signal.id, State.ACKNOWLEDGED, actor, "", seen=signal.revision)
    return f"You have acknowledged {signal.id}."


def _slack(home: Home) -> Slack:
    return Slack(home.settings, home.path, home.clock)
