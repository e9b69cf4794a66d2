"""Managing accounts."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel, Field

from pharos.accounts import users
from pharos.accounts.rights import Role
from pharos.common.errors import UsageError
from pharos.common.staleness import stamp
from pharos.console.context import Admin
from pharos.console.forms import saved
from pharos.console.pages import page
from pharos.records.account import Account

router = APIRouter()


class AccountForm(BaseModel):
    name: str = ""
    full_name: str = Field("", max_length=200)
    role: Role = Role.VIEWER
    # One a line, since a product's name can hold a comma.
    products: str = ""
    password: str = ""
    disabled: bool = False
    keep_tokens: bool = False
    seen: str = ""


@router.get("/users")
def list_users(desk: Admin) -> Response:
    return page(desk.request, "users", accounts=list(desk.home.records.scan(Account)), form=AccountForm())


@router.post("/users")
def add_user(desk: Admin, form: Annotated[AccountForm, Form()]) -> Response:
    account = users.create_account(
        desk.home,
        form.name,
        form.role,
        form.password or None,
        actor=desk.who.name,
        products=form.products.splitlines(),
        full_name=form.full_name,
    )
    return saved(desk.request, f"{account.id} is added.")


@router.get("/users/{name}")
def user(desk: Admin, name: str) -> Response:
    account = users.require_account(desk.home, name)
    rights = users.rights_of(account)
    stored = rights | {"name": account.id, "products": "\n".join(account.products), "seen": stamp(rights)}
    return page(desk.request, "user", form=AccountForm.model_validate(stored), tokens=len(account.tokens))


@router.post("/users/{name}")
def change_user(desk: Admin, name: str, form: Annotated[AccountForm, Form()]) -> Response:
    before = users.require_account(desk.home, name)
    if before.id == desk.who.name and (form.disabled or form.role != Role.ADMIN):
        raise UsageError("You cannot take away your own access. Ask another admin.")
    after = users.change_account(
        desk.home,
        name,
        actor=desk.who.name,
        role=form.role,
        products=form.products.splitlines(),
        full_name=form.full_name,
        disabled=form.disabled,
        password=form.password or None,
        keep_tokens=form.keep_tokens,
        seen=form.seen,
    )
    reset = f" The new password ends their sessions and any lock-out.{users.tokens_note(before, after)}"
    return saved(desk.request, f"{after.id} is saved.{reset if form.password else ''}", to="/users")
