"""Every check of a password (a login, a signature, a new password) is throttled, and audited when it fails."""

import math
import threading
from datetime import datetime, timedelta
from typing import NamedTuple

from fastapi import Request

from pharos.accounts.users import find_account, password_matches
from pharos.common.errors import UsageError
from pharos.home import Home
from pharos.records.account import Account

WINDOW = timedelta(minutes=15)
# The first limit is the tightest, so that one stranger cannot lock a person out.
_PER_NAME_AND_ADDRESS, _PER_NAME, _PER_ADDRESS = 5, 25, 50


class WrongPassword(UsageError):
    """The name or the password is wrong; which of them is not said."""


class Throttled(UsageError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        super().__init__(f"Too many wrong passwords. Try again in {math.ceil(self.seconds / 60)} min.")


class _Failure(NamedTuple):
    at: datetime
    # The name with its password's hash, so that a new password, from whichever process, lifts the lock-out.
    target: tuple[str, str | None]
    address: str


class PasswordCheck:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._failures: list[_Failure] = []

    def confirm(self, name: str, password: str, address: str) -> Account:
        account = find_account(self._home, name)
        attempt = _Failure(
            self._home.clock(), (name.strip().lower(), account.password_hash if account else None), address
        )
        self._count(attempt)
        if not password_matches(account, password) or account is None:
            # An unknown name is not logged: it is often a password in the wrong box.
            who = account.id if account else "(unknown)"
            self._home.audit.append(self._home.audit.event(who, "password refused", who, new={"address": address}))
            raise WrongPassword("The name or the password is wrong.")
        with self._lock:
            self._failures = [each for each in self._failures if (each.target, each.address) != attempt[1:]]
        return account

    def _count(self, attempt: _Failure) -> None:
        """An attempt is a failure until it succeeds, so that guesses made at once are counted too."""
        with self._lock:
            self._failures = [each for each in self._failures if attempt.at - each.at < WINDOW]
            of_name = [each for each in self._failures if each.target == attempt.target]
            for limit, earlier in (
                (_PER_NAME_AND_ADDRESS, [each for each in of_name if each.address == attempt.address]),
                (_PER_NAME, of_name),
                (_PER_ADDRESS, [each for each in self._failures if each.address == attempt.address]),
            ):
                if len(earlier) >= limit:
                    raise Throttled(earlier[-limit].at + WINDOW - attempt.at)
            self._failures.append(attempt)


def confirm_password(request: Request, name: str, password: str) -> Account:
    check: PasswordCheck = request.app.state.passwords
    return check.confirm(name, password, request.client.host if request.client else "")
