"""Every check of a password (a login, a signature, a new password) is throttled, and audited when it fails."""

import math
import threading
from datetime import datetime, timedelta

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


class PasswordCheck:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._failures: list[tuple[datetime, str, str]] = []

    def confirm(self, name: str, password: str, address: str) -> Account:
        name = name.strip().lower()
        self._count_attempt(name, address)
        account = find_account(self._home, name)
        if not password_matches(account, password) or account is None:
            # An unknown name is not logged: it is often a password in the wrong box.
            who = account.id if account else "(unknown)"
            self._home.audit.append(self._home.audit.event(who, "password refused", who, new={"address": address}))
            raise WrongPassword("The name or the password is wrong.")
        with self._lock:
            self._failures = [failure for failure in self._failures if failure[1:] != (name, address)]
        return account

    def _count_attempt(self, name: str, address: str) -> None:
        """An attempt is a failure until it succeeds, so that guesses made at once are counted too."""
        now = self._home.clock()
        with self._lock:
            self._failures = [failure for failure in self._failures if now - failure[0] < WINDOW]
            for limit, times in (
                (_PER_NAME_AND_ADDRESS, [at for at, n, a in self._failures if (n, a) == (name, address)]),
                (_PER_NAME, [at for at, n, _ in self._failures if n == name]),
                (_PER_ADDRESS, [at for at, _, a in self._failures if a == address]),
            ):
                if len(times) >= limit:
                    raise Throttled(times[-limit] + WINDOW - now)
            self._failures.append((now, name, address))


def confirm_password(request: Request, name: str, password: str) -> Account:
    check: PasswordCheck = request.app.state.passwords
    return check.confirm(name, password, request.client.host if request.client else "")
