"""Sessions and API tokens: random secrets that name their account, and are stored as hashes."""

import hashlib
import re
import secrets
from datetime import timedelta

from pharos.accounts.users import find_account, update_account
from pharos.common.errors import NotFound, UsageError
from pharos.home import Home
from pharos.records.account import Account, Credential, CredentialKind

PREFIX = "pharos_"
TOKEN_DAYS = 90
_MAX_TOKEN_DAYS = 730
_MAX_KEYS = 50
# Recording every use would make every request a write.
_NOTE_USE_AFTER = timedelta(minutes=1)
_SECRET = re.compile(PREFIX + r"((?:[0-9a-f]{2})+)_[\w-]+", re.ASCII)


def open_session(home: Home, name: str) -> str:
    return _issue(home, name, "session", timedelta(hours=home.settings.console.session_hours), "", name)


def create_token(home: Home, name: str, label: str, days: int = TOKEN_DAYS, *, actor: str) -> str:
    """The secret, which cannot be shown again. It has whatever rights the account has when it is used."""
    if not 1 <= days <= _MAX_TOKEN_DAYS:
        raise UsageError(f"A token lasts from 1 to {_MAX_TOKEN_DAYS} days.")
    return _issue(home, name, "token", timedelta(days=days), label.strip(), actor)


def revoke(home: Home, name: str, key_id: str, *, actor: str) -> None:
    def change(account: Account) -> None:
        key = next((key for key in account.keys if key.id == key_id), None)
        if key is None:
            raise NotFound(f"{account.id} has no token {key_id}.")
        account.keys.remove(key)
        account.pending_audit.append(home.audit.event(actor, f"{key.kind} ended", account.id, old=key.id))

    update_account(home, name, change)


def holder(home: Home, secret: str, kind: CredentialKind) -> tuple[Account, Credential] | None:
    """The account and key of this session or token, if it is valid."""
    match = _SECRET.fullmatch(secret)
    account = find_account(home, bytes.fromhex(match[1]).decode(errors="replace")) if match else None
    if account is None:
        return None
    wanted = _hash(secret)
    key = next((key for key in account.keys if secrets.compare_digest(key.hash, wanted)), None)
    if key is None or key.kind != kind or not _live(home, key):
        return None
    if home.clock() - key.used_at > _NOTE_USE_AFTER:
        key.used_at = home.clock()
        # If this save loses to another write, the next request records the use.
        home.records.save_all([account])
    return account, key


def _issue(home: Home, name: str, kind: CredentialKind, term: timedelta, label: str, actor: str) -> str:
    secret = f"{PREFIX}{name.strip().lower().encode().hex()}_{secrets.token_urlsafe(32)}"
    now = home.clock()
    key = Credential(kind=kind, hash=_hash(secret), label=label, created_at=now, used_at=now, expires_at=now + term)

    def change(account: Account) -> None:
        if account.disabled:
            raise UsageError(f"The account {account.id} is disabled.")
        tokens = [each for each in account.tokens if _live(home, each)]
        sessions = [each for each in account.keys if each.kind == "session" and _live(home, each)]
        if kind == "token" and len(tokens) >= _MAX_KEYS:
            raise UsageError(f"{account.id} has {_MAX_KEYS} tokens already. Revoke one first.")
        account.keys = [*tokens, *sessions[-_MAX_KEYS:], key]
        account.pending_audit.append(home.audit.event(actor, f"{kind} opened", account.id, new=key.id))

    update_account(home, name, change)
    return secret


def _live(home: Home, key: Credential) -> bool:
    idle = home.clock() - key.used_at > timedelta(minutes=home.settings.console.idle_minutes)
    return home.clock() < key.expires_at and not (idle and key.kind == "session")


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a quick hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()
