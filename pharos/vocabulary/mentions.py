"""Finding ingredients among the words of an unknown name, such as CARBIDOPA-LEVODOPA or EQUATE NICOTINE."""

import re
from collections.abc import Callable, Collection

import pyarrow as pa
import pyarrow.compute as pc

from pharos.vocabulary.substances import any_of, is_doubtful, matches, salt_pattern

_MOST_WORDS = 3
# Shorter official names are mostly everyday words, such as WATER and LEMON.
_SHORTEST = 7
# Brackets already say what a name holds, and the word after an antibody makes it another one.
_LEFT_ALONE = r"[(\[]|MAB[ -]"
_PARTS = re.compile(r" ?(?:[/+;&]| AND | WITH ) ?")


def spelt_out(names: pa.Array, are_ingredients: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Each name with a slash between its ingredients, as far as its commas and words show them."""
    is_open = pc.and_not(matches(names, "[ ,-]"), pc.or_(matches(names, _LEFT_ALONE), is_doubtful(names)))
    if not is_open.true_count:
        return names
    comma = re.compile(rf", (?:AND )?(?!(?:{any_of('qualifiers', 'forms')}|{salt_pattern()}|AND)\b)(?=[A-Z])")
    parts = [_PARTS.split(comma.sub("/", name)) for name in names.filter(is_open).to_pylist()]
    words = {part: re.split("[ -]+", part) for each in parts for part in each}
    runs = {" ".join(each[a:b]) for each in words.values() for a in range(len(each)) for b in _ends(a, len(each))}
    asked = pa.array(runs | words.keys(), pa.string())
    asked = asked.filter(pc.invert(matches(asked, rf"^(?:{any_of('not_drugs')}|{salt_pattern()})$")))
    known = set(asked.filter(are_ingredients(asked)).to_pylist())
    apart = {part: [part] if part in known else _held(part, each, known) for part, each in words.items()}
    joined = ["/".join(found for part in each for found in apart[part]) for each in parts]
    return pc.replace_with_mask(names, is_open, pa.array(joined, pa.string()))


def _ends(start: int, words: int) -> range:
    """The possible ends of a run of words from `start`, the longest first."""
    return range(min(start + _MOST_WORDS, words), start, -1)


def _held(part: str, words: list[str], known: Collection[str]) -> list[str]:
    """The part's ingredients, if it consists only of them. Otherwise the part itself, and any ingredient inside it."""
    spans, at = [], 0
    while at < len(words):
        end = next((end for end in _ends(at, len(words)) if " ".join(words[at:end]) in known), at)
        spans += [(at, end)] if end > at else []
        at = max(end, at + 1)
    if sum(end - start for start, end in spans) == len(words):
        return [" ".join(words[start:end]) for start, end in spans] if len(spans) > 1 else [part]
    # Skip an ingredient that is the first word, or follows a chemical prefix: METHYL PREDNISOLONE is not prednisolone.
    later = (span for span in spans if span[0] and not re.fullmatch(any_of("chemical_prefixes"), words[span[0] - 1]))
    return [part, *(name for start, end in later if len(name := " ".join(words[start:end])) >= _SHORTEST)]
