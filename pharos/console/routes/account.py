"""Logging in and out, and a person's own password and tokens."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pharos.accounts import tokens
from pharos.accounts.users import set_password
from pharos.common.errors import PharosError, UsageError
from pharos.console.context import Desk, Viewer
from pharos.console.identity import COOKIE, TheHome, set_cookie
from pharos.console.pages import page, redirect, submit
from pharos.console.passwords import confirm_password

router = APIRouter()
Line = Annotated[str, Form(max_length=1000)]
# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/login")
def login_page(request: Request, next: str = "/") -> Response:
    return page(request, "login", next=next, name="")


@router.post("/login")
def log_in(request: Request, home: TheHome, name: Line = "", password: Line = "", next: Line = "/") -> Response:
    try:
        account = confirm_password(request, name, password)
    except UsageError as error:
        return page(request, "login", error, next=next, name=name)
    response = redirect(next if _OWN_PATH.fullmatch(next) else "/")
    set_cookie(request, response, tokens.open_session(home, account.id))
    return response


@router.post("/logout")
def log_out(desk: Viewer) -> Response:
    if desk.visitor.key:
        tokens.revoke(desk.home, desk.who.name, desk.visitor.key.id, actor=desk.who.name)
    response = redirect("/login?done=logout")
    response.delete_cookie(COOKIE)
    return response


@router.get("/account")
def account_page(desk: Viewer) -> Response:
    return _show(desk)


@router.post("/account/password")
def change_password(desk: Viewer, current: Line = "", new: Line = "", repeated: Line = "") -> Response:
    def change() -> None:
        confirm_password(desk.request, desk.who.name, current)
        if new != repeated:
            raise UsageError("The two new passwords differ.")
        set_password(desk.home, desk.who.name, new, actor=desk.who.name)

    then = "/login?done=password" if desk.visitor.key else "/account?done=saved"
    return submit(change, then, lambda error: _show(desk, error))


@router.post("/account/tokens")
def create_token(desk: Viewer, label: Line = "", days: Annotated[int, Form()] = tokens.TOKEN_DAYS) -> Response:
    try:
        token = tokens.create_token(desk.home, desk.who.name, label, days, actor=desk.who.name)
    except UsageError as error:
        return _show(desk, error)
    return page(desk.request, "token", token=token)


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(desk: Viewer, token_id: str) -> Response:
    tokens.revoke(desk.home, desk.who.name, token_id, actor=desk.who.name)
    return redirect("/account?done=revoked")


def _show(desk: Desk, error: PharosError | None = None) -> Response:
    return page(desk.request, "account", error, account=desk.visitor.account)
