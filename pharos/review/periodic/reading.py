"""A stored review as people read it: on a page, on a terminal or in a workbook."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import NotFound
from pharos.common.staleness import stamp
from pharos.home import Home
from pharos.records.periodic_review import Disposition, PairAnswer, PeriodicReview, ReviewedCases, SignalLink
from pharos.records.review import State
from pharos.records.signal import Signal, bulk
from pharos.review.periodic.events import unpacked
from pharos.review.periodic.pairs import COUNTED, ReviewPair
from pharos.review.periodic.schedule import standing_of
from pharos.store.engines.repository import Repository

_TABLE = pa.schema(
    dict.fromkeys(("drug", "source", "reaction"), pa.string())
    | {f"{which}_{name}": pa.int64() for name in COUNTED for which in ("new", "total")}
    | {"follow_ups": pa.int64(), "flags": pa.list_(pa.string()), "listing": pa.string(), "prr": pa.float64()}
    | dict.fromkeys(("tier", "signal", "last_disposition", "last_comment", "proposal"), pa.string())
    | dict.fromkeys(("disposition", "comment", "answered_by"), pa.string())
    | {"answered_at": pa.timestamp("us", "UTC"), "review": pa.string(), "cutoff": pa.date32()}
    | dict.fromkeys(("data_cut", "caveats", "signed_off_by"), pa.string())
    | {"signed_off_at": pa.timestamp("us", "UTC")}
)


@dataclass(frozen=True)
class Line:
    """A pair, with its answer and the signal that covers it. In a signed review there is only the `link`."""

    pair: ReviewPair
    answer: PairAnswer | None
    signal: Signal | None
    link: SignalLink | None
    signed: bool = False

    @property
    def waiting(self) -> bool:
        return self.pair.is_new and self.answer is None

    @property
    def proposal(self) -> Disposition | None:
        is_open = self.signal is not None and not self.signal.state.ended
        return None if self.signed else self.pair.proposal(taken_up=self.taken_up, has_open_signal=is_open)

    @property
    def taken_up(self) -> bool:
        """Its signal is paged, raised or under review, or was closed with an outcome that covered all these cases."""
        signal = self.signal
        if signal is None:
            return False
        if not signal.state.ended:
            return bool(signal.state != State.NEW or signal.paged or signal.raisings)
        known, total = signal.figures_in(self.pair.source), self.pair.total
        knew_all = known and known.measures.cases >= total["cases"] and known.deaths >= total["fatal"]
        return bool(signal.outcome and signal.ending and signal.ending.at >= signal.changed_at and knew_all)

    @property
    def routine(self) -> bool:
        """`periodic accept` may give it the proposed answer."""
        return self.waiting and self.proposal is not None and not self.pair.needs_a_look

    @property
    def stamp(self) -> str:
        return stamp(self.pair.new, self.answer)


def find_review(home: Home, name: str) -> PeriodicReview:
    """By its id, or else a product's latest."""
    if review := home.records.get(PeriodicReview, name.strip().upper()):
        return review
    standing = standing_of(home, name)
    if latest := standing.open or standing.last_signed:
        return home.records.require(PeriodicReview, latest.id)
    raise NotFound(f"{standing.drug} has had no periodic review. Begin with `pharos periodic start`.")


def lines(home: Home, review: PeriodicReview) -> list[Line]:
    """Every pair: those with new cases first, and of them the gravest."""
    pairs = pairs_in(home.records, review)
    if review.sign_off:
        links = _links_when_signed(home, review.drug, review.sign_off.at) if review.signals is None else review.signals
        return [Line(pair, review.answers.get(pair.key), None, links.get(pair.key), signed=True) for pair in pairs]
    covering = _covering(home, review.drug)
    found = ((pair, covering.get(pair.key)) for pair in pairs)
    return [Line(pair, review.answers.get(pair.key), own, _link(own) if own else None) for pair, own in found]


def _covering(home: Home, drug: str, until: datetime | None = None) -> dict[str, Signal]:
    """The signal that covers each pair, by the pair's key."""
    signals = home.records.scan(Signal, bulk(but=["raisings"]), drug=drug, level=["term", "group"])
    covering, sources = dict[str, Signal](), home.sources()
    # Later ones overwrite earlier ones, which prefers an open signal to an ended one, and a term to its group.
    for signal in sorted(signals, key=lambda signal: (not (until or signal.state.ended), signal.level == "term")):
        if not until or signal.opened_at <= until:
            terms = [signal.reaction] if signal.level == "term" else home.vocabulary.groups.get(signal.reaction, ())
            covering |= {f"{source.id}/{term}": signal for term in terms for source in sources}
    return covering


def _link(signal: Signal) -> SignalLink:
    return SignalLink(id=signal.id, status=signal.ending.verdict if signal.ending else signal.state)


def _links_when_signed(home: Home, drug: str, at: datetime) -> dict[str, SignalLink]:
    """Format 2 stored no links with a signed review, so they are rebuilt from the signals' histories."""
    return {
        key: SignalLink(id=signal.id, status=next((s.verdict for s in signal.history[::-1] if s.at <= at), State.NEW))
        for key, signal in _covering(home, drug, at).items()
    }


def caveats(home: Home, review: PeriodicReview) -> list[str]:
    later = [] if review.sign_off else [s.id for s in home.sources() if review.data_cuts.get(s.id) != s.data_cut]
    stale = [f"Source {name} has new data. Count again, or leave its cases to the next review." for name in later]
    return [*stale, *(caveat for extent in review.extents for caveat in extent.caveats)]


def exported(home: Home, review: PeriodicReview, actor: str) -> pa.Table:
    """The table for an export. It is audited, since comments count as patient-level data."""
    table = as_table(review, lines(home, review))
    home.audit.append(home.audit.event(actor, "periodic review read", review.id, new={"pairs": len(table)}))
    return table


def as_table(review: PeriodicReview, shown: list[Line]) -> pa.Table:
    """A row says which review and data it is from, so that it can be filed or filtered on its own."""
    about: dict[str, Any] = {"drug": review.title, "review": review.id}
    if review.sign_off:
        about |= {"signed_off_by": review.sign_off.actor, "signed_off_at": review.sign_off.at}
    extents = {each.source: dict(each) | {"caveats": " ".join(each.caveats)} for each in review.extents}
    return pa.Table.from_pylist([extents[line.pair.source] | about | _row(line) for line in shown], _TABLE)


def new_cases(records: Repository, review: PeriodicReview, source: str, reaction: str) -> list[str]:
    """The ids behind a pair's count of new cases, newest first."""
    own = (pc.field("source") == source) & (pc.field("reaction") == reaction) & pc.field("new")
    found = events_in(records, review).filter(own).sort_by([("received", "descending"), ("case_id", "ascending")])
    return list(found["case_id"].to_pylist())


def pairs_in(records: Repository, review: PeriodicReview) -> list[ReviewPair]:
    return [ReviewPair(**row) for row in unpacked(_counts(records, review, omit="events").pairs).to_pylist()]


def events_in(records: Repository, review: PeriodicReview) -> pa.Table:
    return unpacked(_counts(records, review, omit="pairs").events)


def _counts(records: Repository, review: PeriodicReview, omit: str) -> ReviewedCases:
    for counts in records.scan(ReviewedCases, [omit], id=[review.counts]):
        return counts
    raise NotFound(f"{review.id} has just been counted again. Open it afresh.")


def _row(line: Line) -> dict[str, Any]:
    pair, answer = line.pair, line.answer
    row = vars(pair) | {"signal": line.link and line.link.id, "proposal": line.proposal if line.waiting else None}
    row |= {f"new_{name}": pair.new[name] for name in COUNTED} | {f"total_{name}": pair.total[name] for name in COUNTED}
    return row | dict(answer) | {"answered_by": answer.actor, "answered_at": answer.at} if answer else row
