"""Which source has a case, and a digest of what it says, by which a judgement learns of a follow-up."""

import hashlib
import json
from collections.abc import Collection, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from pharos.common.errors import NotFound, UsageError
from pharos.home import Home
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.link import CaseKey
from pharos.records.source import Source

# What a follow-up may change and a judgement rests on. The same export loaded again changes none of it.
_READ = (
    *("version", "event_date", "death_date", "age_years", "sex", "serious", "outcomes"),
    *("narrative", "history", "tests", "drugs", "reactions", "indications", "therapies"),
)
# After a whole export, each step through a series asks about all its judged cases. By source, with its version.
_KNOWN = WeakKeyDictionary[Home, dict[str, tuple[str | None, dict[str, str]]]]()


def find_case(home: Home, case_id: str, source: str | None = None) -> CaseKey:
    """A live case. Its source need be named only if several have that id."""
    case_id, sources = case_id.strip(), [each.id for each in home.sources()]
    if source or not sources:
        sources = [home.dataset(source).source.id]
    found = sorted(case_extracts(home, [(each, case_id) for each in sources]))
    if len(found) > 1:
        names = " and ".join(name for name, _ in found)
        raise UsageError(f"Sources {names} each have a case {case_id}. Pick one.", options="--source")
    if not found:
        lacking = f"Source {sources[0]} has no" if len(sources) == 1 else "No source has a"
        raise NotFound(f"{lacking} live case {case_id}.")
    return found[0]


def case_extracts(home: Home, cases: Collection[CaseKey]) -> dict[CaseKey, str]:
    """The extract that brought each that is live. It costs a small part of what the states do."""
    return {
        (source, case["case_id"]): case["extract"]
        for source in {source for source, _ in cases}
        for case in _live(home, source, [case_id for of, case_id in cases if of == source], ["extract"])
    }


def case_states(home: Home, cases: Collection[CaseKey]) -> dict[CaseKey, str]:
    """Of those that are live."""
    states: dict[CaseKey, str] = {}
    for source in home.sources() if cases else ():
        known, ids = _known(home, source), [case_id for of, case_id in cases if of == source.id]
        if unknown := [case_id for case_id in ids if case_id not in known]:
            for case in _live(home, source.id, unknown, _READ):
                said = json.dumps(_stated(case), sort_keys=True, default=str)
                known[case["case_id"]] = hashlib.sha256(said.encode()).hexdigest()[:16]
        states |= {(source.id, case_id): known[case_id] for case_id in ids if case_id in known}
    return states


def _live(home: Home, source: str, ids: list[str], columns: Sequence[str]) -> list[dict[str, Any]]:
    wanted = Selection(source, scope="live").where(AnyOf("case_id", ids))
    return list(home.engine.cases.find(wanted, ["case_id", *columns]).to_pylist())


def _known(home: Home, source: Source) -> dict[str, str]:
    if source.unfinished:
        return {}
    sources = _KNOWN.setdefault(home, {})
    if source.id not in sources or sources[source.id][0] != source.token:
        sources[source.id] = source.token, {}
    return sources[source.id][1]


def _stated(value: Any) -> Any:
    """Without the empty fields, so that a field that the case model gains is no follow-up."""
    if isinstance(value, dict):
        return {name: _stated(each) for name, each in value.items() if each is not None}
    return list(map(_stated, value)) if isinstance(value, list) else value
