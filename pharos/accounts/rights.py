"""Who may do what. The console, its API and the tools of `ask` all put the question to a `Principal`."""

from dataclasses import dataclass
from enum import StrEnum

from pharos.common.errors import UsageError
from pharos.common.wording import product_key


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


class Role(StrEnum):
    """Each role has the rights of those before it."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    APPROVER = "approver"
    ADMIN = "admin"


_VIEWER = frozenset({Right.READ_AGGREGATES})
_REVIEWER = _VIEWER | {Right.READ_CASES, Right.DECIDE, Right.WRITE}
_RIGHTS = {
    Role.VIEWER: _VIEWER,
    Role.REVIEWER: _REVIEWER,
    Role.APPROVER: _REVIEWER | {Right.SIGN, Right.SIGN_OFF},
    Role.ADMIN: frozenset(Right),
}


@dataclass(frozen=True)
class Principal:
    name: str
    role: Role
    # The products that the role holds for. With none named, it holds for every drug.
    products: tuple[str, ...] = ()

    def may(self, right: Right) -> bool:
        # Whoever manages accounts could lift their own limit.
        return right in _RIGHTS[self.role] and not (right is Right.MANAGE and self.products)

    def sees(self, product: str) -> bool:
        return not self.products or product_key(product) in map(product_key, self.products)

    def require(self, right: Right, *products: str) -> None:
        if not self.may(right):
            raise Forbidden(f"With the role {self.role}, you may not {right}.")
        if not all(map(self.sees, products)):
            raise Forbidden(f"Your role is limited to {', '.join(self.products)}.")
