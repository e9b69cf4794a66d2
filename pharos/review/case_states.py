"""Finding a case by its id, and a hash of its content, which shows whether a follow-up has changed a judged case."""

import hashlib
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from pharos.accounts.rights import Principal
from pharos.common.errors import NotFound, UsageError
from pharos.home import Home
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.link import CaseKey
from pharos.records.source import Source

if TYPE_CHECKING:
    from pharos.store.dataset import Dataset

# The fields that a judgement depends on. Ingesting the same export again changes none of them.
_READ = (
    *("version", "event_date", "death_date", "age_years", "sex", "serious", "outcomes"),
    *("narrative", "history", "tests", "drugs", "reactions", "indications", "therapies"),
)
# Hashes by source, with the source's token. After a full export, every page of a series needs all its judged cases'.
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


def find_own_case(home: Home, who: Principal, case_id: str, source: str | None = None) -> CaseKey:
    """As `find_case`. To an account that is limited to some products, another product's case does not exist."""
    if not who.products:
        return find_case(home, case_id, source)
    with suppress(NotFound):
        key = find_case(home, case_id, source)
        dataset = home.dataset(key[0])
        if own_suspects(home, who, dataset, dataset.case(key[1])):
            return key
    raise no_such_case(case_id)


def own_suspects(home: Home, who: Principal, dataset: "Dataset", case: dict[str, Any]) -> list[str]:
    """Of the products that an account is limited to, those that are suspect drugs in the case."""
    names = {name: dataset.product(home.settings.product(name)) for name in who.products}
    return [name for name, stored in names.items() if not set(stored.values).isdisjoint(case[stored.column])]


def no_such_case(case_id: str) -> NotFound:
    return NotFound(f"There is no live case {case_id} among your products. It may have been withdrawn.")


def case_extracts(home: Home, cases: Collection[CaseKey]) -> dict[CaseKey, str]:
    """For each live case, the extract that brought its current version. This is much cheaper than `case_states`."""
    return {
        (source, case["case_id"]): case["extract"]
        for source in {source for source, _ in cases}
        for case in _live(home, source, [case_id for of, case_id in cases if of == source], ["extract"])
    }


def case_states(home: Home, cases: Collection[CaseKey]) -> dict[CaseKey, str]:
    """For each live case, a hash of its content."""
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
    """Drop empty fields, so that adding a field to the case schema does not change the hash."""
    if isinstance(value, dict):
        return {name: _stated(each) for name, each in value.items() if each is not None}
    return list(map(_stated, value)) if isinstance(value, list) else value
