"""Answering with a page, a redirect after a form, or a file."""

import re
import secrets
from datetime import UTC, timedelta
from urllib.parse import quote, unquote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment
from markupsafe import Markup, escape

from pharos import charts
from pharos.accounts.rights import Forbidden, Right
from pharos.agents.herald.buttons import NotFromSlack
from pharos.common import templating
from pharos.common.errors import Busy, Conflict, NotFound, PharosError, UsageError
from pharos.common.staleness import stamp
from pharos.common.wording import counted, figure, some
from pharos.console.excerpts import excerpt
from pharos.console.forms import SAVED_COOKIE, filling
from pharos.console.forms.saving import RESUME
from pharos.console.forms.typed import Typed, typed_in
from pharos.console.identity import COOKIE, LoginNeeded, csrf_token, set_cookie
from pharos.console.passwords import Throttled, WrongPassword
from pharos.console.place import recall
from pharos.documents import wording
from pharos.home import Home
from pharos.records.draft import Form
from pharos.records.notice import GROUND_WORDS

_FORMS: dict[Form, str] = {
    "summary": "Summary",
    "assessment": "Assessment",
    "medwatch": "MedWatch",
    "cioms": "CIOMS I",
    "psur": "PSUR",
}
# The most particular first.
_STATUSES: dict[type[PharosError], int] = {
    LoginNeeded: 401,
    Forbidden: 403,
    WrongPassword: 403,
    NotFromSlack: 403,
    NotFound: 404,
    Conflict: 409,
    Busy: 409,
    Throttled: 429,
    UsageError: 400,
    PharosError: 503,
}


def status_of(error: PharosError) -> int:
    return next(status for kind, status in _STATUSES.items() if isinstance(error, kind))


def environment(home: Home) -> Environment:
    templates = templating.environment(home.path, "console")
    templates.auto_reload = False
    templates.filters |= wording.FILTERS | {
        "moment": lambda at: f"{wording.day(at.astimezone(UTC))} {at.astimezone(UTC):%H:%M} UTC",
        "figure": lambda value: "–" if value is None else figure(value),
        "some": some,
        "coded": _coded,
        "excerpt": excerpt,
        "described": filling.describe,
        "since": lambda at: _span(home.clock() - at),
        "sparkline": lambda weeks: Markup(charts.sparkline(weeks)),
    }
    templates.globals |= wording.CODES | {
        "FORMS": _FORMS,
        "GROUNDS": GROUND_WORDS,
        "Right": Right,
        "url": url,
        "stamp": stamp,
    }
    return templates


def page(request: Request, name: str, error: PharosError | None = None, /, **values: object) -> Response:
    """With an `error`, or after a form's refusal, the page is shown again with the cause and what was typed."""
    cookie = request.cookies.get(COOKIE) or secrets.token_urlsafe(32)
    desk, query = getattr(request.state, "desk", None), request.query_params
    typed, unsaved = typed_in(request), _unsaved(request, desk.who.name if desk else "", error)
    refusal = unsaved[0].refusal if unsaved else None

    def here(path: str = quote(request.scope["path"]), **changes: object) -> str:
        """This address with other parameters, on its first page."""
        kept = {name: query.getlist(name) for name in query if name not in ("page", RESUME)}
        return url(path, **kept | changes)

    frame = {
        "who": desk and desk.who,
        "visitor": desk and desk.visitor,
        "csrf": csrf_token(cookie),
        "path": request.url.path,
        "address": typed.page if typed and request.method == "POST" else here(page=query.get("page")),
        "showing": secrets.token_urlsafe(9),
        "saved": unquote(request.cookies.get(SAVED_COOKIE, "")),
        "now": request.app.state.home.clock(),
        "here": here,
        "queue_place": recall(request),
        "error": error or (refusal.message if refusal and name != "error" else None),
    }
    if desk and frame["error"]:
        frame["error"] = desk.who.redacted(str(frame["error"]))
    text = request.app.state.templates.get_template(f"{name}.html").render(frame | values)
    if unsaved:
        text = filling.refill(text, unsaved, refused=bool(error or refusal))
    response = HTMLResponse(text, status_of(error) if error else refusal.status if refusal else 200)
    if isinstance(error, Throttled):
        response.headers["Retry-After"] = str(error.seconds)
    if not request.cookies.get(COOKIE):
        set_cookie(request, response, cookie)
    if SAVED_COOKIE in request.cookies:
        response.delete_cookie(SAVED_COOKIE)
    return response


def _unsaved(request: Request, person: str, error: PharosError | None) -> list[Typed]:
    """The forms to fill in again, a refused one first: those just posted, or those kept for this person."""
    if typed := typed_in(request):
        return [typed] * bool(error or typed.refusal) + typed.others
    return [each for each in getattr(request.state, "waiting", []) if person and each.person in ("", person)]


def redirect(to: str) -> Response:
    return RedirectResponse(to, 303)


def url(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value and value != [""]}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def download(content: bytes, name: str, media_type: str = "application/octet-stream") -> Response:
    """`name` is made of ids, never of a user's text."""
    return Response(content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})


def _span(age: timedelta) -> str:
    for unit, length in (("day", timedelta(days=1)), ("hour", timedelta(hours=1))):
        if age >= length:
            return counted(age // length, unit)
    return f"{max(1, age // timedelta(minutes=1))} min"


def _coded(message: object) -> Markup:
    """Messages are shared with the command line, and put a command between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))
