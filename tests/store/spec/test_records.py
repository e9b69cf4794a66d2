"""What both engines must do with records, and the audit log and leases built on them."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pharos.common.errors import Busy, Conflict
from pharos.records.audit import AuditEntry
from pharos.records.source import Source
from pharos.store.audit.log import entry_hash
from pharos.store.engines.base import Row
from pharos.store.lease import TERM, Lease

pytestmark = pytest.mark.usefixtures("engine")


def test_a_stale_copy_cannot_be_saved(home):
    home.records.save(Source(id="fda"))
    mine, theirs = home.records.get(Source, "fda"), home.records.get(Source, "fda")
    theirs.cases = 1
    home.records.save(theirs)
    for stale in (mine, Source(id="fda")):
        with pytest.raises(Conflict):
            home.records.save(stale)
    assert not home.records.delete(mine)
    assert home.records.delete(theirs)
    assert home.records.get(Source, "fda") is None


@pytest.mark.parametrize("many", [3, 600])
def test_remembered_records_follow_every_write_and_deletion(home, many):
    def same_as_a_scan():
        found = home.records.remembered(Source, ["extracts"])
        assert list(found) == list(home.records.scan(Source, ["extracts"]))
        return found

    assert same_as_a_scan() == ()
    home.records.save_all([Source(id=f"s{n}") for n in range(many)])
    before = same_as_a_scan()
    home.records.update(Source, "s1", lambda source: setattr(source, "cases", 7))
    home.records.delete(home.records.get(Source, "s2"))
    home.records.save(Source(id="t"))
    assert same_as_a_scan()[0] is before[0]


def test_scan_is_ordered_and_a_partial_record_cannot_be_saved(home):
    home.records.save_all([Source(id=name, cases=5) for name in "bca"])
    partial = list(home.records.scan(Source, omit=["cases"]))
    assert [(source.id, source.cases) for source in partial] == [("a", 0), ("b", 0), ("c", 0)]
    assert home.records.save_all(partial) == partial
    assert home.records.last(Source).id == "c"


def test_writers_at_once_leave_one_chain(home):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: home.audit.append(*(home.audit.event("test", f"{n}") for _ in range(3))), range(8)))
    entries = list(home.records.scan(AuditEntry))
    assert [int(entry.id) for entry in entries] == list(range(1, 25))
    assert all(later.previous == earlier.hash for earlier, later in pairwise(entries))
    assert all(entry.hash == entry_hash(entry.model_dump(mode="json")) for entry in entries)


def test_pending_events_are_logged_once_after_a_crash(home):
    logged, unlogged = home.audit.event("test", "first"), home.audit.event("test", "second")
    home.records.save(Source(id="fda", pending_audit=[logged, unlogged]))
    home.audit.append(logged)
    home.audit.recover(Source)
    assert [entry.action for entry in home.records.scan(AuditEntry)] == ["first", "second"]
    assert not home.records.get(Source, "fda").pending_audit


def test_a_lease_is_held_by_one_until_it_lapses(home, clock):
    with home.lease("cases", "run"), pytest.raises(Busy, match="Another run"), home.lease("cases", "ingest"):
        pass
    home.records.save(Lease(id="cases", purpose="run", host="elsewhere", pid=1, renewed_at=clock()))
    clock.now += TERM * 2
    with home.lease("cases", "ingest"):
        assert home.records.get(Lease, "cases").purpose == "ingest"


def rows(*records):
    return [Row(record["id"], json.dumps(record)) for record in records]


def test_any_field_of_any_kind_can_be_asked_about(home):
    store, long = home.engine.records, "é" * 40_000
    store.write(
        "one", rows({"id": "a", "x": True}, {"id": "b", "x": "true"}, {"id": long[:400], "x": long}, {"id": "d"})
    )
    store.write("other", rows({"id": "a", "x": {"y": [1, "2"]}}))

    def found(**where):
        return [row.id for row in store.scan("one", where)]

    assert (found(x=True), found(x="true"), found(x=[long, "no"]), found(x=[])) == (["a"], ["b"], [long[:400]], [])
    assert found(x="true", id="a") == []
    assert store.read("one", long[:400]).id == long[:400]
    assert store.kinds() == ["one", "other"]


def test_scan_pages_through_any_number(home):
    home.engine.records.write("many", rows(*({"id": f"{n:04d}", "big": [n], "none": [], "o": {}} for n in range(2100))))
    found = [json.loads(row.json) for row in home.engine.records.scan("many", {}, omit=["big"])]
    assert found == [{"id": f"{n:04d}", "none": [], "o": {}} for n in range(2100)]


def test_append_stops_at_the_first_row_that_exists(home):
    store = home.engine.records
    assert store.append("log", rows({"id": "2"})) == 1
    assert store.append("log", rows({"id": "1"}, {"id": "2", "late": True}, {"id": "3"})) == 1
    assert [json.loads(row.json) for row in store.scan("log", {})] == [{"id": "1"}, {"id": "2"}]


_KEYS = st.sampled_from(["", ".", "a.b", "a", " ", "_id"]) | st.text(max_size=4)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=15)
@given(values=st.lists(_JSON, min_size=8, max_size=8))
def test_json_comes_back_exactly(home, values):
    for kind in ("audit", "new_kind"):
        written = rows(*({"id": uuid.uuid4().hex, "old": value, "new": value} for value in values))
        home.engine.records.write(kind, written)
        read = home.engine.records.scan(kind, {"id": [row.id for row in written]})
        assert [row[:2] for row in read] == sorted(row[:2] for row in written)
