"""Creating a ticket for each signal, commenting on it, and reading changes of its status."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from pharos.agents.herald.channels.base import Channel, DeliveryRefused, Envelope, NoSuchItem, ThreadGone, Undelivered
from pharos.common.iterables import chunks
from pharos.common.wording import shortened
from pharos.records.message import Message
from pharos.settings import Product

if TYPE_CHECKING:
    from pharos.agents.herald.channels.jira.connection import Issue, JiraConnection

_LABELS_A_SEARCH = 50


class Move(NamedTuple):
    """The last change that a person made to a ticket's status."""

    person: str
    at: datetime
    status: str
    # Jira's own: new, indeterminate or done.
    category: str


def wiki_text(text: str) -> str:
    """Escape Jira's wiki markup. A backslash becomes an entity, since two of them would be a line break."""
    marks = r"[{}\[\]|*_!^~+#]|\?(?=\?)|(?<!\w)-|-(?!\w)"
    return re.sub(marks, r"\\\g<0>", text.replace("&", "&amp;").replace("\\", "\0")).replace("\0", "&#92;")


def label(signal_id: str) -> str:
    return f"pharos-{signal_id}"


class Jira(Channel):
    setting_up = "set `url` and `project` under [jira], and PHAROS_JIRA_TOKEN"

    @property
    def set_up(self) -> bool:
        return bool(self.settings.jira.url)

    def recipient(self, product: Product | None, operator: bool) -> str:
        return self.settings.jira.project

    def render(self, envelope: Envelope) -> bytes:
        title = " ".join(filter(None, (envelope.priority, envelope.message.subject)))
        return f"{title}\n\n{self._body(envelope.message)}".encode()

    def send(self, envelope: Envelope) -> str:
        """Create the signal's ticket, or comment on the one that it has. Returns the ticket's key."""
        key, page = envelope.thread, envelope.message.page
        if not key:
            if not page:
                raise Undelivered("This comment waits for the signal's ticket.")
            if not (envelope.ticket_doubt_at and (key := self._settled(envelope, envelope.ticket_doubt_at))):
                return self._create(envelope)
            if page == 1:
                return key
        self._comment(key, envelope.marked)
        # The page has arrived as a comment. Many sites let nobody reopen or edit a finished ticket.
        if page:
            with suppress(Undelivered):
                self._reopen(key, envelope)
        return key

    def check(self) -> str:
        jira, settings = self._jira, self.settings.jira
        name = jira.me["displayName"]
        with jira.calling():
            project = jira.client.project(settings.project)
            priorities = [priority.name for priority in jira.client.priorities()]
        kinds = [kind["name"] for kind in project.raw.get("issueTypes", ())]
        if settings.issue_type not in kinds:
            raise DeliveryRefused(
                f"{project.key} has no such issue type. Set `issue_type` to one of: {', '.join(kinds)}."
            )
        if unknown := sorted(set(settings.priorities.values()) - set(priorities)):
            raise DeliveryRefused(
                f"Jira has no priority {unknown[0]}. Choose `priorities` from: {', '.join(priorities)}."
            )
        hint = f"; to set a ticket's priority, choose `priorities` from: {', '.join(priorities)}"
        return f"signed in as {name}; project {project.key}{hint * (not settings.priorities)}"

    def moves(self, tickets: Mapping[str, str]) -> dict[str, Move | None]:
        """The last move of each ticket that still exists, by its key. `tickets` maps signal ids to keys."""
        found: dict[str, Issue | None] = {}
        # By label, since one deleted ticket would make a search by keys fail.
        for some in chunks(list(tickets), _LABELS_A_SEARCH):
            found |= {issue["key"]: issue for issue in self._labelled(some, expand="changelog")}
        # Fetch the rest singly. They may be too new for the search, unlabelled, moved to another project, or deleted.
        found |= {key: self._jira.issue(key, expand="changelog") for key in set(tickets.values()) - set(found)}
        return {key: self._last_move(issue) for key, issue in found.items() if issue}

    def _last_move(self, issue: "Issue") -> Move | None:
        histories = self._jira.changes(issue)
        if not (changes := [h for h in histories if any(item["field"] == "status" for item in h["items"])]):
            return None
        last = max(changes, key=lambda change: datetime.fromisoformat(change["created"]))
        author, status = last.get("author"), issue["fields"]["status"]
        category = status["statusCategory"]["key"]
        # Ignore moves by an automation, and our own reopening of the ticket.
        if not author or author.get("accountType") == "app" or (category == "new" and self._is_me(author)):
            return None
        return Move(author["displayName"], datetime.fromisoformat(last["created"]), status["name"], category)

    def _create(self, envelope: Envelope) -> str:
        message, settings, client = envelope.message, self.settings.jira, self._jira.client
        fields = {
            **settings.fields,
            "project": {"key": settings.project},
            "issuetype": {"name": settings.issue_type},
            "summary": shortened(message.subject, 255),
            "description": self._body(message),
            "labels": ["pharos", *map(label, message.pages), *filter(None, [envelope.priority])],
            **self._priority(envelope),
        }
        with self._jira.calling(writing=True):
            return str(client.create_issue(fields, prefetch=False).key)

    def _settled(self, envelope: Envelope, doubt_at: datetime) -> str | None:
        """Find a ticket that an earlier attempt created.

        Jira's search lags, so wait before concluding there is none.
        """
        for issue in self._labelled(envelope.message.pages):
            return str(issue["key"])
        lag = timedelta(minutes=self.settings.jira.search_lag_minutes)
        # An attempt that lies in the future was made under a wrong clock.
        if timedelta(0) < (wait := doubt_at + lag - self.clock()) <= 2 * lag:
            raise Undelivered("The ticket may exist already; waiting for Jira's search to catch up.", wait=wait)
        return None

    def _comment(self, key: str, message: Message) -> None:
        client = self._jira.client
        try:
            with self._jira.calling(writing=True):
                client.add_comment(key, f"*{wiki_text(message.subject)}*\n\n{self._body(message)}")
        except NoSuchItem:
            if self._jira.issue(key):
                raise
            raise ThreadGone(f"The ticket {key} was deleted.") from None

    def _reopen(self, key: str, envelope: Envelope) -> None:
        client = self._jira.client
        with self._jira.calling():
            issue = client.issue(key, fields="status")
            if issue.raw["fields"]["status"]["statusCategory"]["key"] == "done":
                ways: Sequence[Any] = client.transitions(key)
                for way in [way for way in ways if way["to"]["statusCategory"]["key"] == "new"][:1]:
                    client.transition_issue(key, way["id"])
            if priority := self._priority(envelope):
                issue.update(priority)

    def _priority(self, envelope: Envelope) -> dict[str, Any]:
        name = envelope.priority and self.settings.jira.priorities.get(envelope.priority)
        return {"priority": {"name": name}} if name else {}

    def _body(self, message: Message) -> str:
        return shortened(self.fill("jira.txt", message, text=wiki_text), 30_000)

    def _labelled(self, signal_ids: Collection[str], expand: str | None = None) -> list["Issue"]:
        labels = ", ".join(f'"{label(each)}"' for each in signal_ids)
        return self._jira.search(f"labels in ({labels}) ORDER BY created ASC", expand)

    def _is_me(self, user: dict[str, Any]) -> bool:
        me = self._jira.me
        return any(user.get(name) == me[name] for name in ("accountId", "key") if name in me)

    @cached_property
    def _jira(self) -> "JiraConnection":
        # A tick runs every few minutes, and mostly has no need of Jira's client.
        from pharos.agents.herald.channels.jira.connection import JiraConnection

        return JiraConnection(self.settings.jira, self.timeout, self.clock)
