"""Logging in and out, and a person's own password and tokens."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pharos.accounts import tokens
from pharos.accounts.users import change_account, tokens_note
from pharos.common.errors import UsageError
from pharos.console.context import Viewer
from pharos.console.forms import saved
from pharos.console.forms.saving import RESUME
from pharos.console.forms.typed import OWN_ADDRESS
from pharos.console.identity import COOKIE, TheHome, set_cookie
from pharos.console.pages import page, redirect
from pharos.console.passwords import confirm_password
from pharos.console.place import PLACE_COOKIE

router = APIRouter()
ShortText = Annotated[str, Form(max_length=1000)]


@router.get("/login")
def login_page(request: Request, next: str = "/") -> Response:
    return page(request, "login", next=next, name="", kept=f"{RESUME}=" in next)


@router.post("/login")
def log_in(
    request: Request, home: TheHome, name: ShortText = "", password: ShortText = "", next: Annotated[str, Form()] = "/"
) -> Response:
    try:
        account = confirm_password(request, name, password)
    except UsageError as error:
        return page(request, "login", error, next=next, name=name, kept=f"{RESUME}=" in next)
    response = redirect(next if OWN_ADDRESS.fullmatch(next) else "/")
    set_cookie(request, response, tokens.open_session(home, account.id))
    return response


@router.post("/logout")
def log_out(desk: Viewer) -> Response:
    if desk.visitor.key:
        tokens.revoke(desk.home, desk.who.name, desk.visitor.key.id, actor=desk.who.name)
    response = saved(desk.request, "You have logged out.", to="/login")
    for cookie in (COOKIE, PLACE_COOKIE):
        response.delete_cookie(cookie)
    return response


@router.get("/account")
def account_page(desk: Viewer) -> Response:
    return page(desk.request, "account", account=desk.visitor.account)


@router.post("/account/password")
def change_password(desk: Viewer, current: ShortText = "", new: ShortText = "", repeated: ShortText = "") -> Response:
    name = desk.who.name
    before = confirm_password(desk.request, name, current)
    if new != repeated:
        raise UsageError("The two new passwords differ.")
    after = change_account(desk.home, name, actor=name, password=new, keep_tokens=True)
    message = f"Your password is changed.{tokens_note(before, after)}"
    return saved(desk.request, message, to="/login" if desk.visitor.key else None)


@router.post("/account/tokens")
def create_token(desk: Viewer, label: ShortText = "", days: Annotated[int, Form()] = tokens.TOKEN_DAYS) -> Response:
    # Reloading the page that shows a token posts its form again, at any time.
    if any(key.label == label.strip() and key.expires_at > desk.home.clock() for key in desk.visitor.account.tokens):
        raise UsageError("You have a token of that name already. Revoke it, or give this one another name.")
    return page(
        desk.request, "token", token=tokens.create_token(desk.home, desk.who.name, label, days, actor=desk.who.name)
    )


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(desk: Viewer, token_id: str) -> Response:
    tokens.revoke(desk.home, desk.who.name, token_id, actor=desk.who.name)
    return saved(desk.request, "The token is revoked.")
