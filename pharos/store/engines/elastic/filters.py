"""A selection as Query DSL. ES|QL's own comparisons drop a case that has several values in the field."""

from pharos.records.cases.selection import Selection, sought
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.indices import any_of

SLICES = 4096
"""Each batch of cases is dealt evenly over the slices. A large question is asked of a few slices at a time."""

_SCOPES = {"complete": {"complete": True}, "live": {"withdrawn": False}, "withdrawn": {"withdrawn": True}}


def selected(selection: Selection) -> Json:
    tests: list[Json] = [{"term": {"source": selection.source}}, {"term": _SCOPES[selection.scope]}]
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


def both(*tests: Json) -> Json:
    return {"bool": {"filter": list(tests)}}


def within(query: Json, slices: range) -> Json:
    if len(slices) == SLICES:
        return query
    return both(query, {"range": {"slice": {"gte": slices.start, "lt": slices.stop}}})


def divided(parts: int, slices: range = range(SLICES)) -> list[range]:
    step = -(-len(slices) // max(parts, 1))
    return [slices[n : n + step] for n in range(0, len(slices), step)]
