"""The clock is passed as an argument, so that tests of deadlines need not wait."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

Clock = Callable[[], datetime]

# The longest Retry-After that we obey.
LONGEST_WAIT = timedelta(days=1)
# A guess at how far two hosts' clocks may differ.
_SKEW = timedelta(minutes=10)


def utc_now() -> datetime:
    return datetime.now(UTC)


def is_ahead(stored: datetime, now: datetime) -> bool:
    """Whether a stored time lies in the future, which means that a clock was or is wrong."""
    return stored > now + _SKEW


def retry_after(header: str, now: datetime) -> timedelta | None:
    """The wait that HTTP's Retry-After asks for, up to a day."""
    with suppress(ValueError, OverflowError):
        return min(timedelta(seconds=float(header)), LONGEST_WAIT)
    with suppress(ValueError, TypeError):
        return min(parsedate_to_datetime(header) - now, LONGEST_WAIT)
    return None
