"""Words and sentences with their places in the text, and the one form under which a word is compared."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from Stemmer import Stemmer

WORD = re.compile(r"[^\W_]+(?:['’^]s\b)?")

_SPELLINGS = [
    (re.compile(pattern), american)
    for pattern, american in (
        (r"['’^]s$", ""),
        (r"(?<=\w{3})oses$", "osis"),
        (r"[ao]e(?=\w)", "e"),
        (r"(?<=\w{3})our", "or"),
        (r"(?<=\w{3})is(?=ation|ed|ing)", "iz"),
        ("leuc", "leuk"),
        ("sulph", "sulf"),
    )
]
_SAME_WORDS = (
    "increased increase increases elevated elevation elevations raised rise",
    "decreased decrease decreases reduced reduction reductions lowered",
    "prolonged prolongation",
    "abnormal abnormality abnormalities",
    "impairment impaired dysfunction insufficiency",
    "hepatic liver",
    "renal kidney",
    "cardiac heart",
    "pulmonary lung",
    "cutaneous skin",
    "ocular eye",
    "muscular muscle",
    "abdominal abdomen",
    "haemorrhage bleeding bleed",
    "blurred blurry blurring",
    "dry dryness",
    "ulcer ulceration",
    "gastrointestinal gi",
)
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"”’)]?\s+(?=[^a-z\s])|\n\s*\n|[•●▪]\s*")
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs|U\.S|Drs?|Mrs?|Ms|Prof|St|No|Inc|approx|al|[bqt]\.i\.d)\.$")


def cues(*patterns: str) -> re.Pattern[str]:
    """A pattern for any of these, as whole words in any letter case."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", re.IGNORECASE)


def _root(word: str) -> str:
    """A word's stem in American spelling."""
    for pattern, american in _SPELLINGS:
        word = pattern.sub(american, word)
    # The stemmer would reduce hepatitis to hepatic. A stemmer has state, so each call makes its own.
    return word if word.endswith("itis") else str(Stemmer("english").stemWord(word))


_SAME = {_root(word): _root(line.split()[0]) for line in _SAME_WORDS for word in line.split()}


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """A word's stem. It ignores case, accents, endings and British spelling, and equates `renal` with `kidney`."""
    word = unicodedata.normalize("NFKD", word.casefold())
    word = _root("".join(letter for letter in word if not unicodedata.combining(letter)))
    return _SAME.get(word, word)


def stems(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text)]


def sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence's offset in the text, and the sentence."""
    start = 0
    for gap in _SENTENCE_END.finditer(text):
        if not _ABBREVIATION.search(text, max(start, gap.start() - 8), gap.start()):
            if sentence := text[start : gap.end()].rstrip().rstrip("•●▪").rstrip():
                yield start, sentence
            start = gap.end()
    if rest := text[start:].rstrip():
        yield start, rest


def excerpt(sentence: str, start: int, end: int, reach: int = 200) -> str:
    """The sentence or, where a flattened table makes it long, the part around a phrase."""
    if len(sentence) <= 2 * reach:
        return sentence
    left = sentence.rfind(" ", 0, max(start - reach, 0)) + 1
    right = sentence.find(" ", end + reach)
    return ("… " if left else "") + (sentence[left:right] + " …" if right > 0 else sentence[left:])
