"""A review's pairs: new cases beside totals, flags, and what the reviews before it said."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.figures import Tier
from pharos.records.periodic_review import Disposition
from pharos.review.periodic.events import KINDS

COUNTED = ("cases", *KINDS)
# The gravest first, which is also the order of the pairs.
FLAGS = ("designated", "targeted", "fatal", "newly disproportionate", "serious, not listed", "disproportionate")
_CALL_FOR_A_LOOK = frozenset(FLAGS[:4])


@dataclass
class ReviewPair:
    source: str
    reaction: str
    # Each has the keys in `COUNTED`.
    new: dict[str, int]
    total: dict[str, int]
    # Those of the new cases that were known, and that a follow-up has made serious or fatal.
    follow_ups: int = 0
    listing: str = "unknown"
    prr: float | None = None
    tier: str = Tier.NONE
    flags: list[str] = field(default_factory=list)
    # The latest answer of an earlier review, and that review's number.
    last_disposition: str | None = None
    last_comment: str = ""
    last_review: int | None = None

    @property
    def key(self) -> str:
        return f"{self.source}/{self.reaction}"

    @property
    def is_new(self) -> bool:
        return self.new["cases"] > 0

    @property
    def is_grave(self) -> bool:
        """It has a new death, or a new serious case and is not known to be listed."""
        return self.new["fatal"] > 0 or (self.new["serious"] > 0 and self.listing != "listed")

    @property
    def needs_a_look(self) -> bool:
        """It must be answered on its own, and `periodic accept` skips it."""
        return self.is_grave or not _CALL_FOR_A_LOOK.isdisjoint(self.flags)

    @property
    def disproportionate(self) -> bool:
        return Tier(self.tier).rank >= Tier.HIGH.rank

    def proposal(self, *, taken_up: bool, has_open_signal: bool) -> Disposition | None:
        """The suggested answer. `taken_up` means that a signal already covers its cases."""
        if taken_up and not self.is_grave:
            return Disposition.SIGNAL
        # If the last answer was a signal, that has ended, and carrying the answer over would reopen it.
        if self.needs_a_look or self.last_disposition == Disposition.SIGNAL:
            return None
        if self.last_disposition == Disposition.LISTED and self.listing == "not listed":
            return None
        if self.last_disposition:
            return Disposition(self.last_disposition)
        if self.listing == "listed":
            return Disposition.LISTED
        return Disposition.MONITOR if has_open_signal else Disposition.NO_SIGNAL


def counted_pairs(events: pa.Table) -> list[ReviewPair]:
    marks = {"cases": pa.repeat(True, len(events))} | {kind: events[kind] for kind in KINDS}
    marks |= {f"new_{name}": pc.and_(mark, events["new"]) for name, mark in marks.items()}
    marks["follow_ups"] = events["follow_up"]
    table = pa.table({"source": events["source"], "reaction": events["reaction"]} | marks)
    sums = table.group_by(["source", "reaction"]).aggregate([(name, "sum") for name in marks])
    return [
        ReviewPair(
            row["source"],
            row["reaction"],
            new={name: row[f"new_{name}_sum"] for name in COUNTED},
            total={name: row[f"{name}_sum"] for name in COUNTED},
            follow_ups=row["follow_ups_sum"],
        )
        for row in sums.to_pylist()
    ]


def flags(pair: ReviewPair, before: ReviewPair | None, marked: Mapping[str, Collection[str]]) -> list[str]:
    """`marked` has the designated and the targeted terms. `before` is the pair in the last review."""
    crossed = pair.disproportionate and pair.listing != "listed" and not (before and before.disproportionate)
    raised = {name: pair.reaction in terms for name, terms in marked.items()} | {
        "fatal": pair.new["fatal"] > 0,
        "newly disproportionate": crossed,
        "serious, not listed": pair.new["serious"] > 0 and pair.listing == "not listed",
        "disproportionate": pair.disproportionate and not crossed,
    }
    return [name for name in FLAGS if raised[name]]


def gravest_first(pair: ReviewPair) -> tuple[object, ...]:
    flagged = [name not in pair.flags for name in FLAGS]
    return not pair.is_new, flagged, -pair.new["fatal"], -pair.new["serious"], -pair.new["cases"], pair.key
