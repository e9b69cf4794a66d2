"""Finding the one JSON value in a model's reply. An ambiguous reply is an error."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from pharos.common.errors import PharosError

M = TypeVar("M", bound=BaseModel)

MAX_CHARACTERS = 10_000_000
MAX_DEPTH = 100

_START = re.compile(r"""</?think(?:ing)?>|(?:\[\s*+)?\{\s*+["'}]""", re.IGNORECASE)
_THOUGHT_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_STRINGS = {quote: re.compile(rf"{quote}(?:[^{quote}\\]++|\\.)*+{quote}", re.DOTALL) for quote in "\"'"}
_TOKEN = re.compile(r"""\s*+([^\s"'{}\[\],:]++|.)""", re.DOTALL)
_ESCAPE_OR_QUOTE = re.compile(r'\\.|"', re.DOTALL)
_PLACEHOLDER = re.compile(r"\.\.\.|…|<|\||(?:str|int|float|num|bool)\w*$", re.IGNORECASE)
_LITERALS = {"True": "true", "False": "false", "None": "null"}


class ExtractionError(PharosError, ValueError):
    """The reply holds no value, or no single value, that fits."""


class _Candidate(NamedTuple):
    """An object, or a list of objects, respelled as JSON. It may still be malformed."""

    tokens: list[str]
    end: int


def extract_json(text: str, model: type[M]) -> M:
    """The one value in `text` that fits `model`, or else `ExtractionError`.

    It may be bare, fenced or amid prose, after `<think>`, and have trailing commas or single quotes. A reply that is
    cut off, or that holds two different values which both fit, is an error. Time is linear in the text's length.
    """
    if len(text) > MAX_CHARACTERS:
        raise ExtractionError(f"The reply is longer than {MAX_CHARACTERS:,} characters.")
    found, why, broken_later = None, "The reply holds no JSON object.", False
    keys = {json.dumps(field.alias or name) for name, field in model.model_fields.items()}
    for candidate in _candidates(text):
        try:
            value = json.loads(
                " ".join(candidate.tokens), strict=False, object_pairs_hook=_object, parse_constant=_refuse_constant
            )
        except ValueError as error:
            # After a value that fits, a broken attempt may be the real answer, and that value only an example.
            broken_later |= not keys.isdisjoint(candidate.tokens) and not any(map(_PLACEHOLDER.match, candidate.tokens))
            why = f"The JSON is malformed: {getattr(error, 'msg', error)}."
            continue
        fitting, why_not = _fitting(value, model, may_be_empty=not found and _is_empty_object(value, text))
        for each in fitting:
            if found is not None and each != found:
                raise ExtractionError("The reply holds two different values that both fit.")
            found, broken_later = each, False
        why = why_not or why
    if found is None:
        raise ExtractionError(why)
    if broken_later:
        raise ExtractionError("The reply holds a value that fits, and after it a malformed one.")
    return found


def _is_empty_object(value: object, text: str) -> bool:
    return not value and len(text) < 100 and "".join(text.split()).strip("`").removeprefix("json") == "{}"


def _fitting(value: object, model: type[M], may_be_empty: bool) -> tuple[list[M], str | None]:
    """The value if it fits the model, or else those of a list's items that do, and the reason for a misfit."""
    try:
        fitted = model.model_validate_json(json.dumps(value))
    except ValidationError as invalid:
        first = invalid.errors(include_input=False, include_url=False)[0]
        why = f"The JSON does not fit: {'.'.join(map(str, first['loc'])) or 'the value'}: {first['msg']}."
        items = value if isinstance(value, list) else []
        return [each for item in items if isinstance(item, dict) for each in _fitting(item, model, False)[0]], why
    # Any object at all would fit a model whose fields all have defaults.
    if may_be_empty or not fitted.model_fields_set.isdisjoint(model.model_fields):
        return [fitted], None
    return [], "The JSON has none of the fields that were asked for."


def _candidates(text: str) -> list[_Candidate]:
    """Each JSON object or list in the text, outside the model's thinking."""
    candidates: list[_Candidate] = []
    position = 0
    while start := _START.search(text, position):
        if start[0].startswith("</"):
            # Some chat templates supply the opening <think> themselves, so everything before this tag was thinking.
            candidates, position = [], start.end()
        elif start[0].startswith("<"):
            end = _THOUGHT_END.search(text, start.end())
            if not end:
                raise ExtractionError("The reply is cut off while thinking.")
            position = end.end()
        else:
            candidates.append(_candidate(text, start.start()))
            position = candidates[-1].end
    return candidates


def _candidate(text: str, start: int) -> _Candidate:
    """Read the object or list at `start` up to its closing bracket, dropping trailing commas."""
    tokens: list[str] = []
    depth = 0
    for token, end in _tokens(text, start):
        if token in ("{", "["):
            depth += 1
            if depth > MAX_DEPTH:
                raise ExtractionError(f"The JSON is nested more than {MAX_DEPTH} deep.")
        elif token in ("}", "]"):
            depth -= 1
            if tokens[-1] == "," and tokens[-2] not in ("{", "["):
                tokens.pop()
        tokens.append(token)
        if not depth:
            return _Candidate(tokens, end)
    raise ExtractionError("The reply is cut off: a JSON object is not closed.")


def _tokens(text: str, position: int) -> Iterator[tuple[str, int]]:
    """Each token as JSON spells it, and where it ends. They stop at a string that is not closed."""
    token = ""
    while match := _TOKEN.match(text, position):
        # An apostrophe opens a string only where a key or a value may begin.
        if match[1] == '"' or (match[1] == "'" and token in ("{", "[", ",", ":")):
            string = _STRINGS[match[1]].match(text, match.start(1))
            if not string:
                return
            inner = _ESCAPE_OR_QUOTE.sub(lambda m: {'"': '\\"', "\\'": "'"}.get(m[0], m[0]), string[0][1:-1])
            token, position = f'"{inner}"', string.end()
        else:
            token, position = _LITERALS.get(match[1], match[1]), match.end()
        yield token, position


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if members.setdefault(key, value) is not value and members[key] != value:
            raise ValueError("a key has two different values")
    return members


def _refuse_constant(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")
