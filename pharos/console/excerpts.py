"""The part of a narrative that a search found, with the match marked."""

from markupsafe import Markup, escape

from pharos.evidence.text.words import WORD, stem, stems
from pharos.records.cases.selection import sought

_BEFORE, _LENGTH = 60, 240


def excerpt(narrative: str, search: str) -> Markup:
    found = _matches(narrative, search)
    start = max(0, found[0][0] - _BEFORE) if found else 0
    end = max(start + _LENGTH, found[0][1] if found else 0)
    parts, at = [escape("…" * bool(start))], start
    for first, last in found:
        if at <= first and last <= end:
            parts += [
                escape(narrative[at:first]),
                Markup('<mark class="found">{}</mark>').format(narrative[first:last]),
            ]
            at = last
    return Markup("").join([*parts, narrative[at:end], "…" * (end < len(narrative))])


def _matches(narrative: str, search: str) -> list[tuple[int, int]]:
    """Whatever either engine may have found: a word or phrase with any ending, or an unquoted word within another."""
    words, found = list(WORD.finditer(narrative)), []
    roots = [stem(word[0]) for word in words]
    for text, quoted in sought(search):
        wanted = stems(text)
        for n, word in enumerate(words):
            if wanted and roots[n : n + len(wanted)] == wanted:
                found.append((word.start(), words[n + len(wanted) - 1].end()))
            elif not quoted and text.casefold() in word[0].casefold():
                found.append(word.span())
    return sorted(found)
