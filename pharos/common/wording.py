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
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def nearest_names(names: Sequence[str]) -> str:
    """A sentence of suggestions to append to a message, with a leading space. Empty if there are no names."""
    return f" The nearest names are {', '.join(names)}." if names else ""


def commonest_names(names: list[str]) -> str:
    """A sentence of examples to append to a message, with a leading space."""
    return f" The commonest names are {some(names, 3)}."


def without_names(message: str) -> str:
    """Remove what `nearest_names` and `commonest_names` added, which may name other people's products."""
    return _EXAMPLES.sub("", message)


def one_line(text: str) -> str:
    """The text without line breaks, control characters or changes of writing direction."""
    return _BREAKS.sub(" ", text).strip()


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"


def product_key(name: str) -> str:
    """A product's name in the normal form under which its signals, reports, label and rights are stored."""
    return one_line(name).upper()


def number(value: float | None, places: int = 2) -> str:
    """A float with a fixed number of decimals, an integer with none, and None as a dash."""
    if value is None:
        return "–"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{places}f}"


def commonest(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    """The items, most frequent first. Ties sort by name, so that the result does not depend on the order of reading."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
