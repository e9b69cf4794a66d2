"""Accounts and the audit log."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel, Field

from pharos.accounts import users
from pharos.accounts.rights import Role
from pharos.common.errors import PharosError, UsageError
from pharos.console import audit_view
from pharos.console.context import Admin, Desk
from pharos.console.pages import page, submit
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


@router.get("/users")
def list_users(desk: Admin) -> Response:
    return _list(desk, AccountForm())


@router.post("/users")
def add_user(desk: Admin, form: Annotated[AccountForm, Form()]) -> Response:
    def add() -> None:
        users.create_account(
            desk.home,
            form.name,
            form.role,
            form.password or None,
            actor=desk.who.name,
            products=form.products.splitlines(),
            full_name=form.full_name,
        )

    return submit(add, "/users?done=saved", lambda error: _list(desk, form, error))


@router.get("/users/{name}")
def user(desk: Admin, name: str) -> Response:
    account = users.require_account(desk.home, name)
    stored = users.rights_of(account) | {"name": account.id, "products": "\n".join(account.products)}
    return page(desk.request, "user", form=AccountForm.model_validate(stored))


@router.post("/users/{name}")
def change_user(desk: Admin, name: str, form: Annotated[AccountForm, Form()]) -> Response:
    form.name = users.require_account(desk.home, name).id

    def change() -> None:
        if form.name == desk.who.name and (form.disabled or form.role != Role.ADMIN):
            raise UsageError("You cannot take away your own access. Ask another admin.")
        if form.password:
            users.set_password(desk.home, name, form.password, actor=desk.who.name)
        users.change_account(
            desk.home,
            name,
            actor=desk.who.name,
            role=form.role,
            products=form.products.splitlines(),
            full_name=form.full_name,
            disabled=form.disabled,
        )

    return submit(change, "/users?done=saved", lambda error: page(desk.request, "user", error, form=form))


@router.get("/audit")
def audit(desk: Admin, query: Annotated[audit_view.Filters, Query()]) -> Response:
    entries, paging = audit_view.entries(desk.home, query)
    return page(desk.request, "audit", entries=entries, paging=paging, query=query)


def _list(desk: Desk, form: AccountForm, error: PharosError | None = None) -> Response:
    return page(desk.request, "users", error, accounts=list(desk.home.records.scan(Account)), form=form)
