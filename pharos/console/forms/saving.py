"""Middleware for posted forms: a double click saves once, and an error shows the page again with what was typed."""

import asyncio
import hmac
import secrets
from copy import deepcopy
from dataclasses import dataclass, field
from urllib.parse import unquote, urlencode, urlsplit

from cachetools import TLRUCache, TTLCache
from starlette.datastructures import FormData, MutableHeaders, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pharos.console.forms.typed import ONCE, Refusal, Typed, read_typed
from pharos.console.identity import COOKIE, from_elsewhere, is_api

RESUME = "resume"
_LOGIN = "/login"
_SALT = secrets.token_bytes(32)
# Guesses: a long weekend, and far more than a team types in one.
_KEPT_SECONDS, _KEPT_CHARACTERS = 4 * 24 * 3600, 32 << 20
# An answer that is a page can hold a token or cases, so it is kept only for a double click.
_PAGE_SECONDS = 60
_BACK = Refusal(200, "You had been logged out, so this is not saved yet. Check it, and save again.")


@dataclass
class _Post:
    digest: bytes
    answer: list[Message] = field(default_factory=list)
    finished: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def status(self) -> int:
        return int(self.answer[0]["status"]) if self.answer else 0


class Saving:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._posts = TLRUCache[tuple[str, ...], _Post](
            5000, lambda _, post, now: now + (_PAGE_SECONDS if post.status == 200 else _KEPT_SECONDS)
        )
        self._waiting = TTLCache[str, list[Typed]](
            _KEPT_CHARACTERS, _KEPT_SECONDS, getsizeof=lambda each: len(repr(each))
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not is_api(request := Request(scope, receive)):
            if request.method == "POST":
                await self._save(request, send)
                return
            request.state.waiting = self._waiting.get(request.query_params.get(RESUME, ""), [])
        await self._app(scope, receive, send)

    async def _save(self, request: Request, send: Send) -> None:
        scope, receive, body = request.scope, request.receive, await request.body()
        try:
            async with request.form() as form:
                typed, digest = read_typed(scope["path"], form, _page_above(scope)), await _digest(form)
                key = (request.cookies.get(COOKIE, ""), scope["path"], str(form.get(ONCE, "")))
        except HTTPException:
            await self._app(scope, _replaying(body, receive), send)
            return
        if not from_elsewhere(request):
            request.state.typed = typed
        answer = (await self._once(key, digest, typed, scope, _replaying(body, receive))).answer
        if typed.refusal and typed.refusal.status != 401:
            answer = await self._answer(_as_get(scope, typed), _replaying(b"", receive))
        if typed.refusal and typed.refusal.status == 401:
            await RedirectResponse(self._login_and_back(typed), 303)(scope, receive, send)
        else:
            for message in deepcopy(answer):
                await send(message)

    async def _answer(self, scope: Scope, receive: Receive) -> list[Message]:
        messages: list[Message] = []

        async def note(message: Message) -> None:
            messages.append(message)

        await self._app(dict(scope), receive, note)
        return messages

    async def _once(self, key: tuple[str, ...], digest: bytes, typed: Typed, scope: Scope, receive: Receive) -> _Post:
        """The same form with the same content gets the answer that it got before, unless that was a refusal."""
        while (earlier := self._posts.get(key)) and earlier.digest == digest:
            if earlier.finished.is_set():
                return earlier
            await earlier.finished.wait()
        post = self._posts[key] = _Post(digest)
        try:
            post.answer = await self._answer(scope, receive)
        finally:
            self._posts.pop(key, None)
            # A password is checked at each login.
            if 0 < post.status < 400 and typed.refusal is None and typed.action != _LOGIN:
                self._posts[key] = post
                self._forget(typed)
                if post.status == 303 and typed.others:
                    headers = MutableHeaders(scope=post.answer[0])
                    headers["Location"] = self._resuming(headers["Location"], typed.others)
            post.finished.set()
        return post

    def _forget(self, saved: Typed) -> None:
        form = saved.person, saved.action, saved.page
        for waiting in list(self._waiting.values()):
            waiting[:] = [typed for typed in waiting if (typed.person, typed.action, typed.page) != form]

    def _login_and_back(self, typed: Typed) -> str:
        typed.refusal = _BACK
        back = self._resuming(typed.page, [typed] * typed.has_edits + typed.others)
        return f"{_LOGIN}?{urlencode({'next': back})}"

    def _resuming(self, address: str, unsaved: list[Typed]) -> str:
        """The address at which these forms are filled in again."""
        if not unsaved:
            return address
        ticket, parts = secrets.token_urlsafe(16), urlsplit(address)
        self._waiting[ticket] = list(unsaved)
        return parts._replace(query=f"{parts.query}&{RESUME}={ticket}".lstrip("&")).geturl()


async def _digest(form: FormData) -> bytes:
    """Keyed, since the form can hold a password."""
    digest = hmac.new(_SALT, digestmod="sha256")
    for name, value in form.multi_items():
        digest.update(ascii((name, value.filename if isinstance(value, UploadFile) else value)).encode())
        if isinstance(value, UploadFile):
            digest.update(await value.read())
    return digest.digest()


def _page_above(scope: Scope) -> str:
    """The nearest address, at or above the form's action, that has a page."""
    path: str = scope["path"]
    routes = scope["app"].routes
    while path and not any(each.matches({**scope, "method": "GET", "path": path})[0] is Match.FULL for each in routes):
        path = path.rpartition("/")[0]
    return path or "/"


def _as_get(scope: Scope, typed: Typed) -> Scope:
    address = urlsplit(typed.page)
    return {
        **scope,
        "method": "GET",
        "path": unquote(address.path),
        "raw_path": address.path.encode(),
        "query_string": address.query.encode(),
        "state": {"typed": typed},
    }


def _replaying(body: bytes, then: Receive) -> Receive:
    """A `receive` that first gives the body, which has already been read, again."""
    first: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return first.pop() if first else await then()

    return receive
