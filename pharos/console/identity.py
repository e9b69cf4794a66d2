"""Who is asking: the holder of a token, someone whom the reverse proxy names, or the holder of a session."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from pharos.accounts import tokens
from pharos.accounts.rights import Forbidden
from pharos.accounts.users import find_account
from pharos.common.errors import UsageError
from pharos.home import Home
from pharos.records.account import Account, Credential
from pharos.settings.base import secret

COOKIE = "pharos_session"
PROXY_SECRET_HEADER = "X-Pharos-Proxy-Secret"
_BEARER = HTTPBearer(auto_error=False, description="From `pharos tokens create`, or your account's page.")


class LoginNeeded(UsageError):
    """Nobody is logged in, or their session or token has ended."""


@dataclass(frozen=True)
class Visitor:
    account: Account
    # None when the reverse proxy vouches for them.
    key: Credential | None = None

    @property
    def by_token(self) -> bool:
        return self.key is not None and self.key.kind == "token"


async def home_of(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


TheHome = Annotated[Home, Depends(home_of)]


def identify(
    request: Request, home: TheHome, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Visitor:
    # Some proxies pass on a bearer token of their own.
    if bearer and bearer.credentials.startswith(tokens.PREFIX):
        found = tokens.holder(home, bearer.credentials, "token")
    elif name := _named_by_proxy(request, home):
        account = find_account(home, name)
        if account is None or account.disabled:
            raise Forbidden(f"{name} has no account here. Ask an admin for one.")
        return Visitor(account)
    else:
        found = tokens.holder(home, request.cookies.get(COOKIE, ""), "session")
    if found is None:
        raise LoginNeeded("Log in, or send a live token as `Authorization: Bearer`.")
    return Visitor(*found)


async def check_csrf(request: Request) -> None:
    """A change must come from one of our own forms, in the browser that was given it."""
    if request.method in ("GET", "HEAD") or is_api(request):
        return
    ours = request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
    sent, cookie = (await request.form()).get("csrf"), request.cookies.get(COOKIE)
    if ours and cookie and _same(str(sent), csrf_token(cookie)):
        return
    if from_elsewhere(request):
        raise Forbidden("This form is out of date or came from another site. Go back, reload the page and try again.")
    if not cookie and request.url.path != "/login":
        raise LoginNeeded("Log in.")
    raise Forbidden("This form was out of date, so nothing was saved. Check it, and send it again.")


def from_elsewhere(request: Request) -> bool:
    """Browsers send `Sec-Fetch-Site` only over TLS or on loopback. Otherwise compare `Origin` with the host."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    hosts = (request.headers.get("Host"), request.headers.get("X-Forwarded-Host"))
    return origin is not None and origin.partition("://")[2] not in hosts


def csrf_token(cookie: str) -> str:
    return hashlib.sha256(f"csrf {cookie}".encode()).hexdigest()


def set_cookie(request: Request, response: Response, value: str) -> None:
    # Lax, so that a link in a message opens with the session.
    response.set_cookie(COOKIE, value, httponly=True, samesite="lax", secure=request.url.scheme == "https")


def is_api(request: Request) -> bool:
    return request.url.path.startswith(("/api/", "/metrics", "/healthz", "/slack/"))


def _named_by_proxy(request: Request, home: Home) -> str | None:
    """The proxy must send the shared secret. Its IP address proves nothing, since other processes share it."""
    header, shared = home.settings.console.proxy_header, secret("PROXY_SECRET")
    if not (header and shared and _same(request.headers.get(PROXY_SECRET_HEADER, ""), shared.get_secret_value())):
        return None
    names = request.headers.getlist(header)
    # Two names mean that the proxy added its own to one that the client sent.
    return names[0] if len(names) == 1 else None


def _same(given: str, wanted: str) -> bool:
    return secrets.compare_digest(given.encode(), wanted.encode())
