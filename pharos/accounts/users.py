"""Accounts and their passwords. Each change is one write with its audit event."""

import re
import threading
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from pydantic import JsonValue

from pharos.accounts.rights import Principal, Right, Role
from pharos.common.errors import NotFound, UsageError
from pharos.common.staleness import check_unchanged
from pharos.common.wording import counted, nearest_names, product_key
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
    account = Account(
        id=name.strip().lower(), role=role, products=_products(home, products), full_name=full_name.strip()
    )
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
    password: str | None = None,
    keep_tokens: bool = False,
    seen: str | None = None,
) -> Account:
    """Make all the given changes, or none. They apply from the person's next request.

    A new password ends the account's sessions, and its tokens too: whoever had the old one could have made them.
    `seen` is the stamp of the `rights_of` that the admin was looking at.
    """
    hashed = None if password is None else _hashed(password)
    held = require_account(home, name).products
    limit = None if products is None else _products(home, products, held)

    def change(account: Account) -> None:
        old = rights_of(account)
        check_unchanged(seen, old, what="this account")
        account.role = role or account.role
        account.products = account.products if limit is None else limit
        account.full_name = account.full_name if full_name is None else full_name.strip()
        account.disabled = account.disabled if disabled is None else disabled
        _check_limit(account)
        if account.disabled:
            account.keys = []
        if old != (new := rights_of(account)):
            account.pending_audit.append(home.audit.event(actor, "account changed", account.id, old=old, new=new))
        if hashed:
            ended: list[JsonValue] = [] if keep_tokens else [key.id for key in account.tokens]
            account.password_hash, account.keys = hashed, account.tokens if keep_tokens else []
            event = home.audit.event(actor, "password set", account.id, new={"tokens ended": ended} if ended else None)
            account.pending_audit.append(event)

    return update_account(home, name, change)


def tokens_note(before: Account, after: Account) -> str:
    """A sentence, with a leading space, on whether a new password revoked the account's tokens."""
    if not before.tokens:
        return ""
    fate = "Still working" if after.tokens else "Revoked"
    return f" {fate}: {counted(len(before.tokens), 'API token')}."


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


class Staff:
    """The accounts, read once."""

    def __init__(self, home: Home) -> None:
        self._accounts = {account.id: account for account in home.records.scan(Account, ("keys",))}

    def holding(self, right: Right, product: str) -> list[str]:
        """Who has this right for this product."""
        people = [principal_of(account) for account in self._accounts.values() if not account.disabled]
        return [person.name for person in people if person.may(right) and person.sees(product)]

    def name(self, login: str) -> str:
        """The full name if there is one, else the login. Documents print this."""
        account = self._accounts.get(login.lower())
        return account.full_name if account and account.full_name else login

    def can_work(self, name: str, product: str) -> bool:
        """False for someone who was disabled, or lost the role or the product. The command line needs no account."""
        return name.lower() not in self._accounts or name.lower() in self.holding(Right.DECIDE, product)


def reviewers(home: Home, product: str) -> list[str]:
    """The accounts that may review this product's signals."""
    return Staff(home).holding(Right.DECIDE, product)


def password_matches(account: Account | None, password: str) -> bool:
    """Takes equally long for an unknown name, so that timing does not reveal which accounts exist."""
    stored = account.password_hash if account and not account.disabled else None
    with _HASHING:
        try:
            return _HASHER.verify(stored or _decoy(), password) and stored is not None
        except VerificationError:
            return False


def principal_of(account: Account) -> Principal:
    return Principal(account.id, Role(account.role), tuple(account.products))


def printed_name(account: Account) -> str:
    """The name as it is printed in a signature."""
    return f"{account.full_name} ({account.id})" if account.full_name else account.id


def rights_of(account: Account) -> dict[str, JsonValue]:
    return account.model_dump(mode="json", include={"full_name", "role", "products", "disabled"})


def _check_limit(account: Account) -> None:
    if account.role == Role.SCHEDULER and account.products:
        raise UsageError("A scheduler cannot be limited to products, since its jobs are about them all.")
    if account.role == Role.ADMIN and account.products:
        raise UsageError("An admin cannot be limited to products, since an admin could lift the limit.")


def _products(home: Home, names: Sequence[str], held: Sequence[str] = ()) -> list[str]:
    """Refuses an unknown product, since a misspelt one would silently leave the person with nothing to see."""
    keys, watched = sorted(set(map(product_key, names)) - {""}), [product.key for product in home.settings.products]
    for key in (key for key in keys if key not in (*watched, *held)):
        datasets = [home.dataset(source.id) for source in home.sources()]
        near = get_close_matches(key, watched, cutoff=0.75)
        # Before the first ingest, a misspelling can be detected only by its likeness to a watched name.
        if (near or datasets) and not any(each.product(home.settings.product(key)).values for each in datasets):
            near += [name for each in datasets for name in each.drug_names.nearest(key) if name not in near]
            raise UsageError(f"{key} is not watched, and no case names it.{nearest_names(near[:3])}")
    return keys


def _hashed(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise UsageError(f"A password needs at least {MIN_PASSWORD} characters.")
    with _HASHING:
        return _HASHER.hash(password)


@cache
def _decoy() -> str:
    return _HASHER.hash("")
