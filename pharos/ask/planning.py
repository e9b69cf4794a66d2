"""With no model: the calls that use every word of a question, or else the words that they would not use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pharos.ask.arguments import TOOLS
from pharos.ask.reading import Meaning, Piece, pieces
from pharos.settings import Settings
from pharos.store.dataset import Dataset

_OVERVIEW = ["screen", "signal", "label", "literature"]
# Each of these arguments belongs to one tool, and the other tools may ignore it.
_OPTIONS = {"by": "series", "order": "screen"}


class Plan(NamedTuple):
    # Each tool with its arguments. There are none if any part of the question is unused.
    calls: list[tuple[str, Meaning]]
    unused: list[str]
    # The arguments that were understood, for a person to go on from.
    understood: Meaning


def plan(question: str, dataset: Dataset, settings: Settings) -> Plan:
    question = " ".join(question.replace(", and ", " and ").split()).rstrip("?.! ")
    read = list(_in_context(question, pieces(question, dataset, settings), dataset, settings))
    given: Meaning = {}
    for n, piece in enumerate(read):
        arguments = _arguments(piece)
        # A second drug, country or period could mean "or", "and" or "against".
        if any(given.get(name, value) != value for name, value in arguments.items()):
            read[n] = piece._replace(meaning=None)
        else:
            given |= arguments
    tools = _tools([piece.meaning for piece in read if piece.meaning], given)
    unused = [piece for piece in read if not _is_used(piece, tools, given)]
    calls = [(tool, {k: v for k, v in given.items() if _OPTIONS.get(k, tool) == tool}) for tool in tools]
    return Plan([] if unused else calls, _quoted(question, unused), given)


def _in_context(question: str, read: Sequence[Piece], dataset: Dataset, settings: Settings) -> Iterator[Piece]:
    """Words such as "and", "for" and "with" are understood only where their neighbours leave one meaning."""
    meanings = [{}, *(piece.meaning or {} for piece in read), {}]
    for n, piece in enumerate(read, 1):
        before, own, after = meanings[n - 1 : n + 2]
        if before.get("word") == "without" and "reaction" in own:
            yield piece._replace(meaning=None if own.get("word") == "uncoded" else {"without": own["reaction"]})
            continue
        word = own.get("word", "")
        of_people = before.get("word") == "patients" or not before.keys().isdisjoint({"sex", "age_group"})
        clear = {
            "and": {*before, *after} == {"drug", "reaction"},
            "without": "reaction" in after,
            # In "methotrexate for arthritis", "in arthritis", "women with diabetes", "patients who had diabetes" and
            # "diabetes patients", the disease may be what was treated.
            "for": "reaction" not in after or not any("drug" in each for each in meanings[:n]),
            "with": "reaction" not in after or (not of_people and question[piece.start : piece.end].lower() == "with"),
            "who had": "reaction" not in after,
            "patients": "reaction" not in before,
            # After an ingredient, it would mean that no other drug was given.
            "alone": word == "alone" and "drug" in before and _is_brand(before["drug"], dataset, settings),
        }.get(word, True)
        yield piece if clear else piece._replace(meaning=None)


def _is_brand(name: str, dataset: Dataset, settings: Settings) -> bool:
    return bool(dataset.drug_names.stands_for([settings.product(name)]))


def _arguments(piece: Piece) -> Meaning:
    return {name: value for name, value in (piece.meaning or {}).items() if name not in ("tool", "word")}


def _tools(meanings: Sequence[Meaning], given: Meaning) -> list[str]:
    asked = list(dict.fromkeys(meaning["tool"] for meaning in meanings if "tool" in meaning))
    of_cases = any(meaning.get("word") == "cases" for meaning in meanings)
    if "id" in given:
        return ["signal", "literature"]
    # "Show" asks for cases only if nothing else is asked for, and the others count what they find.
    if (others := [tool for tool in asked if tool not in ("cases", "count")]) and not (of_cases and "cases" in asked):
        return others
    if asked:
        return ["count", *asked] if asked == ["cases"] and "case_id" not in given else asked
    if of_cases or given.keys() - {"drug", "reaction", "brand_only"}:
        return ["count"]
    if "brand_only" in given:
        return ["screen"]
    return _OVERVIEW if len(given) == 2 else ["signal", "screen"] if given else []


def _is_used(piece: Piece, tools: Sequence[str], given: Meaning) -> bool:
    if (meaning := piece.meaning) is None:
        return False
    tool, word = meaning.get("tool"), meaning.get("word")
    if word in ("drugs", "reactions"):
        # It asks for a list of what the question does not name.
        return word[:-1] not in given and "screen" in tools
    if word == "uncoded":
        # This source's coders do not use the word, so a count of it would be zero whatever the patients had.
        return {"label", "signal", "literature"}.issuperset(tools)
    if tool == "count":
        return not {"label", "screen"}.intersection(tools)
    if tool == "label":
        return tool in tools and {"drug", "reaction"} <= given.keys()
    if tool and tool not in (*tools, "cases"):
        return False
    return all(name in _OPTIONS or name in TOOLS[each].model_fields for name in _arguments(piece) for each in tools)


def _quoted(question: str, unused: Sequence[Piece]) -> list[str]:
    """The unused parts of the question, with adjacent pieces joined."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in unused:
        if spans and start - spans[-1][1] <= 1:
            start = spans.pop()[0]
        spans.append((start, end))
    return [question[start:end] for start, end in spans]
