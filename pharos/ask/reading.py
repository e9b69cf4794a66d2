"""A question cut into the pieces that are understood. Whatever else it holds becomes a piece that means nothing."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from pharos.common.countries import exact_country_code
from pharos.evidence.narratives.drugs import NO_NAME
from pharos.evidence.narratives.extraction import extractor
from pharos.evidence.text.phrases import Phrases
from pharos.settings import Settings
from pharos.store.dataset import Dataset

Meaning = dict[str, str]
"""Arguments of tools; or `tool`; or `word`, for one whose sense depends on its neighbours. Empty for a mere filler."""

_FILLERS = (
    "a|an|the|of|on|after|is|are|was|were|there|do|does|did|we|have|has|had|been|any|what|which|who|that"
    "|me|please|tell|about|know|it|reported|received|taking|took|suspect|outcomes?|all (?=cases|reports)"
)
_GRAMMAR: list[tuple[str, Meaning]] = [
    (r"for", {"word": "for"}),
    (r"with|in|among", {"word": "with"}),
    (r"who (?:had|has|have)", {"word": "who had"}),
    (r"patients?", {"word": "patients"}),
    (r"alone|only|by name", {"word": "alone", "brand_only": "true"}),
    (r"and", {"word": "and"}),
    (r"and is it(?= (?:rising|published|(?:un)?listed|on the label))", {}),
    (r"without|with no|(?:did|do|does)(?: not|n['’]t) have", {"word": "without"}),
    (r"cases?|reports?", {"word": "cases"}),
    (r"how many|number of|count of", {"tool": "count"}),
    (r"(?:(?:show|list|read|print|give)(?: me)?|which(?= (?:cases|patients)))|narratives?", {"tool": "cases"}),
    (r"label(?:l?ed|l?ing)?|(?:un)?listed|(?:un)?expected", {"tool": "label"}),
    (r"literature|published|publications?|pubmed|articles?|papers?", {"tool": "literature"}),
    (r"trends?|rising|over time", {"tool": "series"}),
    *((rf"(?:by|per|each) {by}|{by}ly", {"tool": "series", "by": by}) for by in ("week", "month", "year")),
    (r"signals?|queue|open|why", {"tool": "signal"}),
    (r"prr|ror|ebgm|disproportionality|strongest|screen", {"tool": "screen"}),
    (r"top|commonest|most (?:common(?:ly)?|often|frequent(?:ly)?|reported)", {"tool": "screen", "order": "cases"}),
    (r"(?:adverse )?(?:reactions|events)|side effects", {"tool": "screen", "word": "reactions"}),
    (r"drugs|products", {"tool": "screen", "word": "drugs"}),
    (r"deaths?|fatal(?:ities)?|died", {"outcome": "DE"}),
    (r"hospitali[sz](?:ed|ations?)", {"outcome": "HO"}),
    (r"life[- ]threatening", {"outcome": "LT"}),
    (r"serious", {"seriousness": "serious"}),
    (r"no[nt][- ]?serious", {"seriousness": "non-serious"}),
    (r"no[nt][- ]?fatal|without a fatal outcome", {"seriousness": "non-fatal"}),
    (r"women|females?", {"sex": "F"}),
    (r"men|males?", {"sex": "M"}),
    (r"children|pa?ediatric", {"age_group": "child"}),
    (r"adults", {"age_group": "adult"}),
    (r"elderly|(?:aged )?65 (?:and|or) (?:over|older)", {"age_group": "elderly"}),
    (_FILLERS, {}),
]
_SIGNAL_ID = re.compile(r"\bS-[0-9A-F]{10}\b", re.IGNORECASE)
_CASE_ID = re.compile(r"\b(?:case|report|icsr)(?: id| number| no\.?)?[ :#]+((?=[\w./-]*\d)[\w./-]*\w)", re.IGNORECASE)
# Spelt out, since the calendar module's names follow the locale.
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SPAN = rf"\d{{4}}-\d\d-\d\d|\d{{4}} ?q[1-4]|(?:(?:\d\d? )?(?:{'|'.join(_MONTHS)}) )?(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"\b(?:(in|during|on|since|after|before|until) ({_SPAN})|(?:between|from) ({_SPAN}) (?:and|to) ({_SPAN}))\b",
    re.IGNORECASE,
)
_PLACE = re.compile(r"\b(?:from|in) (?:the )?", re.IGNORECASE)
_WORDS_OF_A_COUNTRY = 4


class Piece(NamedTuple):
    start: int
    end: int
    meaning: Meaning | None


def pieces(question: str, dataset: Dataset, settings: Settings) -> list[Piece]:
    """From the left, each as long as it can be. "Death" is an outcome, since the grammar wins a tie with a name."""
    known = [*_grammar(question), *_periods(question), *_countries(question), *_names(question, dataset, settings)]
    unknown = [Piece(*word.span(), None) for word in re.finditer(r"\w+|\S", question)]
    kept: list[Piece] = []
    for piece in sorted([*known, *unknown], key=lambda piece: (piece.start, -piece.end)):
        if not kept or piece.start >= kept[-1].end:
            kept.append(piece)
    return kept


def _grammar(question: str) -> Iterator[Piece]:
    for pattern, meaning in _GRAMMAR:
        yield from (Piece(*found.span(), meaning) for found in re.finditer(rf"(?i)\b(?:{pattern})\b", question))
    yield from (Piece(*found.span(), {"id": found[0].upper()}) for found in _SIGNAL_ID.finditer(question))
    yield from (Piece(*found.span(), {"tool": "cases", "case_id": found[1]}) for found in _CASE_ID.finditer(question))


def _periods(question: str) -> Iterator[Piece]:
    day = timedelta(days=1)
    for found in _PERIOD.finditer(question):
        with suppress(ValueError, OverflowError):
            first, last = _span(found[2] or found[3])[0], _span(found[2] or found[4])[1]
            bounds = {
                "since": {"since": first},
                "after": {"since": last + day},
                "before": {"until": first - day},
                "until": {"until": last},
            }.get((found[1] or "").lower(), {"since": first, "until": last})
            yield Piece(*found.span(), {name: str(bound) for name, bound in bounds.items()})


def _span(text: str) -> tuple[date, date]:
    """The first and last day of a year, quarter, month or day."""
    if "-" in text:
        return date.fromisoformat(text), date.fromisoformat(text)
    if quarter := re.fullmatch(r"(\d{4}) ?q(\d)", text.lower()):
        year, first, last = int(quarter[1]), 3 * int(quarter[2]) - 2, 3 * int(quarter[2])
    else:
        *before, digits = text.lower().split()
        year, (first, last) = int(digits), [_MONTHS.index(before[-1]) + 1] * 2 if before else (1, 12)
        if before[1:]:
            return date(year, first, int(before[0])), date(year, first, int(before[0]))
    return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])


def _countries(question: str) -> Iterator[Piece]:
    for place in _PLACE.finditer(question):
        for word in list(re.finditer(r"\w+", question[place.end() :]))[:_WORDS_OF_A_COUNTRY]:
            name = question[place.end() :][: word.end()]
            # Most short words are some country's code, so a code counts only in capitals, and among small letters.
            plain = len(name) > 3 or (name.isupper() and not question.isupper())
            if plain and re.fullmatch(r"[^\W\d]+(?:[ '’-][^\W\d]+)*", name) and (code := exact_country_code(name)):
                yield Piece(place.start(), place.end() + len(name), {"country": code})


def _names(question: str, dataset: Dataset, settings: Settings) -> Iterator[Piece]:
    known = extractor(dataset)
    watched = Phrases((name, each.key) for each in settings.products for name in (each.name, *each.synonyms))
    groups = Phrases((name, name) for name in dataset.vocabulary.groups)
    classes = Phrases((name, name.upper()) for name in settings.vocabulary.classes)
    for phrases in (watched, classes):
        yield from (Piece(start, end, {"drug": names[0]}) for start, end, names in phrases.every(question))
    for start, end, names in known.drugs.every(question):
        # A brand stays as it was typed, so that the answer can say what it stands for.
        typed = question[start:end].upper()
        as_typed = typed in names or dataset.product(settings.product(typed)).values
        yield Piece(start, end, {"drug": typed if as_typed else names[0]})
    for start, end, names in (*known.terms.every(question), *groups.every(question)):
        coded = [name for name in names if name in dataset.stored_terms or name in dataset.groups.members]
        typed, choices = question[start:end].upper(), coded or names
        meaning = {"reaction": typed if typed in choices else choices[0]}
        yield Piece(start, end, meaning if coded else meaning | {"word": "uncoded"})
    # Narratives are not searched for short codes such as RV, or for an ingredient that cases give only as brands.
    words = {word: settings.product(word[0]) for word in re.finditer(r"[^\W\d]\w+", question)}
    stored = dataset.drug_names.resolve_all(list(words.values()))
    for word, product in words.items():
        if stored[product.key].values and (
            dataset.drug_names.meanings(product)[0].source or not NO_NAME.fullmatch(word[0])
        ):
            yield Piece(*word.span(), {"drug": product.key})
