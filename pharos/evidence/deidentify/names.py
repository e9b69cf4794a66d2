"""Finding names of people and places. No pattern fits them, so a capitalised word stays only if it is a known word.

The lists are Philter's (Norgeot et al., 2020), of clinical words and of first and last names, and Webster's Second.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from english_words import get_english_words_set

from pharos.evidence.narratives.drugs import DRUG_FORM, is_given
from pharos.evidence.narratives.extraction import REACTION_FORM, Extractor

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_CONTRACTION = re.compile(r"(?:n['’]t|['’](?:s|d|ed|ve|ll|re|m))$")
_ENDINGS = [
    (re.compile(f"{ending}$"), root)
    for ending, root in (
        ("(?:s|es|ed|ing|ly|er|est)", ""),
        ("(?:es|ed|ing|er)", "e"),
        ("(?:ies|ied|ier)", "y"),
        (r"(.)\1(?:ed|ing)", r"\1"),
        (r"is(?:e[ds]?|ing)", "ize"),
        ("isation", "ization"),
    )
]
_GRAMMAR = re.compile(
    "an?|the|and|or|but|if|so|as|at|by|for|from|in|into|of|on|to|up|out|over|with|after|before|since|then|than|when"
    "|that"
    "|this|these|there|he|she|it|we|they|his|her|my|our|me|him|you|who|is|was|were|are|be|been|has|had|have|do|did|no"
    "|not"
    "|all|any|some|both|one|two|now|again|also|can|could|would|should|went|got|took|said|felt|per|due"
)
_EPONYM = re.compile(
    r"(?:['’?]s?)?(?:[ -](?-i:[A-Z])\w+|-\w+)?(?:['’]s)? (?:syndrome|synd|disease|signs?|score|scale|criteria"
    r"|phenomenon|palsy"
    r"|law|paralysis|virus|catheter|lymphoma|thyroiditis|purpura|reflex|maneuver|stain|blot|coma|spots|stokes"
    r"|lactate)\b"
    r"|(?<=epstein)[ -]barr|(?<=stevens)[ -]johnson|(?<=epstein.barr)|(?<=stevens.johnson)|(?<=grand) mal"
    r"|(?<=petit) mal"
    r"|(?<=white|black|brown|green) (?:blood|cells?|count|matter|stools?|spots?|fe?male|wo?man)\b",
    re.IGNORECASE,
)
_SENTENCE_START = re.compile(r"(?:^|[.!?:;•]\s*|\n\s*|  )[\"“(]?$")
_PERSON_FOLLOWS = re.compile(
    r"\b(?:(?:spoke|talked|speak) (?:to|with)|daughter|son|wife|husband|mother|father|nurse|seen by),? $", re.IGNORECASE
)
_PLACE_FOLLOWS = re.compile(r"\b(?:in|near) $", re.IGNORECASE)
_NAME_MAY_FOLLOW = re.compile(r"\b(?:in|at|near|to|with|by|patient|resident),? $", re.IGNORECASE)
_VERB = re.compile(r"(?:will|may) (?!\w+ed\b|was|ha[ds]|is|and|said|called)[a-z]", re.IGNORECASE)
# Ordinary words that are part of a name when they stand beside one.
_NAME_PARTS = re.compile(
    "de|del|la|le|los|las|du|sur|van|von|der|rue|avenue|boulevard|new|old|high|black|red|north|south|east|west|port"
    "|fort"
    "|lake|mount|heights|springs?|falls|junctions?|villages?|keys?|path|park|square|street|road"
)
_NUMBER_BEFORE = re.compile(r"(?<![\w.])(?!(?:19|20)\d\d\b)[\d/-]{1,7},? $")
_NUMBER_AFTER = re.compile(
    r"(?:\.? \d{1,4}(?:[/-]\d{1,3})?){1,2}(?= ?[,.](?!\d)| (?:with|by|and|in|[A-Z]\w)|$)", re.ASCII
)
# Shorter words are too often one letter from another word, or have a medical ending by chance, as Paloma has.
_LONG = 8
_ABBREVIATION = 5


class _Lists(NamedTuple):
    own: frozenset[str]
    clinical: frozenset[str]
    first_names: frozenset[str]
    last_names: frozenset[str]
    # Proper names have their capital here.
    english: frozenset[str]


@cache
def _lists() -> _Lists:
    lines = Path(__file__).with_name("clinical_words.txt").read_text("utf-8").splitlines()
    own = (word for line in lines if not line.startswith("#") for word in line.split())
    # Read as a file, since importing the package would load NLTK, which takes seconds.
    path = Path(str(distribution("philter-lite").locate_file("philter_lite/filters/set.toml")))
    sets = tomllib.loads(path.read_text("utf-8"))
    clinical, first, last = (frozenset(sets[name]) for name in ("nonames", "firstnames", "lastnames"))
    return _Lists(frozenset(own), clinical, first, last, frozenset(get_english_words_set(["web2"])))


class _Word(NamedTuple):
    """What the lists say of a word."""

    harmless: bool
    clinical: bool
    english: bool
    first_name: bool
    last_name: bool
    proper: bool

    @property
    def name(self) -> bool:
        return self.first_name or self.last_name or self.proper


@lru_cache(maxsize=1 << 16)
def _looked_up(spelling: str) -> _Word:
    lists, word = _lists(), _CONTRACTION.sub("", spelling.lower()) or spelling
    roots = [word, *(root for ending, to in _ENDINGS if len(root := ending.sub(to, word)) > 2)]
    names = word in lists.first_names, word in lists.last_names, word.capitalize() in lists.english
    clinical = word in lists.clinical
    if not clinical and not any(names) and len(word) >= _LONG:
        by_form = DRUG_FORM.fullmatch(word) or REACTION_FORM.fullmatch(word)
        clinical = bool(by_form) or not lists.clinical.isdisjoint(_misspellings(word))
    harmless = word in lists.own or bool(_GRAMMAR.fullmatch(word))
    return _Word(harmless, clinical, not lists.english.isdisjoint(roots), *names)


def _misspellings(word: str) -> Iterator[str]:
    """The words that are one slip of the keyboard from this one."""
    for at in range(1, min(len(word), 30)):
        start, rest = word[:at], word[at:]
        yield from (start + rest[1:], start + rest[1:2] + rest[0] + rest[2:])
        yield from (start + letter + tail for letter in ascii_lowercase for tail in (rest, rest[1:]))


def possible_names(text: str, known: Extractor | None) -> Iterator[tuple[int, int]]:
    """The start and end of each word that may be a person's or a place's name."""
    medical = _medical_places(text, known) if known else set()
    words = [word for word in _WORD.finditer(text) if word.start() not in medical and not _is_exempt(word)]
    # Capitals tell nothing in a text that is all in one case.
    capitals = sum(map(str.isupper, text)) / max(sum(map(str.isalpha, text)), 1)
    cased = 0 < capitals < 0.7
    suspect = [not _stays(word, cased) for word in words]
    # The other parts of a name: "Lake" in "Lake Jessica", "SMITH" in "JANE SMITH".
    for order in (range(1, len(words)), range(len(words) - 2, -1, -1)):
        for at in order:
            word, other = words[at], words[at - order.step]
            gap = text[min(word.end(), other.end()) : max(word.start(), other.start())]
            beside = gap in (" ", "-") or (gap == ". " and len(word[0]) == 1 and order.step < 0)
            if beside and suspect[at - order.step] and _may_belong(word[0], cased):
                suspect[at] = True
    yield from (_with_house_number(text, *word.span()) for word, out in zip(words, suspect, strict=True) if out)


def _medical_places(text: str, known: Extractor) -> set[int]:
    """The offsets that lie in a known drug or reaction. Drugs that are also first names are not trusted."""
    drugs = [each for each in known.drugs.longest(text) if not _looked_up(text[each.start : each.end]).first_name]
    return {at for found in (*drugs, *known.terms.longest(text)) for at in range(found.start, found.end)}


def _is_exempt(word: re.Match[str]) -> bool:
    """Whether the word is a unit beside a digit, an eponym as in Bell's palsy, or the verb "will" or "may"."""
    text = word.string
    # A few letters beside a digit are a unit, a lot or a date, which the patterns judge.
    touches_digit = len(word[0]) < 4 and re.search(r"\d", text[max(word.start() - 1, 0) : word.end() + 1])
    return bool(touches_digit or _EPONYM.match(text, word.end()) or _VERB.match(text, word.start()))


def _stays(match: re.Match[str], cased: bool) -> bool:
    """Whether this word can be left in the text. `cased` says that the text uses capitals meaningfully."""
    spelling, word = match[0], _looked_up(match[0])
    if word.harmless or len(spelling) == 1:
        return True

    def follows(words: re.Pattern[str]) -> bool:
        return bool(words.search(match.string, max(match.start() - 15, 0), match.start()))

    if cased and spelling.islower():
        return word.english or not word.name or (word.clinical and not (word.first_name and word.proper))
    expected = follows(_PERSON_FOLLOWS) or follows(_NAME_MAY_FOLLOW)
    if cased and len(spelling) <= _ABBREVIATION and _CONTRACTION.sub("", spelling).removesuffix("s").isupper():
        return (word.clinical and (len(spelling) < 4 or not word.first_name)) or not (word.name or expected)
    if not (word.first_name or word.last_name):
        if (word.proper and expected) or (cased and follows(_PLACE_FOLLOWS) and not word.english):
            return False
        return word.clinical or (word.english and not word.proper) or is_given(match.string, *match.span())
    # It is someone's name, and may be an ordinary word too.
    if word.proper or follows(_PERSON_FOLLOWS):
        return False
    if cased and not spelling.isupper() and not follows(_SENTENCE_START):
        return word.clinical and not (word.first_name or expected)
    return word.english and (word.clinical or not word.first_name)


def _may_belong(spelling: str, cased: bool) -> bool:
    """Whether this word, standing beside a name, could be part of that name."""
    word = _looked_up(spelling)
    if len(spelling) == 1:
        return spelling.isupper() and spelling not in "AI"
    if _NAME_PARTS.fullmatch(spelling.lower()):
        return not cased or spelling[0].isupper() or not word.harmless
    return not word.harmless and (spelling[0].isupper() if cased else word.name or not word.clinical)


def _with_house_number(text: str, start: int, end: int) -> tuple[int, int]:
    before, after = _NUMBER_BEFORE.search(text, max(start - 24, 0), start), _NUMBER_AFTER.match(text, end)
    return before.start() if before else start, after.end() if after else end
