"""Accounts and their passwords. Each change is one write with its audit event."""

import re
import threading
from collections.abc import Callable, Sequence
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from pydantic import JsonValue

from pharos.accounts.rights import Principal, Right, Role
from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import product_key
from pharos.home import Home
from pharos.records.account import Account

MIN_PASSWORD = 12
_NAME = re.compile(r"\w[\w.@+'-]{0,127}")
_HASHER = PasswordHasher()
# Each hash takes 64 MB, so a burst of logins must queue.
_HASHING = threading.Semaphore(2)


def create_account(
    home: Home,
    name: str,
    role: Role,
    password: str | None,
    *,
    actor: str,
    products: Sequence[str] = (),
    full_name: str = "",
) -> Account:
    if not _NAME.fullmatch(name.strip()):
        raise UsageError("A login name has up to 128 letters, digits and . @ + ' - _, and no spaces.")
    account = Account(id=name.strip().lower(), role=role, products=_names(products), full_name=full_name.strip())
    _check_limit(account)
    account.password_hash = None if password is None else _hashed(password)
    account.pending_audit.append(home.audit.event(actor, "account created", account.id, new=rights_of(account)))
    if home.records.save_all([account]):
        raise UsageError(f"There is already an account {account.id}.")
    home.audit.settle([account])
    return account


def change_account(
    home: Home,
    name: str,
    *,
    actor: str,
    role: Role | None = None,
    products: Sequence[str] | None = None,
    full_name: str | None = None,
    disabled: bool | None = None,
) -> Account:
    """Change what is given. It holds from the person's next request."""

    def change(account: Account) -> None:
        old = rights_of(account)
        account.role = role or account.role
        account.products = account.products if products is None else _names(products)
        account.full_name = account.full_name if full_name is None else full_name.strip()
        account.disabled = account.disabled if disabled is None else disabled
        _check_limit(account)
        if account.disabled:
            account.keys = []
        if old != (new := rights_of(account)):
            account.pending_audit.append(home.audit.event(actor, "account changed", account.id, old=old, new=new))

    return update_account(home, name, change)


def set_password(home: Home, name: str, password: str, *, actor: str) -> None:
    """Ends the account's sessions. Its tokens stay."""
    hashed = _hashed(password)

    def change(account: Account) -> None:
        account.password_hash, account.keys = hashed, account.tokens
        account.pending_audit.append(home.audit.event(actor, "password set", account.id))

    update_account(home, name, change)


def update_account(home: Home, name: str, change: Callable[[Account], object]) -> Account:
    account = home.records.update(Account, require_account(home, name).id, change)
    home.audit.settle([account])
    return account


def find_account(home: Home, name: str) -> Account | None:
    name = name.strip().lower()
    return home.records.get(Account, name) if _NAME.fullmatch(name) else None


def require_account(home: Home, name: str) -> Account:
    if account := find_account(home, name):
        return account
    raise NotFound(f"There is no account {name}.")


def reviewers(home: Home, product: str) -> list[str]:
    """Who could take up a signal of this product."""
    people = [principal_of(account) for account in home.records.scan(Account, ("keys",)) if not account.disabled]
    return [person.name for person in people if person.may(Right.DECIDE) and person.sees(product)]


def password_matches(account: Account | None, password: str) -> bool:
    """Takes as long for a name that has no account, so that timing gives no names away."""
    stored = account.password_hash if account and not account.disabled else None
    with _HASHING:
        try:
            return _HASHER.verify(stored or _decoy(), password) and stored is not None
        except VerificationError:
            return False


def principal_of(account: Account) -> Principal:
    return Principal(account.id, Role(account.role), tuple(account.products))


def printed_name(account: Account) -> str:
    """As it stands in a signature."""
    return f"{account.full_name} ({account.id})" if account.full_name else account.id


def rights_of(account: Account) -> dict[str, JsonValue]:
    return account.model_dump(mode="json", include={"full_name", "role", "products", "disabled"})


def _check_limit(account: Account) -> None:
    if account.role == Role.ADMIN and account.products:
        raise UsageError("An admin cannot be limited to products, since an admin could lift the limit.")


def _names(products: Sequence[str]) -> list[str]:
    return sorted(set(map(product_key, products)) - {""})


def _hashed(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise UsageError(f"A password needs at least {MIN_PASSWORD} characters.")
    with _HASHING:
        return _HASHER.hash(password)


@cache
def _decoy() -> str:
    return _HASHER.hash("")
