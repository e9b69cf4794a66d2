"""Starting a product's periodic review, which counts its cases and looks up its label."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from pharos import screen
from pharos.agents.analyst.notices import notice_terms
from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.evidence.labels import listedness, listings
from pharos.evidence.labels.company import statements
from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.records.periodic_review import Extent, PeriodicReview, ReviewedCases, Seen, first_review_id, next_review_id
from pharos.review.periodic import events, reading
from pharos.review.periodic.pairs import ReviewPair, counted_pairs, flags, gravest_first
from pharos.review.periodic.schedule import standing_of
from pharos.settings import Product
from pharos.store.dataset import Dataset


def start_review(
    home: Home, name: str, actor: str, *, since: date | None = None, recount: str | None = None
) -> PeriodicReview:
    """Start the product's next review or, if one is open, count its cases again.

    An answer survives a recount unless its pair has gained cases. `since` is for a team that comes with a history.
    With `recount`, which names the review that was shown, no other is started or counted.
    """
    standing, now = standing_of(home, name), home.clock()
    if recount and not (standing.open and standing.open.id == recount):
        raise Conflict(f"{recount} has been signed off, so it cannot be counted again. Nothing was changed.")
    last = standing.last_signed and home.records.require(PeriodicReview, standing.last_signed.id)
    if since and last:
        raise UsageError("Only a first review has a first day. A later one takes whatever the last one did not see.")
    if since and since > now.date():
        raise UsageError(f"The first day, {since}, is in the future.")
    number = last.number + 1 if last else 1
    if standing.open:
        id = standing.open.id
    elif last:
        id = next_review_id(last)
    else:
        others = home.records.scan(PeriodicReview, ["answers", "signals"])
        id = first_review_id(standing.drug, {each.id for each in others if each.drug != standing.drug})
    review = home.records.get(PeriodicReview, id) or PeriodicReview(
        id=id,
        drug=standing.drug,
        number=number,
        due=standing.due or now.date(),
        opened_at=now,
        opened_by=actor,
        counted_at=now,
        counts="",
    )
    if review.sign_off:
        raise Conflict(f"{review.sign_off.actor} has just signed off review {number}.")
    replaced, review.since = review.counts, since or review.since
    before = reading.events_in(home.records, review) if replaced else None
    found, pairs, seen = _count(home, review, last)
    new = found.filter(found["new"])
    if before is not None:
        gained = events.compared(new, before, home.vocabulary.preferred).filter(pc.field("new"))
        kept = {pair.key for pair in pairs if pair.is_new} - {pair.key for pair in counted_pairs(gained)}
        review.answers = {key: answer for key, answer in review.answers.items() if key in kept}
    review.counted_at, review.counts = now, f"{id}/{uuid.uuid4().hex[:8]}"
    review.pairs, review.answered = sum(pair.is_new for pair in pairs), len(review.answers)
    table = pa.Table.from_pylist([vars(pair) for pair in pairs])
    counts = ReviewedCases(id=review.counts, events=events.packed(new), pairs=events.packed(table), seen=seen)
    facts = review.model_dump(mode="json", include={"drug", "number", "since", "pairs", "answered", "extents"})
    action = "periodic review recounted" if replaced else "periodic review started"
    review.pending_audit.append(home.audit.event(actor, action, id, new=facts))
    home.records.save(counts)
    if home.records.save_all([review]):
        home.records.delete(counts)
        raise Conflict(f"Someone else has just changed the review of {review.drug}. Open it again.")
    home.audit.settle([review])
    if replaced:
        home.records.delete(home.records.require(ReviewedCases, replaced))
    return review


def _count(
    home: Home, review: PeriodicReview, last: PeriodicReview | None
) -> tuple[pa.Table, list[ReviewPair], dict[str, Seen]]:
    """The product's events and pairs, and what was seen of each source. It sets the review's data cuts and extents."""
    product = home.settings.product(review.drug)
    loaded = [home.dataset(source.id) for source in home.sources()]
    review.data_cuts = {dataset.source.id: dataset.source.data_cut for dataset in loaded}
    datasets = [dataset for dataset in loaded if dataset.product(product).values]
    if not loaded:
        raise NotFound("No cases are stored yet. Begin with `pharos ingest PATH`.")
    # A product without cases still gets a review, which names the sources that were searched.
    datasets = datasets or loaded
    seen = {dataset.source.id: _seen_now(dataset, product) for dataset in datasets}
    found = pa.concat_tables(events.events_of(dataset, seen[dataset.source.id]) for dataset in datasets)
    if last:
        found = events.compared(found, _events_seen(home, last, datasets), home.vocabulary.preferred)
    elif review.since:
        found = events.received_since(found, review.since)
    review.extents = [_extent(dataset, product, found, last) for dataset in datasets]
    pairs = counted_pairs(found)
    for dataset in datasets:
        _measure(home, dataset, product, [pair for pair in pairs if pair.source == dataset.source.id])
    on_label = listings(home, product, {pair.reaction: [pair.reaction] for pair in pairs})
    earlier, marked = _carried_over(home, last), notice_terms(product, home.vocabulary)._asdict()
    stated = _stated(datasets, product, found)
    for pair in pairs:
        pair.listing = listedness(pair.reaction, on_label.get(pair.reaction), stated[pair.key]).status
        if old := earlier.get(pair.key):
            pair.last_disposition, pair.last_comment = old.last_disposition, old.last_comment
            pair.last_review = old.last_review
        pair.flags = flags(pair, old, marked)
    return found, sorted(pairs, key=gravest_first), seen


def _seen_now(dataset: Dataset, product: Product) -> Seen:
    names = dataset.product(product)
    return Seen.model_validate({"position": dataset.source.position, "column": names.column, "names": names.values})


def _events_seen(home: Home, last: PeriodicReview, datasets: Sequence[Dataset]) -> pa.Table:
    """The events that the last review saw, under the names that it used. A synonym added since brings new cases."""
    (counts,) = home.records.scan(ReviewedCases, ["pairs"], id=last.counts)
    if counts.seen is None:
        return events.unpacked(counts.events)
    tables = (events.events_of(each, counts.seen[each.source.id]) for each in datasets if each.source.id in counts.seen)
    return pa.concat_tables([events.EVENTS.empty_table(), *tables])


def _stated(datasets: Sequence[Dataset], product: Product, found: pa.Table) -> dict[str, list[bool | None]]:
    """By the pair's key: whether each new case of the company's own calls the event listed."""
    stated: dict[str, list[bool | None]] = defaultdict(list)
    for dataset in (each for each in datasets if each.source.own):
        new = found.filter((pc.field("source") == dataset.source.id) & pc.field("new"))
        wanted = set(zip(new["case_id"].to_pylist(), new["reaction"].to_pylist(), strict=True))
        for each in statements(dataset, product, AnyOf("case_id", (case_id for case_id, _ in wanted))):
            if (each.case_id, each.term) in wanted:
                stated[f"{dataset.source.id}/{each.term}"].append(each.listed)
    return stated


def _extent(dataset: Dataset, product: Product, found: pa.Table, last: PeriodicReview | None) -> Extent:
    source = dataset.source
    own, caveats = found.filter(pc.field("source") == source.id), screen.product_caveats(dataset, product)
    if last and last.data_cuts.get(source.id) == source.data_cut:
        caveats = [f"Nothing has been loaded into source {source.id} since the last review.", *caveats]
    cases, new = (pc.count_distinct(table["case_id"]).as_py() for table in (own, own.filter(own["new"])))
    if not cases:
        caveats = [f"No case in source {source.id} names the product. Check its name and synonyms.", *caveats]
    return Extent(
        source=source.id, cutoff=source.cutoff, data_cut=source.data_cut, cases=cases, new_cases=new, caveats=caveats
    )


def _measure(home: Home, dataset: Dataset, product: Product, pairs: Sequence[ReviewPair]) -> None:
    """Add the PRR and tier from `screen`, so that they agree with those shown elsewhere."""
    if pairs and dataset.source.background:
        table = screen.screen(dataset, home.settings, screen.Request.of(drugs=[product.name], min_cases=1))
        rows = {row["reaction"]: row for row in table.select(["reaction", "prr", "tier"]).to_pylist()}
        for pair in pairs:
            if row := rows.get(pair.reaction):
                pair.prr, pair.tier = row["prr"], row["tier"]


def _carried_over(home: Home, last: PeriodicReview | None) -> dict[str, ReviewPair]:
    """The last review's pairs, each with its answer there or else the one that it had carried over."""
    if last is None:
        return {}
    pairs = reading.pairs_in(home.records, last)
    for pair in pairs:
        if answer := last.answers.get(pair.key):
            pair.last_disposition, pair.last_comment = answer.disposition.value, answer.comment
            pair.last_review = last.number
        pair.reaction = home.vocabulary.preferred(pair.reaction)
    return {pair.key: pair for pair in pairs}
