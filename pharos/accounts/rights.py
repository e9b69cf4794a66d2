"""Who may do what. The console, its API and the tools of `ask` all check rights through a `Principal`."""

import getpass
import os
from dataclasses import dataclass
from enum import StrEnum

from pharos.common.errors import UsageError
from pharos.common.wording import product_key, without_names


class Forbidden(UsageError):
    """The asker's role or products do not allow it."""


class Right(StrEnum):
    """Each value completes the sentence "You may not ..."."""

    READ_AGGREGATES = "read aggregates"
    READ_CASES = "read cases"
    DECIDE = "review signals"
    WRITE = "write in documents"
    SIGN = "sign documents"
    SIGN_OFF = "sign off periodic reviews"
    MANAGE = "manage accounts or read the audit log"
    START_JOBS = "start the nightly job or the tick"


class Role(StrEnum):
    """Each person's role has the rights of those before it. A scheduler is a program, and can read nothing."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    APPROVER = "approver"
    ADMIN = "admin"
    SCHEDULER = "scheduler"


_VIEWER = frozenset({Right.READ_AGGREGATES})
_REVIEWER = _VIEWER | {Right.READ_CASES, Right.DECIDE, Right.WRITE}
_RIGHTS = {
    Role.VIEWER: _VIEWER,
    Role.REVIEWER: _REVIEWER,
    Role.APPROVER: _REVIEWER | {Right.SIGN, Right.SIGN_OFF},
    Role.ADMIN: frozenset(Right),
    Role.SCHEDULER: frozenset({Right.START_JOBS}),
}
# Rights that no limited account has: an admin could lift their own limit, and a job covers all products.
_UNLIMITED_ONLY = (Right.MANAGE, Right.START_JOBS)


@dataclass(frozen=True)
class Principal:
    name: str
    role: Role
    # The products to which the role is limited. If empty, it applies to every drug.
    products: tuple[str, ...] = ()

    def may(self, right: Right) -> bool:
        return right in _RIGHTS[self.role] and not (right in _UNLIMITED_ONLY and self.products)

    def sees(self, product: str) -> bool:
        return not self.products or product_key(product) in map(product_key, self.products)

    def redacted(self, message: str) -> str:
        """A warning or an error, without product names if this person is limited to some products."""
        return without_names(message) if self.products else message

    def require(self, right: Right, *products: str) -> None:
        if not self.may(right):
            raise Forbidden(f"With the role {self.role}, you may not {right}.")
        if not all(map(self.sees, products)):
            raise Forbidden(f"Your role is limited to {', '.join(self.products)}.")


def local_user() -> str:
    """Who is at the keyboard, for the audit log. The command line and Python trust whoever can run them."""
    return os.environ.get("PHAROS_USER") or getpass.getuser()


def local_principal() -> Principal:
    return Principal(local_user(), Role.ADMIN)
