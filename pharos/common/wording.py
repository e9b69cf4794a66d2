"""Figures, names and times in sentences."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_EXAMPLES = re.compile(r" The (?:nearest|commonest) names are .*")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float) -> str:
    """Rounded for a sentence: the smaller the value, the more decimals."""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 0.95 else f"{value:.2f}" if value >= 0.01 or not value else "under 0.01"


def some(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def nearest_names(names: Sequence[str]) -> str:
    """What the user may have meant, to follow a sentence: it begins with a space, and is empty without names."""
    return f" The nearest names are {', '.join(names)}." if names else ""


def commonest_names(names: list[str]) -> str:
    """Examples, to end a message."""
    return f" The commonest names are {some(names, 3)}."


def without_names(message: str) -> str:
    """Remove what `nearest_names` and `commonest_names` added, which may name other people's products."""
    return _EXAMPLES.sub("", message)


def one_line(text: str) -> str:
    """Without line breaks, control characters or changes of writing direction."""
    return _BREAKS.sub(" ", text).strip()


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"


def product_key(name: str) -> str:
    """The form of a product's name under which its signals, reports and label are stored, and roles are limited."""
    return one_line(name).upper()


def number(value: float | None, places: int = 2) -> str:
    """To a fixed number of places, as tables and documents want. A count has none."""
    if value is None:
        return "–"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{places}f}"


def commonest(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    """Most frequent first. Ties go by name, so that the order in which cases were read does not show."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
