"""Time is an argument, so that deadlines are tested without waiting for them."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


def retry_after(header: str, now: datetime) -> timedelta | None:
    """The wait that HTTP's Retry-After asks for, up to a day."""
    from email.utils import parsedate_to_datetime

    longest = timedelta(days=1)
    with suppress(ValueError, OverflowError):
        return min(timedelta(seconds=float(header)), longest)
    with suppress(ValueError, TypeError):
        return min(parsedate_to_datetime(header) - now, longest)
    return None
