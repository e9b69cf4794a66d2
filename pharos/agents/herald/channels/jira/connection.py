"""Signing in to Jira, searching it, and saying what its failures mean."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import requests
from jira import JIRA, JIRAError
from urllib3.exceptions import MaxRetryError

from pharos.agents.herald.channels.base import DeliveryRefused, InDoubt, NoSuchItem, Undelivered, http_failure
from pharos.common.clock import Clock
from pharos.settings.alerts import JiraSettings
from pharos.settings.base import secret

Issue = dict[str, Any]

_CHECK = "Check `project`, `issue_type`, `priorities` and `fields` under [jira]."
# Cloud takes a token with scopes only here, and refuses it at the site's own address as if it had expired.
_GATEWAY_HOST, _GATEWAY_PATH = "https://api.atlassian.com", "/ex/jira/"
_PAGE = 100
# Cloud's search gives at most so many of a ticket's changes, and reading the ticket itself at most 100.
_CHANGES_IN_A_SEARCH = 40


class JiraConnection:
    def __init__(self, settings: JiraSettings, timeout: float, clock: Clock) -> None:
        self._settings, self._timeout, self._clock = settings, timeout, clock

    @cached_property
    def client(self) -> JIRA:
        if not self._settings.url:
            raise DeliveryRefused("Jira is no longer set up. Set `url` under [jira].", outage=True)
        if not (token := secret("JIRA_TOKEN")):
            raise DeliveryRefused("PHAROS_JIRA_TOKEN is not in this process's environment.", outage=True)
        email, value = self._settings.email, token.get_secret_value()
        login: dict[str, Any] = {"basic_auth": (email, value)} if email else {"token_auth": value}
        with self.calling():
            # By default the client has no time-out, and sends a failed POST up to four times.
            return JIRA(self._settings.url, max_retries=0, timeout=self._timeout, logging=False, **login)

    @cached_property
    def me(self) -> dict[str, Any]:
        with self.calling():
            return self.client.myself()

    @property
    def is_cloud(self) -> bool:
        return "accountId" in self.me

    def changes(self, issue: Issue) -> list[dict[str, Any]]:
        """The whole history of a ticket that was read with its changelog."""
        changelog = issue.get("changelog", {})
        given = list(changelog.get("histories", ()))
        if not self.is_cloud or changelog.get("total", 0) <= len(given) < _CHANGES_IN_A_SEARCH:
            return given
        changes: list[dict[str, Any]] = []
        with self.calling():
            while True:
                # The library has no method for this endpoint.
                asked = {"startAt": len(changes), "maxResults": _PAGE}
                page = self.client._get_json(f"issue/{issue['key']}/changelog", asked)
                changes += page["values"]
                if not page["values"] or len(changes) >= page["total"]:
                    return changes

    def search(self, jql: str, expand: str | None = None) -> list[Issue]:
        """All results of a search. Jira may give a short page and still have more."""
        # With an expired token, a Cloud search succeeds but finds nothing. `is_cloud` checks the login first.
        cloud, issues = self.is_cloud, list[Issue]()
        search: Any = self.client.enhanced_search_issues if cloud else self.client.search_issues
        asked: list[dict[str, Any]] = [{}]
        with self.calling():
            while True:
                page = search(jql, maxResults=_PAGE, fields="status", expand=expand, json_result=True, **asked[-1])
                issues += page["issues"]
                if not (page.get("nextPageToken") if cloud else len(issues) < page.get("total", 0)):
                    return issues
                following = {"nextPageToken": page["nextPageToken"]} if cloud else {"startAt": len(issues)}
                if following in asked:
                    raise Undelivered("Jira's search keeps giving the same page.")
                asked.append(following)

    def issue(self, key: str, expand: str | None = None) -> Issue | None:
        """The ticket, or None if it was deleted. Raises if we cannot see the project, which gives the same 404."""
        client = self.client
        with suppress(NoSuchItem), self.calling():
            return dict(client.issue(key, fields="status", expand=expand).raw)
        with self.calling():
            client.project(self._settings.project)
        return None

    @contextmanager
    def calling(self, writing: bool = False) -> Iterator[None]:
        """Turn the client's errors into `Undelivered`. When `writing`, an unknown outcome is `InDoubt`."""
        unsure, url = InDoubt if writing else Undelivered, self._settings.url
        try:
            yield
        except JIRAError as error:
            failure = self._failure(error.response) if error.response is not None else InDoubt("Jira gave no answer.")
            if isinstance(failure, InDoubt):
                failure = unsure(str(failure), wait=failure.wait, outage=True)
            raise failure from None
        except requests.exceptions.SSLError:
            advice = "For a certificate authority of your own, name its file in REQUESTS_CA_BUNDLE."
            raise unsure(f"No secure connection to {url}. {advice}", outage=True) from None
        except (requests.RequestException, LookupError) as error:
            # urllib3 raises this only while connecting.
            if error.args and isinstance(error.args[0], MaxRetryError):
                raise Undelivered(f"Cannot reach {url}. Check `url` under [jira].", outage=True) from None
            raise unsure(f"No proper answer from {url} ({type(error).__name__}).", outage=True) from None

    def _failure(self, response: requests.Response) -> Undelivered:
        status = response.status_code
        if status == 401 or "FAILED" in response.headers.get("X-Seraph-LoginReason", ""):
            return DeliveryRefused(f"Jira did not accept the token. {self._token_advice()}", outage=True)
        try:
            body = response.json()
            said = [*body.get("errorMessages", ()), *(f"{k}: {why}" for k, why in body.get("errors", {}).items())]
        except (ValueError, AttributeError):
            said = []
        cause = f"Jira answered {status}. {' '.join(said)} {_CHECK * (status in (400, 403, 404))}"
        return NoSuchItem(cause) if status == 404 else http_failure(status, response.headers, cause, self._clock())

    def _token_advice(self) -> str:
        if not self._settings.email:
            return "Renew PHAROS_JIRA_TOKEN; for Jira Cloud, also set `email` under [jira]."
        if _GATEWAY_PATH in (self._settings.url or ""):
            return "Renew PHAROS_JIRA_TOKEN, with the scopes read:jira-work, write:jira-work and read:jira-user."
        return (
            f"A token with scopes needs another address: set `url` under [jira] to "
            f"{_GATEWAY_HOST}{_GATEWAY_PATH}{self._cloud_id()} . If yours has none, renew PHAROS_JIRA_TOKEN."
        )

    def _cloud_id(self) -> str:
        """The site's cloud id, which can be fetched without a login."""
        with suppress(requests.RequestException, LookupError, TypeError):
            return str(requests.get(f"{self._settings.url}/_edge/tenant_info", timeout=self._timeout).json()["cloudId"])
        return "<your site's cloud id>"
