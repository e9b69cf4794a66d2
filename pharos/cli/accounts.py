"""`pharos users` and `tokens`: the console's accounts and API tokens."""

import sys
from typing import Annotated

import typer

from pharos.accounts.rights import Role
from pharos.accounts.tokens import create_token, revoke
from pharos.accounts.users import change_account, create_account, require_account, rights_of, tokens_note
from pharos.cli.common import Json, actor, open_home, print_list, warn
from pharos.records.account import Account

users = typer.Typer(no_args_is_help=True)
tokens = typer.Typer(no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The login name.")]
Products = Annotated[list[str] | None, typer.Option("--product", help="Limit the role to this product; repeatable.")]
FullName = Annotated[str | None, typer.Option(help="The name printed in a signature.")]


@users.command("add")
def add_user(
    name: Name,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What they may do.")] = Role.VIEWER,
    products: Products = None,
    full_name: FullName = None,
    password: Annotated[bool, typer.Option(help="Without one, only the reverse proxy or a token lets them in.")] = True,
) -> None:
    """Add an account. The password is asked for, or read from standard input. A scheduler has none."""
    chosen = _new_password() if password and role is not Role.SCHEDULER else None
    account = create_account(
        open_home(), name, role, chosen, actor=actor(), products=products or (), full_name=full_name or ""
    )
    print(f"Added {account.id} as {account.role}.")


@users.command("change")
def change_user(
    name: Name,
    role: Annotated[Role | None, typer.Option(case_sensitive=False, help="What they may do.")] = None,
    products: Products = None,
    all_products: Annotated[bool, typer.Option("--all-products", help="Lift the limit to products.")] = False,
    full_name: FullName = None,
    disabled: Annotated[bool | None, typer.Option("--disable/--enable", help="Disabling ends all access.")] = None,
) -> None:
    """Change an account's role, products or name, or disable it."""
    limit = products or ([] if all_products else None)
    account = change_account(
        open_home(), name, actor=actor(), role=role, products=limit, full_name=full_name, disabled=disabled
    )
    scope = ", ".join(account.products) or "all products"
    print(f"{account.id} is {'disabled' if account.disabled else f'{account.role} for {scope}'}.")


@users.command("password")
def change_password(
    name: Name,
    keep_tokens: Annotated[bool, typer.Option("--keep-tokens", help="Leave its API tokens working.")] = False,
) -> None:
    """Set a new password. It lifts a lock-out, and ends the account's sessions and tokens."""
    home = open_home()
    before = require_account(home, name)
    after = change_account(home, name, actor=actor(), password=_new_password(), keep_tokens=keep_tokens)
    print(f"Changed the password of {after.id}, and ended its sessions.{tokens_note(before, after)}")


@users.command("list")
def list_users(json: Json = False) -> None:
    """List the accounts."""
    rows = [{"name": account.id, **rights_of(account)} for account in open_home().records.scan(Account)]
    print_list(rows, json, "There are no accounts. Add one with `pharos users add NAME --role admin`.")


@tokens.command("create")
def add_token(
    name: Name,
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    days: Annotated[int, typer.Option(help="How long it lasts.")] = 90,
) -> None:
    """Print a new token, which has the account's rights."""
    print(create_token(open_home(), name, label, days, actor=actor()))
    warn("Keep this token now; it cannot be shown again.")


@tokens.command("list")
def list_tokens(json: Json = False) -> None:
    """List the tokens, without their secrets."""
    rows = [
        {
            "name": account.id,
            "id": key.id,
            "label": key.label,
            "used": key.used_at.date(),
            "ends": key.expires_at.date(),
        }
        for account in open_home().records.scan(Account)
        for key in account.tokens
    ]
    print_list(rows, json, "There are no tokens.")


@tokens.command("revoke")
def revoke_token(name: Name, id: Annotated[str, typer.Argument(help="From `pharos tokens list`.")]) -> None:
    """End a token."""
    revoke(open_home(), name, id, actor=actor())
    print(f"Revoked {id}.")


def _new_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
