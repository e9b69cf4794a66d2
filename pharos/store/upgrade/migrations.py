"""The migrations of records, and the short ones themselves. Add a new one; never edit an old one."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator

from pharos.records.narrative import NarrativeReview
from pharos.records.source import Source
from pharos.store.upgrade.base import Changes, Json, Migration, Read
from pharos.store.upgrade.checkpoints import watches_as_checkpoints
from pharos.store.upgrade.merging import merge_signals, signals_as_facts
from pharos.store.upgrade.notice_rows import notices_as_rows


def _what_the_last_run_saw(read: Read) -> Iterator[tuple[str, Json]]:
    """A watch named its extracts only by their data cut. Their cases are a baseline, and later ones are news."""
    sources = {source["id"]: source for source in read("source")}
    for watch in read("watch"):
        if watch.get("extracts") or "checkpoints" in watch or not (source := sources.get(watch["id"])):
            continue
        fingerprints = [extract["fingerprint"] for extract in source["extracts"]]
        for seen in range(len(fingerprints), 0, -1):
            if hashlib.sha256(" ".join(sorted(fingerprints[:seen])).encode()).hexdigest()[:16] == watch["data_cut"]:
                then = Source.model_validate(source | {"extracts": source["extracts"][:seen]})
                coverage = [period.model_dump(mode="json") for period in then.coverage]
                yield "watch", watch | {"extracts": fingerprints[:seen], "coverage": coverage}
                break


def _narrative_lookup_fields(read: Read) -> Iterator[tuple[str, Json]]:
    """Reviews are looked up by `adds_reactions` and `rejects_reactions`, which are computed when one is saved."""
    for review in read("narrative"):
        if "rejects_reactions" not in review:
            fields = NarrativeReview.model_validate(review).model_dump(include={"adds_reactions", "rejects_reactions"})
            yield "narrative", review | fields


def _positions_of_extracts(read: Read) -> Iterator[tuple[str, Json]]:
    """Each extract gets a position of its own. Unfinished and abandoned ones may have left cases, so they do too."""
    for source in read("source"):
        if "position" not in source:
            extracts = [extract | {"position": n} for n, extract in enumerate(source["extracts"], 1)]
            names = [each["fingerprint"].removesuffix("-abandoned") for each in extracts + source.get("unfinished", [])]
            yield "source", source | {"extracts": extracts, "position": len(names), "before_log": names}


def _used_channels(read: Read) -> Iterator[tuple[str, Json]]:
    """A record for each channel that has delivered, so that a job which lacks it is noticed from the first night."""
    deliveries = (each for kind in ("signal", "bulletin") for record in read(kind) for each in record["deliveries"])
    for channel in sorted({each["channel"] for each in deliveries if each["state"] == "delivered"}):
        yield "used_channel", {"id": channel}


def _reassignments(read: Read) -> Changes:
    """The earlier owners and due dates of a signal's actions were only in the audit log."""
    changes = defaultdict(list)
    for entry in (each for each in read("audit") if each["action"] == "action reassigned"):
        old, new = entry["old"], entry["new"]
        change = {"old_owner": old["owner"], "old_due": old["due"], "owner": new["owner"], "due": new["due"]}
        changes[entry["subject"], new["number"]].append(change | {"at": entry["at"], "actor": entry["actor"]})
    for signal in read("signal") if changes else ():
        actions = signal.get("actions", [])
        if lacking := [a for a in actions if (signal["id"], a["number"]) in changes and "reassignments" not in a]:
            for action in lacking:
                action["reassignments"] = changes[signal["id"], action["number"]]
            yield "signal", signal


MIGRATIONS: tuple[tuple[int, Migration], ...] = (
    (2, _what_the_last_run_saw),
    (3, _positions_of_extracts),
    (3, _narrative_lookup_fields),
    (3, notices_as_rows),
    (3, _reassignments),
    (3, signals_as_facts),
    (3, merge_signals),
    (3, watches_as_checkpoints),
    (3, _used_channels),
)
"""In order, each with the format that it leads to."""
