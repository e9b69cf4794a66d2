"""People and places have no form, so the burden is reversed: a word stays only if it is known to be harmless."""

import re
from collections.abc import Iterator
from functools import cache

from english_words import get_english_words_set
from spacy.lang.en.stop_words import STOP_WORDS

from pharos.evidence.narratives.drugs import DRUG_FORM
from pharos.evidence.narratives.extraction import REACTION_FORM, Extractor
from pharos.evidence.text.context import cues

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_ENDINGS = [
    (re.compile(f"{ending}$"), root)
    for ending, root in (
        ("['’]s", ""),
        ("(?:s|es|ed|ing|ly|er|est)", ""),
        ("(?:es|ed|ing|er)", "e"),
        ("(?:ies|ied|ier)", "y"),
        (r"(.)\1(?:ed|ing)", r"\1"),
        (r"is(?:e[ds]?|ing)", "ize"),
        ("isation", "ization"),
    )
]
# Case narratives' own shorthand, and words that a dictionary of 1934 lacks.
_CLINICAL = cues(
    r"mg|mcg|ml|dl|kg|mmol|meq|iu|mmhg|bpm|iv|im|sc|po|prn|bid|tid|qid|qd|icu|er|ct|mri|ecg|ekg|eeg|alt|ast|alp|ggt|inr",
    r"wbc|crp|bun|cpk|ck|ldh|egfr|hba|bmi|bp|qt|qtc|hiv|hbv|hcv|cmv|covid|copd|dna|rna|pcr|cns|csf|gi|uln|hcp|fda|mrn",
    r"healthcare|followup|(?:de|re)challenge|comorbidit\w+|ultrasound|baseline|ongoing|email|vs|dr|mrs?|ms|children",
    r"mm|cm|ng|pg|ug|umol|mol|ul|hrs?|min|wks?|yrs?|yo|lbs?|pt|hb|hgb|tsh|dx|hx|rx|tx",
    r"case|old|male|began|feet|major|pre|beta|iii?",
    r"\w{3,}(?:itis|osis|a?emia|pathy|penia|ectomy|oscopy|ography|toxicity|ological|ologist|therapy|ation|ations)",
)
_EPONYM = re.compile(r"(?:['’]s?)?(?:-\w+)? (?:syndrome|disease|sign|score|scale|test|criteria|phenomenon|palsy)\b")
_SENTENCE_START = re.compile(r"(?:^|[.!?:•]\s+|\n\s*)[\"“(]?$")
_INITIAL = re.compile(r"[A-Z]\. ?[A-Z]")
_CAPITALISED = re.compile(r" [A-Z][a-z]")
_LEARNED = re.compile(r"[a-z]{7,}(?:ics?|al|ants?|ins?|ives?|ases?|ar|ide|ogy|ity|ed|ing)")
_NUMBER_BEFORE = re.compile(r"(?<![\w.])(?!(?:19|20)\d\d\b)[\d/-]{1,7},? (?:(?:rue|avenue|boulevard|chemin) )?$", re.I)
_NUMBER_AFTER = re.compile(r"\.? \d{1,4}(?:[/-]\d{1,3})?(?=[,.](?!\d)| (?:with|by|and|in|[A-Z][a-z])|$)")
_GRAMMAR = STOP_WORDS - {"may", "will", "ca", "di", "ma"}


@cache
def _lexicon() -> frozenset[str]:
    """Webster's Second, where proper names have their capital."""
    return frozenset(get_english_words_set(["web2"]))


def unknown_words(text: str, extractor: Extractor | None) -> Iterator[tuple[int, int]]:
    medical = {
        at
        for phrases in ((extractor.drugs, extractor.terms) if extractor else ())
        for found in phrases.longest(text)
        for at in range(found.start, found.end)
    }
    words = [word for word in _WORD.finditer(text) if word.start() not in medical and not _always_harmless(word)]
    cased = not text.islower()
    doubtful = [not _harmless(word, cased) for word in words]
    for at, word in enumerate(words):
        # Where capitals tell nothing, SMITH is known for a name only by the word beside it.
        blind = (word[0].isupper() or not cased) and word[0].lower() not in STOP_WORDS
        after_one = at > 0 and doubtful[at - 1] and words[at - 1].end() + 1 == word.start()
        before_one = any(doubtful[at + 1 : at + 2]) and word.end() + 1 == words[at + 1].start()
        if doubtful[at] or (blind and (after_one or before_one)):
            yield _with_house_number(text, *word.span())


def _always_harmless(match: re.Match[str]) -> bool:
    word, text = match[0], match.string
    if len(word) == 1:
        return not _INITIAL.match(text, match.start())
    return bool(
        _CLINICAL.fullmatch(word)
        or _EPONYM.match(text, match.end())
        or (len(word) > 7 and (DRUG_FORM.fullmatch(word) or REACTION_FORM.fullmatch(word)))
    )


def _harmless(match: re.Match[str], cased: bool) -> bool:
    word, text, lower = match[0], match.string, match[0].lower()
    if len(word) == 1:
        return False
    if word.islower() and cased:
        return lower in STOP_WORDS or _common(lower) or bool(_LEARNED.fullmatch(word))
    plain = lower in _GRAMMAR or (_common(lower) and word.capitalize() not in _lexicon())
    if word.isupper() or word.islower():
        return plain
    # A sentence's first word has a capital in any case. It may be a name if another capital follows.
    first = _SENTENCE_START.search(text, max(match.start() - 6, 0), match.start())
    return bool(first) and plain and (lower in _GRAMMAR or not _CAPITALISED.match(text, match.end()))


def _with_house_number(text: str, start: int, end: int) -> tuple[int, int]:
    before, after = _NUMBER_BEFORE.search(text, max(start - 24, 0), start), _NUMBER_AFTER.match(text, end)
    return before.start() if before else start, after.end() if after else end


def _common(word: str) -> bool:
    lexicon = _lexicon()
    roots = (ending.sub(root, word) for ending, root in _ENDINGS)
    return word in lexicon or any(root in lexicon and len(root) > 2 for root in roots)
