"""Jira Cloud and Data Center: one ticket a signal, comments after it, and the moves that people make."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from pharos.agents.herald.channels.base import Channel, Envelope, InDoubt, Refused, Undelivered, clipped, http_failure
from pharos.home import Home
from pharos.records.message import Message
from pharos.settings.base import secret

if TYPE_CHECKING:
    from jira import JIRA
    from requests import Response

_RENEW = "Renew PHAROS_JIRA_TOKEN; for Jira Cloud, also set `email` under [jira]."
_CHECK = "Check `project`, `issue_type`, `priorities` and `fields` under [jira]."
_BATCH = 50


class Move(NamedTuple):
    """The last change that a person made to a ticket's status."""

    key: str
    person: str
    at: datetime
    status: str
    # Jira's own: new, indeterminate or done.
    category: str


def wiki_text(text: str) -> str:
    """Two backslashes would be a line break, so a backslash goes as an entity."""
    marks = r"[{}\[\]|*_!^~+#]|\?(?=\?)|(?<!\w)-|-(?!\w)"
    return re.sub(marks, r"\\\g<0>", text.replace("&", "&amp;").replace("\\", "\0")).replace("\0", "&#92;")


def label(signal_id: str | None) -> str:
    return f"pharos-{signal_id}"


class Jira(Channel):
    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.settings = home.settings.jira

    @property
    def set_up(self) -> bool:
        return bool(self.settings.url)

    def render(self, envelope: Envelope) -> bytes:
        title = " ".join(filter(None, (envelope.priority, envelope.message.subject)))
        return f"{title}\n\n{self._body(envelope.message)}".encode()

    def send(self, envelope: Envelope) -> str:
        key, page = envelope.thread, envelope.message.page
        if not key:
            if not page:
                raise Undelivered("This comment waits for the signal's ticket.")
            if not (envelope.ticket_doubt_at and (key := self._settled(envelope, envelope.ticket_doubt_at))):
                return self._create(envelope)
            if page == 1:
                return key
        self._follow_up(key, envelope)
        return key

    def check(self) -> str:
        with self._calling():
            project = self._client.project(self.settings.project)
            priorities = [priority.name for priority in self._client.priorities()]
        kinds = [kind["name"] for kind in project.raw.get("issueTypes", ())]
        if self.settings.issue_type not in kinds:
            raise Refused(f"{project.key} has no such issue type. Set `issue_type` to one of: {', '.join(kinds)}.")
        if unknown := sorted(set(self.settings.priorities.values()) - set(priorities)):
            raise Refused(f"Jira has no priority {unknown[0]}. Choose `priorities` from: {', '.join(priorities)}.")
        hint = f"; to set a ticket's priority, choose `priorities` from: {', '.join(priorities)}"
        return f"signed in as {self._me['displayName']}; project {project.key}{hint * (not self.settings.priorities)}"

    def moves(self, signal_ids: Sequence[str]) -> Iterator[Move]:
        # By label, since one deleted ticket would make a search by keys fail.
        for start in range(0, len(signal_ids), _BATCH):
            for issue in self._search(signal_ids[start : start + _BATCH], expand="changelog"):
                histories = issue.get("changelog", {}).get("histories", ())
                changes = [h for h in histories if any(item["field"] == "status" for item in h["items"])]
                if not changes:
                    continue
                last = max(changes, key=lambda change: datetime.fromisoformat(change["created"]))
                author, status = last.get("author"), issue["fields"]["status"]
                category = status["statusCategory"]["key"]
                # Neither an automation's move is an answer, nor our own reopening of the ticket.
                if author and author.get("accountType") != "app" and not (category == "new" and self._is_me(author)):
                    at = datetime.fromisoformat(last["created"])
                    yield Move(issue["key"], author["displayName"], at, status["name"], category)

    def _create(self, envelope: Envelope) -> str:
        message = envelope.message
        fields = {
            **self.settings.fields,
            "project": {"key": self.settings.project},
            "issuetype": {"name": self.settings.issue_type},
            "summary": clipped(message.subject, 255),
            "description": self._body(message),
            "labels": ["pharos", label(message.signal), *filter(None, [envelope.priority])],
            **self._priority(envelope),
        }
        client = self._client
        with self._calling(writing=True):
            return str(client.create_issue(fields, prefetch=False).key)

    def _settled(self, envelope: Envelope, doubt_at: datetime) -> str | None:
        """The ticket that an earlier attempt made. Search lags, so finding none proves nothing until later."""
        for issue in self._search([envelope.message.signal]):
            return str(issue["key"])
        wait = doubt_at + timedelta(minutes=self.settings.search_lag_minutes) - self.home.clock()
        if wait > timedelta(0):
            raise Undelivered("The ticket may exist already; waiting for Jira's search to catch up.", wait=wait)
        return None

    def _follow_up(self, key: str, envelope: Envelope) -> None:
        client, message = self._client, envelope.marked
        with self._calling(writing=True):
            client.add_comment(key, f"*{wiki_text(message.subject)}*\n\n{self._body(message)}")
        if not message.page:
            return
        try:
            with self._calling():
                issue = client.issue(key, fields="status")
                if issue.raw["fields"]["status"]["statusCategory"]["key"] == "done":
                    ways = [way for way in client.transitions(key) if way["to"]["statusCategory"]["key"] == "new"]
                    for way in ways[:1]:
                        client.transition_issue(key, way["id"])
                if priority := self._priority(envelope):
                    issue.update(priority)
        except Undelivered:
            # The page has arrived as a comment. Many sites let nobody reopen or edit a finished ticket.
            return

    def _priority(self, envelope: Envelope) -> dict[str, Any]:
        name = envelope.priority and self.settings.priorities.get(envelope.priority)
        return {"priority": {"name": name}} if name else {}

    def _body(self, message: Message) -> str:
        return clipped(self.fill("jira.txt", message, text=wiki_text), 30_000)

    def _search(self, signal_ids: Sequence[str | None], expand: str | None = None) -> list[dict[str, Any]]:
        labels = ", ".join(f'"{label(each)}"' for each in signal_ids)
        with self._calling():
            # An expired Cloud token searches as nobody and finds nothing, so first make sure that we are someone.
            cloud = self._me.get("accountId")
            search: Any = self._client.enhanced_search_issues if cloud else self._client.search_issues
            jql = f"labels in ({labels}) ORDER BY created ASC"
            return list(search(jql, maxResults=2 * _BATCH, fields="status", expand=expand, json_result=True)["issues"])

    def _is_me(self, user: dict[str, Any]) -> bool:
        return any(user.get(name) == self._me[name] for name in ("accountId", "key") if name in self._me)

    @cached_property
    def _me(self) -> dict[str, Any]:
        with self._calling():
            return self._client.myself()

    @cached_property
    def _client(self) -> "JIRA":
        from jira import JIRA

        if not self.settings.url:
            raise Refused("Jira is no longer set up. Set `url` under [jira].", outage=True)
        if not (token := secret("JIRA_TOKEN")):
            raise Refused("PHAROS_JIRA_TOKEN is not in this process's environment.", outage=True)
        email, value = self.settings.email, token.get_secret_value()
        login: dict[str, Any] = {"basic_auth": (email, value)} if email else {"token_auth": value}
        with self._calling():
            # By default the client has no time-out, and sends a failed POST up to four times.
            return JIRA(self.settings.url, max_retries=0, timeout=self.timeout, logging=False, **login)

    @contextmanager
    def _calling(self, writing: bool = False) -> Iterator[None]:
        """Only a write can leave its outcome in doubt."""
        import requests
        from jira import JIRAError
        from urllib3.exceptions import MaxRetryError

        unsure = InDoubt if writing else Undelivered
        try:
            yield
        except JIRAError as error:
            failure = self._failure(error.response) if error.response is not None else InDoubt("Jira gave no answer.")
            if isinstance(failure, InDoubt):
                failure = unsure(str(failure), wait=failure.wait, outage=True)
            raise failure from None
        except requests.exceptions.SSLError:
            advice = "For a certificate authority of your own, name its file in REQUESTS_CA_BUNDLE."
            raise unsure(f"No secure connection to {self.settings.url}. {advice}", outage=True) from None
        except (requests.RequestException, LookupError) as error:
            # urllib3 raises this only while connecting.
            if error.args and isinstance(error.args[0], MaxRetryError):
                raise Undelivered(f"Cannot reach {self.settings.url}. Check `url` under [jira].", outage=True) from None
            raise unsure(f"No proper answer from {self.settings.url} ({type(error).__name__}).", outage=True) from None

    def _failure(self, response: "Response") -> Undelivered:
        status = response.status_code
        if status == 401 or "FAILED" in response.headers.get("X-Seraph-LoginReason", ""):
            return Refused(f"Jira did not accept the token. {_RENEW}", outage=True)
        try:
            body = response.json()
            said = [*body.get("errorMessages", ()), *(f"{k}: {why}" for k, why in body.get("errors", {}).items())]
        except (ValueError, AttributeError):
            said = []
        cause = f"Jira answered {status}. {' '.join(said)} {_CHECK * (status in (400, 403, 404))}"
        return http_failure(status, response.headers, cause, self.home.clock())
