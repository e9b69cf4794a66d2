"""A selection as Query DSL. ES|QL's own comparisons drop a case that has several values in the field."""

from collections.abc import Mapping

from pharos.records.cases.selection import CURRENT, Selection, sought
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.indices import any_of

SLICES = 4096
"""Each batch of cases is dealt evenly over the slices. A large question is asked of a few slices at a time."""

_SCOPES = {"complete": {"complete": True}, "live": {"withdrawn": False}, "withdrawn": {"withdrawn": True}}


def selected(selection: Selection) -> Json:
    """All of a selection but its place in the log."""
    tests: list[Json] = [{"term": {"source": selection.source}}]
    if selection.scope != "log":
        tests.append({"term": _SCOPES[selection.scope]})
    tests += [any_of(condition.column, condition.values) for condition in selection.having]
    for field, low, high in (
        ("report_date", selection.since, selection.until),
        ("age_years", selection.min_age, selection.max_age),
    ):
        if bounds := {name: bound for name, bound in (("gte", low), ("lte", high)) if bound is not None}:
            tests.append({"range": {field: bounds}})
    tests += [{"match_phrase": {"narrative": each.text}} for each in sought(selection.text)]
    if selection.narrated:
        tests.append({"exists": {"field": "narrative"}})
    return {"bool": {"filter": tests, "must_not": [any_of(c.column, c.values) for c in selection.lacking]}}


def brought_at(positions: range, before_log: Mapping[str, int]) -> Json:
    """A document of format 1 or 2 has no position, and goes by its extract's."""
    old = any_of("extract", [extract for extract, position in before_log.items() if position in positions])
    return _among("position", positions, [old])


def replaced_at(positions: range) -> Json:
    return _among("replaced_at", positions, [] if CURRENT in positions else [{"match_none": {}}])


def _among(field: str, positions: range, tests_if_missing: list[Json]) -> Json:
    missing = {"bool": {"must_not": {"exists": {"field": field}}, "filter": tests_if_missing}}
    return {"bool": {"should": [{"range": {field: {"gte": positions.start, "lte": positions.stop - 1}}}, missing]}}


def both(*tests: Json) -> Json:
    return {"bool": {"filter": list(tests)}}


def within(query: Json, slices: range) -> Json:
    if len(slices) == SLICES:
        return query
    return both(query, {"range": {"slice": {"gte": slices.start, "lt": slices.stop}}})


def divided(parts: int, slices: range = range(SLICES)) -> list[range]:
    step = -(-len(slices) // max(parts, 1))
    return [slices[n : n + step] for n in range(0, len(slices), step)]
