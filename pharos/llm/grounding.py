"""Checking that each number, date and id in a model's prose is in the evidence that it was given."""

import calendar
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from pydantic import JsonValue

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: value for value, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS, 2)}
_MONTHS = {name.lower(): n for names in (calendar.month_name, calendar.month_abbr) for n, name in enumerate(names) if n}
_MONTH = "|".join(sorted(_MONTHS, key=len, reverse=True))
_MEASURES = ("prr", "ror", "ebgm", "eb05", "eb95", "ic025", "ic975", "ic")
# A PRR or other measure in these free-text fields is not evidence for that measure.
_REPORTED = {"narrative", "history", "tests", "abstract"}

_CLAIM = re.compile(
    rf"""
      (?P<link>(?:https?://|www\.)\S*[\w/]|(?<![\w.+-])[\w.+-]++@[\w.-]*\w)
    | (?P<free>\b(?:95|90)\s?%\s(?:ci|confidence|credib\w+|interval|limit)s?\b|\b(?:chi-?2|{"|".join(_MEASURES)})\b)
    | (?P<iso>\b\d{{4}}-\d\d(?:-\d\d)?(?![\d]))(?:t[\d:.+z]+)?
    | \b(?:(?P<day>\d\d?)(?:st|nd|rd|th)?\s)?(?P<month>{_MONTH})\.?\s(?:(?P<late_day>\d\d?)(?:st|nd|rd|th)?,\s)?
      (?P<year>\d{{4}})\b
    | (?P<id>\b(?=[\w-]{{0,40}}\d)[a-z]++(?:-[a-z]{{2,}}+(?=-))*+-?[a-z]*+\d\w*+(?:-\w++)*+|\b\d++[a-z]++\d\w*+)
    | (?P<number>(?:(?<![\w)%])-)?(?:\d{{1,3}}(?:,\d{{3}})++(?!\d)|\d++|(?<![\w.])(?=\.\d))
      (?:\.\d++)?(?:e[+-]?\d{{1,3}}\b)?)
    | \b(?P<tens>{"|".join(_TENS)})[ -](?P<unit>{"|".join(list(_WORDS)[1:10])})\b
    | \b(?P<word>one(?=\s(?:case|report|death|patient))|{"|".join(w for w in _WORDS if w != "one")})(?:fold)?\b
    | \b(?P<amount>(?:dozen|hundred|thousand|million|billion)s?|half|twice|(?:doubl|tripl|quadrupl)(?:ed|ing))\b
    """,
    re.VERBOSE,
)
_NAMED = re.compile(
    rf"\b({'|'.join(_MEASURES)})\b\)?(?:\s|[:=]|of\b|is\b|was\b|at\b|about\b){{1,6}}(-?\d[\d,]*+(?:\.\d+)?)(?!\s?%)"
)


@dataclass
class _Claims:
    # Dates, ids, links and amounts in words, which must match as they are.
    tokens: list[str] = field(default_factory=list)
    numbers: list[Decimal] = field(default_factory=list)
    measures: list[tuple[str, Decimal]] = field(default_factory=list)


def unsupported(text: str, evidence: JsonValue) -> list[str]:
    """What the text states that the evidence does not. A figure may be rounded, but not worked out."""
    stated, known = _Claims(), _Claims()
    _read(text, stated)
    for key, value in _leaves(evidence):
        _read(str(value), known, with_measures=key not in _REPORTED)
        if key in _MEASURES and isinstance(value, int | float):
            known.measures.append((key, Decimal(str(value))))
    dates = [token for token in known.tokens if re.fullmatch(r"\d{4}(-\d\d)+", token)]
    tokens = {*known.tokens, *(date[:7] for date in dates)}
    numbers = {*known.numbers, *(Decimal(date[:4]) for date in dates)}
    missing = [token for token in stated.tokens if token not in tokens]
    missing += [str(n) for n in stated.numbers if n not in numbers and not any(_rounds_to(k, n) for k in numbers)]
    missing += [
        f"{name.upper()} {number}"
        for name, number in stated.measures
        if not any(name == other and _rounds_to(value, number) for other, value in known.measures)
    ]
    return list(dict.fromkeys(missing))


def _rounds_to(exact: Decimal, stated: Decimal) -> bool:
    last_place = Decimal(1).scaleb(int(stated.as_tuple().exponent))
    # Rounding may not move a figure far: 0.6 is not "1".
    return exact.is_finite() and abs(exact - stated) <= min(last_place / 2, abs(exact) / 10)


def _leaves(value: JsonValue, key: str = "") -> Iterator[tuple[str, str | int | float]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield key, name.replace("_", " ")
            yield from _leaves(inner, name.lower())
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, key)
    elif value is not None and not isinstance(value, bool):
        yield key, value


def _read(text: str, claims: _Claims, with_measures: bool = True) -> None:
    """Add the text's numbers, dates, ids and links to `claims`, and optionally its named measures."""
    text = unicodedata.normalize("NFKC", text.replace("²", "")).lower().replace("−", "-")
    for found in _CLAIM.finditer(text):
        if found["number"]:
            claims.numbers.append(Decimal(found["number"].replace(",", "")))
        elif found["word"] or found["tens"]:
            claims.numbers.append(Decimal(sum(_WORDS[word] for word in found.group("word", "tens", "unit") if word)))
        elif found["month"]:
            day = found["day"] or found["late_day"]
            claims.tokens.append(f"{found['year']}-{_MONTHS[found['month']]:02}" + (f"-{int(day):02}" if day else ""))
        elif not found["free"]:
            claims.tokens.append(found["iso"] or found[0])
    if with_measures:
        claims.measures += [(name, Decimal(number.replace(",", ""))) for name, number in _NAMED.findall(text)]
