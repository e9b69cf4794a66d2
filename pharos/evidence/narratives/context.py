"""What a narrative says of a condition that it names: that the patient had it, or something less.

The method is ConText's (Harkema et al., 2009): a cue governs the words after it, until another word ends its scope.
The cues are in cues.toml.
"""

import re
import string
import tomllib
from bisect import bisect_right
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pharos.records.evidence import Assertion

_LOWER = str.maketrans(string.ascii_uppercase + "’“”", string.ascii_lowercase + '\'""')
_GAP = re.compile(r"\s{2,}|[^\S ]")
_UNFINISHED = re.compile(r"(?:,|\b(?:of|for|or|and|no|out|any|with|denies|included))$", re.IGNORECASE)
# How far from a condition the phrase that holds it may start or end.
_PHRASE_REACH = 80
# Reporters name the events first, within this many characters.
_OPENING = 300


class _Rule(NamedTuple):
    says: Assertion
    until: re.Pattern[str]
    reach: int


class _Cues:
    """cues.toml, compiled."""

    def __init__(self) -> None:
        tables = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))

        def expand(block: str) -> str:
            either = "|".join(block.splitlines())
            return re.sub(r"<(\w+)>", lambda name: f"(?:{expand(tables['words'][name[1]])})", either)

        def compiled(table: str, form: str = "{}") -> dict[Any, re.Pattern[str]]:
            return {name: re.compile(form.format(expand(block))) for name, block in tables[table].items()}

        self.rules = [
            _Rule(rule["says"], re.compile(rf"([(\[])|([)\]])|{expand(rule['until'])}"), rule["reach"])
            for rule in tables["before"]
        ]
        # One group for each rule, so that the text is scanned once.
        groups = "|".join(f"({expand(rule['cues'])})" for rule in tables["before"])
        self.before = re.compile(rf"(?<![\w/])(?=\S)(?:{groups})(?:(?<=\W)|(?!\w))")
        self.after: dict[Assertion, re.Pattern[str]] = compiled("after")
        self.overruling: dict[Assertion, re.Pattern[str]] = compiled("overruling")
        self.within: dict[Assertion, re.Pattern[str]] = compiled("within", r"\b(?=\w)(?:{})(?![a-z])")
        self.patterns: dict[str, re.Pattern[str]] = compiled("patterns")


_cues = cache(_Cues)


class NarrativeContext:
    """One text, ready to be asked about any place in it. The work is linear in its length."""

    def __init__(self, text: str) -> None:
        self._cues = _cues()
        self._text, self._gap_ends, self._dropped = _tidied(text)
        # For each character, the number of the rule that governs it, or 0. A later cue overrides an earlier one.
        self._governed = bytearray(len(self._text))
        for cue in self._cues.before.finditer(self._text):
            number = (cue.lastindex or 1) - 1
            end = self._scope_end(self._cues.rules[number], cue.end())
            self._governed[cue.end() : end] = bytes([number]) * (end - cue.end())
        first = self._cues.patterns["first_event"].search(self._text)
        self._first_event = first.start() if first else len(text)

    def assertion(self, start: int, end: int) -> Assertion:
        """What is said of the condition that `text[start:end]` names."""
        cues, text, start, end = self._cues, self._text, self._place(start), self._place(end)
        if sense := self._other_sense(start, end):
            return sense
        if number := self._governed[start]:
            said = cues.rules[number].says
            return "affirmed" if said in cues.overruling and cues.overruling[said].match(text, end) else said
        for said, pattern in cues.after.items():
            if pattern.match(text, end):
                return said
        if self._follows("queried", start, 20):
            return "suspected"
        if cues.patterns["chronic"].match(text, start) and not self._is_new_chronic(start):
            return "history"
        # What is treated before anything has happened is why the product was given. Later, it is the reaction.
        return "indication" if start < self._first_event and self._follows("given_for", start, 160) else "affirmed"

    def is_event(self, start: int) -> bool:
        """Whether the words before `start` say that the condition began, worsened or was found."""
        return self._follows("event", self._place(start), 100)

    def _is_new_chronic(self, start: int) -> bool:
        """Whether a chronic condition is reported as a new event, and not as history."""
        opening = start < _OPENING and ". " not in self._text[:start]
        return not self._follows("had", start, 120) and (opening or self._follows("chronic_event", start, 220))

    def _place(self, offset: int) -> int:
        """Convert an offset in the original text to one in the tidied text."""
        return offset - self._dropped[bisect_right(self._gap_ends, offset) - 1]

    def _follows(self, pattern: str, start: int, reach: int) -> bool:
        return bool(self._cues.patterns[pattern].search(self._text, max(start - reach, 0), start))

    def _other_sense(self, start: int, end: int) -> Assertion | None:
        """The other sense that the words have here, such as a vaccine's name, if they have one."""
        for sense, pattern in self._cues.within.items():
            phrases = pattern.finditer(self._text, max(start - _PHRASE_REACH, 0), end + _PHRASE_REACH)
            if any(phrase.start() <= start and end <= phrase.end() for phrase in phrases):
                return sense
        if self._cues.patterns["usually_vaccine"].match(self._text, start) and not self._follows("ill_with", start, 40):
            return "product"
        return None

    def _scope_end(self, rule: _Rule, start: int) -> int:
        """Where a cue's scope ends. Words in brackets do not end it, and one that starts in brackets ends with them."""
        limit, depth = min(start + rule.reach, len(self._text)), 0
        for stop in rule.until.finditer(self._text, start, limit):
            opens, closes = stop.groups()
            if opens:
                depth += 1
            elif not depth:
                return stop.start()
            elif closes:
                depth -= 1
        return limit


def _tidied(text: str) -> tuple[str, list[int], list[int]]:
    """The text in lower case with each gap as one character, where each gap ended, and how much was dropped by then.

    VAERS turns line breaks into two spaces, and reporters type two by accident. So a gap counts as a new line only
    if no small letter follows it, and the words before it can end an item.
    """
    ends, dropped = [0], [0]

    def shortened(gap: re.Match[str]) -> str:
        ends.append(gap.end())
        dropped.append(dropped[-1] + len(gap[0]) - 1)
        following = text[gap.end() : gap.end() + 1]
        goes_on = (
            following.islower() or following == "(" or _UNFINISHED.search(text, max(gap.start() - 9, 0), gap.start())
        )
        return " " if goes_on else "\n"

    return _GAP.sub(shortened, text).translate(_LOWER), ends, dropped
