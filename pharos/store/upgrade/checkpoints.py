"""The migration to format 3 of what the last run saw."""

from collections.abc import Iterator
from datetime import date

from pharos.records.source import DAY, Source
from pharos.records.watch import Checkpoint, ToldBeforeLog, Watch, WatchedProduct
from pharos.store.upgrade.base import Changes, Json, Read

_GRAVITY = {"non-serious": 0, "serious": 1, "fatal": 2}


def watches_as_checkpoints(read: Read) -> Changes:
    """A watch named the extracts that it had seen, and a ledger named the cases. A log position replaces both."""
    sources, ledger = {each["id"]: Source.model_validate(each) for each in read(Source.kind)}, list(read("told"))
    for old in (each for each in read(Watch.kind) if "checkpoints" not in each):
        source = sources.get(old["id"])
        seen = (
            [each.position for each in source.extracts if each.fingerprint in old.get("extracts", ())] if source else []
        )
        if not (source and seen):
            yield Watch.kind, old["id"]
            continue
        if max(seen) < source.position:
            batches = (cases for each in ledger if each["source"] == source.id for cases in each["cases"])
            by_gravity = sorted(batches, key=lambda cases: _GRAVITY[cases["state"]])
            gravity = {id: _GRAVITY[cases["state"]] for cases in by_gravity for id in cases["case_ids"]}
            told = ToldBeforeLog(id=source.id, seen=max(seen), stored=source.position, gravity=gravity)
            yield told.kind, told.model_dump()
        yield Watch.kind, _watch(old, source, max(seen)).model_dump(mode="json")
    yield from (("told", each["id"]) for each in ledger)


def _watch(old: Json, source: Source, seen: int) -> Watch:
    """A checkpoint ends each product's baseline, so that cases that have come since still count towards a page."""
    history, cutoff = list(_history(source, seen)), date.fromisoformat(old.get("cutoff") or str(date.min))
    # Format 1 did not say, so all that it saw is a baseline.
    firsts = {
        key: date.fromisoformat(old.get("watched_from", {}).get(key, str(cutoff + DAY))) for key in old["products"]
    }
    days, checkpoints = sorted(set(firsts.values())), []
    for day in (*days, date.max):
        then = next((each for each in reversed(history) if (each.cutoff or cutoff) < day), history[0])
        last = then.cutoff or cutoff
        checkpoints.append(
            Checkpoint(
                run=f"before {day}", position=then.position, cutoff=last, coverage=then.coverage, before_log=True
            )
        )
    products = {key: WatchedProduct(since=days.index(day) and days.index(day) + 1) for key, day in firsts.items()}
    return Watch(id=source.id, checkpoints=checkpoints, products=products, warnings=old.get("warnings", []))


def _history(source: Source, seen: int) -> Iterator[Source]:
    """The source as it was after each of its extracts."""
    for number, extract in enumerate(source.extracts, 1):
        if extract.position <= seen:
            yield source.model_copy(update={"extracts": source.extracts[:number], "position": extract.position})
