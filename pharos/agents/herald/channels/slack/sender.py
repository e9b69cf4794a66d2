"""Slack, through a bot token if there is one, and else an incoming webhook."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, InvalidURL
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.error import URLError

from pydantic import SecretStr

from pharos.agents.herald.channels.base import Channel, DeliveryRefused, Envelope, InDoubt, Undelivered, http_failure
from pharos.agents.herald.channels.slack.blocks import posts
from pharos.common.clock import Clock
from pharos.settings import Product, Settings
from pharos.settings.base import secret

if TYPE_CHECKING:
    from slack_sdk import WebClient
    from slack_sdk.webhook import WebhookResponse

_RENEW = "Renew PHAROS_SLACK_BOT_TOKEN."
_NEW_HOOK = "Make a new incoming webhook, and put it in PHAROS_SLACK_WEBHOOK_URL."
_ADVICE = {
    "not_in_channel": "Invite the app to the channel.",
    "channel_not_found": "Check the channel's name, and invite the app to it.",
    "missing_scope": "Give the app the scope chat:write.",
    **dict.fromkeys(("invalid_auth", "token_expired", "token_revoked", "account_inactive"), _RENEW),
}
_SERVER_FAULTS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")

# The SDK logs a failed request's address, and a webhook's address is its secret.
QUIET = logging.Logger("pharos.slack", logging.CRITICAL + 1)


class Slack(Channel):
    suffix = "json"
    setting_up = "set PHAROS_SLACK_WEBHOOK_URL, or PHAROS_SLACK_BOT_TOKEN and `channel` under [slack]"

    def __init__(self, settings: Settings, home: Path, clock: Clock) -> None:
        super().__init__(settings, home, clock)
        self.token, self.webhook = secret("SLACK_BOT_TOKEN"), secret("SLACK_WEBHOOK_URL")
        self.buttons = bool(secret("SLACK_APP_TOKEN") or secret("SLACK_SIGNING_SECRET"))

    @property
    def set_up(self) -> bool:
        return bool(self.token or self.webhook or self.settings.slack.channel)

    def recipient(self, product: Product | None, operator: bool) -> str:
        if self.webhook and not self.token:
            return "webhook"
        own = self.settings.slack.operator_channel if operator else product and product.slack_channel
        return own or self.settings.slack.channel or ""

    def render(self, envelope: Envelope) -> bytes:
        return json.dumps(posts(envelope.marked, self.buttons), indent=2, ensure_ascii=False).encode()

    def send(self, envelope: Envelope) -> str | None:
        first, *rest = posts(envelope.marked, self.buttons)
        thread = self._post(envelope, first, envelope.thread)
        for post in rest:
            time.sleep(1)  # Slack takes about one message a second.
            try:
                self._post(envelope, post, thread)
            except Undelivered as error:
                raise InDoubt(f"Only a part was posted. {error}", wait=error.wait) from None
        return thread

    def check(self) -> str:
        found = self._check_posting()
        if token := secret("SLACK_APP_TOKEN"):
            self.socket_address(token)
            found += "; Socket Mode is on"
        return found

    def socket_address(self, app_token: SecretStr) -> str:
        try:
            with self._calling():
                return str(self.client().apps_connections_open(app_token=app_token.get_secret_value())["url"])
        except DeliveryRefused:
            raise DeliveryRefused(
                "Slack refused PHAROS_SLACK_APP_TOKEN. It needs Socket Mode and connections:write."
            ) from None

    def _check_posting(self) -> str:
        if self.token:
            if not self.settings.slack.channel:
                raise DeliveryRefused("The bot has nowhere to post. Set `channel` under [slack].")
            with self._calling():
                who = self.client().auth_test()
            return f"signed in to {who.get('team')} as {who.get('user')}"
        # A live webhook refuses an empty message with 400; one that is gone gives 403, 404 or 410.
        answer = self._hook({})
        if answer.status_code not in (200, 400):
            raise self._hook_failure(answer)
        own = any(product.slack_channel for product in self.settings.products)
        return "the webhook answers" + ("; a product's `slack_channel` takes effect only with a bot token" * own)

    def client(self) -> "WebClient":
        from slack_sdk import WebClient

        token = self.token.get_secret_value() if self.token else None
        url = f"{self.settings.slack.api_url}/"
        # By default the SDK posts again after a dropped connection, unmarked.
        return WebClient(token, url, timeout=self.timeout, retry_handlers=[], logger=QUIET)  # type: ignore[arg-type]

    def reply(self, response_url: str, text: str) -> None:
        """Tell whoever pressed a button, and nobody else."""
        self._hook({"text": text, "response_type": "ephemeral", "replace_original": False}, response_url)

    def _post(self, envelope: Envelope, post: dict[str, Any], thread: str | None) -> str | None:
        if not self.token:
            if (answer := self._hook(post)).status_code != 200:
                raise self._hook_failure(answer)
            return None
        if not envelope.recipient:
            raise DeliveryRefused("The bot has nowhere to post. Set `channel` under [slack].")
        if thread:
            # A new page in an old thread must show in the channel too.
            post = post | {"thread_ts": thread, "reply_broadcast": bool(envelope.message.page)}
        with self._calling():
            posted = self.client().chat_postMessage(channel=envelope.recipient, **post)
        return thread or str(posted["ts"])

    def _hook(self, body: dict[str, Any], url: str | None = None) -> "WebhookResponse":
        from slack_sdk.webhook import WebhookClient

        if not (url := url or (self.webhook and self.webhook.get_secret_value()) or ""):
            cause = "Neither PHAROS_SLACK_BOT_TOKEN nor PHAROS_SLACK_WEBHOOK_URL is in this process's environment."
            raise DeliveryRefused(cause, outage=True)
        with self._calling():
            hook = WebhookClient(url, timeout=self.timeout, retry_handlers=[], logger=QUIET)  # type: ignore[arg-type]
            return hook.send_dict(body)

    def _hook_failure(self, answer: "WebhookResponse") -> Undelivered:
        # Only Slack's own one-word answers are quoted: a proxy's error page could repeat the secret address.
        word = answer.body if answer.body.isidentifier() else ""
        advice = _NEW_HOOK if answer.status_code in (403, 404, 410) else ""
        cause = f"Slack answered {answer.status_code} {word}".strip()
        return http_failure(answer.status_code, answer.headers, f"{cause}. {advice}", self.clock())

    @contextmanager
    def _calling(self) -> Iterator[None]:
        from slack_sdk.errors import SlackApiError, SlackRequestError

        try:
            yield
        except SlackApiError as error:
            raise self._api_failure(error.response) from None
        except URLError as error:
            # urllib wraps only what goes wrong before the request is out.
            raise Undelivered(f"Cannot reach Slack: {error.reason}.", outage=True) from None
        except (SlackRequestError, InvalidURL, ValueError):
            raise DeliveryRefused("The Slack webhook's address or the token is malformed.", outage=True) from None
        except (OSError, HTTPException) as error:
            raise InDoubt(f"Slack stopped answering ({type(error).__name__}).", outage=True) from None

    def _api_failure(self, response: Any) -> Undelivered:
        word = str(response.data.get("error", "")) if isinstance(response.data, dict) else ""
        status = response.status_code
        if word in _SERVER_FAULTS or (status == 200 and not word.isidentifier()):
            status = 500
        cause = f"Slack answered {word if word.isidentifier() else response.status_code}. {_ADVICE.get(word, '')}"
        return http_failure(429 if word == "ratelimited" else status, response.headers, cause, self.clock())
