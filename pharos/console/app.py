"""The web application: its routes, middleware and error pages."""

import logging
import traceback
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from pharos.common.errors import PharosError
from pharos.console import pages
from pharos.console.datasets import Datasets
from pharos.console.forms.saving import Saving
from pharos.console.forms.typed import Refusal, typed_in
from pharos.console.headers import SecureHeaders
from pharos.console.identity import LoginNeeded, check_csrf, is_api
from pharos.console.metrics import Timing, Traffic
from pharos.console.passwords import PasswordCheck
from pharos.console.routes import routers
from pharos.home import Home
from pharos.review.attachments import MAX_BYTES

MAX_BODY, MAX_UPLOAD = 1 << 20, 25 << 20
_FILE_TOO_LARGE = (
    f"The file is over the limit of {MAX_BYTES >> 20} MB, and nothing was saved. Keep it elsewhere, and attach a link."
)
_TEXT_TOO_LONG = f"The text is over the limit of {MAX_BODY >> 20} MB, and nothing was saved. Go back and shorten it."
_log = logging.getLogger(__name__)


def create_app(home: Home) -> FastAPI:
    # FastAPI's own documentation pages load scripts from a CDN, and its schema route needs no login.
    app = FastAPI(title="PHAROS", version=version("pharos"), openapi_url=None)
    app.state.home = home
    app.state.templates = pages.environment(home)
    app.state.datasets = Datasets(home)
    app.state.passwords = PasswordCheck(home)
    app.state.traffic = Traffic()
    for router in routers():
        # Only routers with tags are in the API's schema.
        app.include_router(router, dependencies=[Depends(check_csrf)], include_in_schema=bool(router.tags))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (PharosError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(_UnexpectedErrors)
    app.add_middleware(Saving)
    app.add_middleware(_BodyLimit)
    app.add_middleware(SecureHeaders)
    app.add_middleware(Timing, traffic=app.state.traffic)
    return app


def _refusal(request: Request, error: Exception) -> Response:
    status, message = _explain(request, error)
    if desk := getattr(request.state, "desk", None):
        message = desk.who.redacted(message)
    if is_api(request):
        return JSONResponse({"detail": message}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
    typed = typed_in(request)
    if typed and (request.method == "POST" or isinstance(error, LoginNeeded)):
        # `Saving` answers, with the form's own page or by way of the login.
        typed.refusal = Refusal(status, message)
        return Response(status_code=status)
    if isinstance(error, LoginNeeded):
        back = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else None
        return pages.redirect(pages.url("/login", next=back))
    if typed and typed.refusal:
        status, message = typed.refusal.status, typed.refusal.message
    response = pages.page(request, "error", title=HTTPStatus(status).phrase, message=message)
    response.status_code = status
    return response


def _explain(request: Request, error: Exception) -> tuple[int, str]:
    match error:
        case PharosError():
            return pages.status_of(error), str(error)
        case RequestValidationError():
            first = error.errors()[0]
            name = next(part for part in (*first["loc"][1:], "request") if isinstance(part, str))
            if (typed := typed_in(request)) and name in typed.shown:
                name = typed.shown[name].label or name
            if first["type"].startswith("date"):
                return (
                    422,
                    f"{name}: `{first['input']}` is no date. Write it as 2026-08-20, with four digits for the year.",
                )
            return 422, f"{name}: {first['msg'].removeprefix('Value error, ')}."
        case HTTPException():
            return error.status_code, "There is nothing at this address." if error.status_code == 404 else error.detail
    return 500, "Something went wrong in PHAROS. The server's log says where."


class _BodyLimit:
    """Only a form with a file may be large."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        has_file, length = headers.get("Content-Type", "").startswith("multipart/"), headers.get("Content-Length", "")
        limit = MAX_UPLOAD if has_file else MAX_BODY
        if length.isdecimal() and int(length) > limit:
            too_large = HTTPException(413, _FILE_TOO_LARGE if has_file else _TEXT_TOO_LONG)
            await _refusal(Request(scope), too_large)(scope, receive, send)
        else:
            await RequestBodyLimitMiddleware(self._app, max_body_size=limit)(scope, receive, send)


class _UnexpectedErrors:
    """Answers with a 500. It logs the traceback but not the error's text, which could quote a case."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            _log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            await _refusal(Request(scope), error)(scope, receive, send)
