"""A product's events, one for each case and term, and which of them a review has not seen."""

import base64
from collections.abc import Callable
from dataclasses import replace
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.selection import AnyOf
from pharos.records.periodic_review import Seen
from pharos.store.dataset import Dataset

_KEYS = ["source", "case_id", "reaction"]
KINDS = ("serious", "fatal", "children", "elderly")
"""The kinds of case that a review counts apart."""

EVENTS = pa.schema(
    dict.fromkeys(_KEYS, pa.string())
    | {"received": pa.date32()}
    # `follow_up`: it is new only because a follow-up made it serious or fatal.
    | dict.fromkeys((*KINDS, "new", "follow_up"), pa.bool_())
)


def events_of(dataset: Dataset, seen: Seen) -> pa.Table:
    """All are marked new. An event without its own seriousness takes its case's, and failing that is serious."""
    columns = ["case_id", "report_date", "serious", "outcomes", "age_group", "reactions.term", "reactions.serious"]
    wanted = replace(dataset.everything, at=seen.position).where(AnyOf(seen.column, seen.names))
    cases = dataset.find(wanted, columns).combine_chunks()
    died = pc.list_parent_indices(cases["outcomes"]).filter(pc.equal(pc.list_flatten(cases["outcomes"]), "DE"))
    fatal = pc.is_in(cases["case_id"], cases["case_id"].take(died).combine_chunks())
    flat = pa.table(
        {
            "source": pa.repeat(dataset.source.id, len(cases)),
            "case_id": cases["case_id"],
            "received": cases["report_date"],
            "serious": cases["serious"].fill_null(True),
            "fatal": fatal,
            "children": pc.equal(cases["age_group"], "child").fill_null(False),
            "elderly": pc.equal(cases["age_group"], "elderly").fill_null(False),
            "new": pa.repeat(True, len(cases)),
            "follow_up": pa.repeat(False, len(cases)),
        }
    )
    lists = cases["reactions"].combine_chunks()
    events, reactions = flat.take(pc.list_parent_indices(lists)), lists.flatten()
    serious = pc.or_(pc.coalesce(reactions.field("serious"), events["serious"]), events["fatal"])
    events = events.drop_columns("serious").append_column("serious", serious)
    events = events.append_column("reaction", reactions.field("term")).filter(reactions.field("term").is_valid())
    return _by_preferred_term(events.select(EVENTS.names), dataset.vocabulary.preferred)


def compared(events: pa.Table, seen: pa.Table, preferred: Callable[[str], str]) -> pa.Table:
    """Mark as new the events that `seen` lacks, whatever their date, and those that became serious or fatal."""
    before = _by_preferred_term(seen, preferred).select([*_KEYS, "serious", "fatal"])
    both = events.join(before.rename_columns([*_KEYS, "was_serious", "was_fatal"]), _KEYS, join_type="left outer")
    graver = pc.or_(pc.and_not(both["serious"], both["was_serious"]), pc.and_not(both["fatal"], both["was_fatal"]))
    return _marked(both, graver.fill_null(True), graver.fill_null(False))


def received_since(events: pa.Table, since: date) -> pa.Table:
    """For a first review. A case without a date is new."""
    return _marked(events, pc.greater_equal(events["received"], since).fill_null(True), events["follow_up"])


def packed(table: pa.Table) -> str:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as stream:
        stream.write_table(table.combine_chunks())
    return base64.b64encode(sink.getvalue()).decode()


def unpacked(text: str) -> pa.Table:
    return pa.ipc.open_stream(base64.b64decode(text)).read_all()


def _marked(events: pa.Table, new: pa.ChunkedArray, follow_up: pa.ChunkedArray) -> pa.Table:
    columns = {name: events[name] for name in EVENTS.names} | {"new": new, "follow_up": follow_up}
    return pa.table(columns, EVENTS)


def _by_preferred_term(events: pa.Table, preferred: Callable[[str], str]) -> pa.Table:
    """A case counts once under a term, however many of its names it has. A new dictionary thus makes nothing new."""
    stored = pc.unique(events["reaction"])
    terms = pa.array(map(preferred, stored.to_pylist()), pa.string()).take(pc.index_in(events["reaction"], stored))
    renamed = events.set_column(EVENTS.get_field_index("reaction"), "reaction", terms)
    alike = [name for name in EVENTS.names if name != "serious"]
    once = renamed.group_by(alike, use_threads=False).aggregate([("serious", "any")])
    return once.rename_columns({"serious_any": "serious"}).select(EVENTS.names)
