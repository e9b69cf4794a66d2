"""A person who may use the console, with their open sessions and API tokens."""

from datetime import datetime
from typing import ClassVar, Literal

from pharos.records.audit import Audited
from pharos.records.base import Value

CredentialKind = Literal["session", "token"]


class Credential(Value):
    """A session or an API token. Only the hash of its secret is stored."""

    kind: CredentialKind
    hash: str
    label: str = ""
    created_at: datetime
    used_at: datetime
    expires_at: datetime

    @property
    def id(self) -> str:
        return self.hash[:10]


class Account(Audited):
    """The id is the lower-case login name. Keys live here, so that one write changes the password and revokes them."""

    kind: ClassVar[str] = "account"
    full_name: str = ""
    role: str
    products: list[str] = []
    # None for someone who comes through the reverse proxy, or has tokens only.
    password_hash: str | None = None
    # Accounts are disabled instead of deleted, so that a name in the audit log always means one person.
    disabled: bool = False
    keys: list[Credential] = []

    @property
    def tokens(self) -> list[Credential]:
        return [key for key in self.keys if key.kind == "token"]
