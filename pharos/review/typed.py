"""Choices and days, as people type them at a prompt or pass them from Python."""

import re
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import TypeVar

from pharos.common.errors import UsageError

E = TypeVar("E", bound=StrEnum)


def choice(options: type[E], typed: str, what: str) -> E:
    """In any letter case, and with a hyphen or an underscore for a space."""
    by_words = {_words(option): option for option in options}
    if _words(typed) not in by_words:
        raise UsageError(f"There is no {what} `{typed}`. Use one of: {', '.join(options)}.")
    return by_words[_words(typed)]


def day(typed: date | str) -> date:
    if isinstance(typed, date):
        return typed.date() if isinstance(typed, datetime) else typed
    try:
        return datetime.strptime(typed.strip(), "%Y-%m-%d").replace(tzinfo=UTC).date()
    except ValueError:
        raise UsageError(f"`{typed}` is no date. Write it as 2026-08-20.") from None


def _words(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", text.strip().lower())
