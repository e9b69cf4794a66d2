"""[people], [alerts], [email], [slack] and [jira]: who is told, and through what."""

import re
from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from pharos.settings.base import MAILBOX, ConfigSection, HomePath, MailAddress, Many, Url
from pharos.settings.llm import is_local


class People(ConfigSection):
    # Gets pages, notices, reminders and the digest. Each address gets a message of its own.
    safety_lead: Many[MailAddress] = ()
    # Gets CRITICAL pages and escalations. Mail for a role that nobody holds goes to the safety lead.
    vp: Many[MailAddress] = ()
    # Hears of failed runs, overdue data and channels that do not deliver.
    operator: Many[MailAddress] = ()
    # Each console account's mail address, for its own actions and drafts, as { asmith = "a.smith@example.org" }.
    addresses: dict[str, MailAddress] = {}

    def address_of(self, account: str) -> str | None:
        """The account's mail address, from `addresses`. An account whose name is a mail address needs no entry."""
        known = {name.lower(): address for name, address in self.addresses.items()}
        return known.get(account.lower()) or (account if re.fullmatch(MAILBOX, account) else None)


class AlertSettings(ConfigSection):
    # Where people reach the console: the base of every link in a message.
    console_url: Url = "http://localhost:8000"
    # For each call to any channel.
    timeout_seconds: PositiveFloat = 30
    # How old a source's cut-off may be before the operator is told.
    overdue_days: PositiveInt = 14
    # The same for named sources. `fda` has 160 and `vaers` 75, since they are published quarterly and monthly.
    overdue_days_by_source: dict[str, PositiveInt] = {}
    # Channels that you have stopped using. Any other that has delivered before, and is not set up now, is a fault.
    retired_channels: Many[Literal["slack", "jira", "email"]] = ()

    def allowed_age(self, source: str) -> int:
        own = {name.lower(): days for name, days in self.overdue_days_by_source.items()}
        return ({"fda": 160, "vaers": 75} | own).get(source, self.overdue_days)


class MailOAuth(ConfigSection):
    # The Microsoft 365 directory (tenant) id.
    tenant: str | None = Field(None, pattern=r"^[\w.-]+$")
    # The application (client) id. Its secret is PHAROS_EMAIL_CLIENT_SECRET.
    client_id: str
    # In place of `tenant`, for a national cloud or another provider: where tokens are issued.
    token_url: Url | None = None
    # What the token is asked for.
    scope: str = "https://outlook.office365.com/.default"

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if not (self.tenant or self.token_url):
            raise ValueError("set `tenant`, or else `token_url`")
        if not (self.endpoint.startswith("https:") or is_local(self.endpoint)):
            raise ValueError("`token_url` is sent the client's secret, so it must begin with https://")
        return self

    @property
    def endpoint(self) -> str:
        return self.token_url or f"https://login.microsoftonline.com/{self.tenant}/oauth2/v2.0/token"


class EmailSettings(ConfigSection):
    # The mail server. Naming it sets mail up.
    host: str | None = None
    # By default 587, 465 or 25, according to `security`.
    port: int | None = Field(None, gt=0, lt=65536)
    # How the connection is encrypted. The server's certificate is always checked.
    security: Literal["starttls", "tls", "none"] = "starttls"
    # The From address.
    sender: MailAddress = "pharos@localhost"
    # Signs in with PHAROS_EMAIL_PASSWORD. With `oauth` it is the mailbox, if that is not `sender`.
    username: str | None = None
    # Signs in as an application, without a password, as Microsoft 365 requires.
    oauth: MailOAuth | None = None
    # A certificate authority of your own.
    ca_file: HomePath | None = None


class SlackSettings(ConfigSection):
    # Where the bot posts, with PHAROS_SLACK_BOT_TOKEN. A webhook has its own channel.
    channel: str | None = None
    # Where the operator's alerts go, if not to `channel`.
    operator_channel: str | None = None
    # Who may press Acknowledge, as { U012AB3CD = "their name" }. With none, anyone who sees the page may.
    users: dict[str, str] = {}
    # For GovSlack or a proxy.
    api_url: Url = "https://slack.com/api"


class JiraSettings(ConfigSection):
    # The site or, for a token with scopes, https://api.atlassian.com/ex/jira/<cloud id>. Naming it sets Jira up.
    url: Url | None = None
    # The key of the project in which tickets are made.
    project: str = Field("PV", pattern=r"^[A-Za-z][A-Za-z0-9_]*$")
    # For Cloud, the account that PHAROS_JIRA_TOKEN belongs to. Without it, that is a Data Center access token.
    email: str | None = None
    # The type of each ticket.
    issue_type: str = "Task"
    # The site's names for P1 and P2, which `pharos doctor` lists. With none, no priority is set.
    priorities: dict[Literal["P1", "P2"], str] = {}
    # Other fields that the site requires, as { customfield_10010 = "Safety" }.
    fields: dict[str, JsonValue] = {}
    # What a move to a status means where its category would mislead, as { Rejected = "non-validated" }.
    statuses: dict[str, Literal["acknowledged", "under review", "validated", "non-validated", "refuted", "closed"]] = {}
    # How long Jira's search may take to show a new ticket.
    search_lag_minutes: float = Field(10, ge=0)
