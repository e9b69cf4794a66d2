"""With no model: the names in a question, and a few of its words, choose the calls."""

import re
from collections.abc import Iterator
from itertools import islice, product

from pharos.evidence.narratives.dictionary import extractor
from pharos.evidence.text.context import cues
from pharos.evidence.text.phrases import Phrases
from pharos.settings import Settings
from pharos.store.dataset import Dataset

Planned = tuple[str, dict[str, str]]

_MOST_PAIRS = 3
_SIGNAL_ID = re.compile(r"\bS-[0-9A-F]{10}\b", re.IGNORECASE)
_CASE_ID = re.compile(r"\b(?:case|report|icsr)(?: id| number| no\.?)?[ :#]+((?=[\w./-]*\d)[\w./-]*\w)", re.IGNORECASE)
_ASKS_FOR = {
    "cases": cues(
        r"narratives?|line listing|(?:show|list|read|print|dump|give|which)(?: \w+){0,3} (?:cases?|patients?)"
    ),
    "label": cues(r"label\w*|(?:un)?listed|(?:un)?expected|known"),
    "literature": cues(r"literature|publish\w*|publications?|pubmed|articles?|papers?|stud(?:y|ies)"),
    "series": cues(r"trends?|ris(?:e|ing)|over time|series|(?:week|month|year)(?:s|ly)?|when"),
    "signal": cues(r"signals?|queue|paged|open|new|urgent|critical|why"),
    "screen": cues(r"prr|ror|ebgm|disproportion\w*|how many|strong\w*|top|screen"),
}


def plan(question: str, dataset: Dataset, settings: Settings) -> list[Planned]:
    return list(_plan(question, dataset, settings))


def _plan(question: str, dataset: Dataset, settings: Settings) -> Iterator[Planned]:
    wanted = [tool for tool, cue in _ASKS_FOR.items() if cue.search(question)]
    drugs, reactions = _names(question, dataset, settings)
    if case := _CASE_ID.search(question):
        yield "cases", {"case_id": case[1]}
    elif signal := _SIGNAL_ID.search(question):
        yield from ((tool, {"id": signal[0]}) for tool in ("signal", "literature"))
    elif not drugs:
        about = {"reaction": reactions[0]} if reactions else {}
        yield from ((tool, about) for tool in ("cases", "signal") if tool in wanted or (tool == "signal" and about))
    for drug, reaction in islice(product(drugs, reactions or [""]), _MOST_PAIRS):
        pair = {"drug": drug, "reaction": reaction} if reaction else {"drug": drug}
        tools = [tool for tool in wanted if reaction or tool != "label"]
        if tools in ([], ["signal"]):
            tools = ["screen", "signal", "label", "literature"] if reaction else tools or ["signal", "screen"]
        by = re.search(r"week|year", question.lower())
        yield from ((tool, pair | ({"by": by[0]} if by and tool == "series" else {})) for tool in tools)


def _names(question: str, dataset: Dataset, settings: Settings) -> tuple[list[str], list[str]]:
    known = extractor(dataset)
    watched = Phrases((name, each.name) for each in settings.products for name in (each.name, *each.synonyms))
    drugs = watched.longest(question)
    drugs += [
        found
        for found in known.drugs.longest(question)
        if all(found.end <= d.start or d.end <= found.start for d in drugs)
    ]
    groups = Phrases((name, name) for name in dataset.vocabulary.groups)
    reactions = known.terms.longest(question) or groups.longest(question)
    return list(dict.fromkeys(f.names[0] for f in drugs)), list(dict.fromkeys(f.names[0] for f in reactions))
