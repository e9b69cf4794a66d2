"""Answering a review's pairs, and signing it off."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.common.iterables import grouped
from pharos.common.staleness import check_unchanged, stamp
from pharos.common.wording import commonest, counted, one_line
from pharos.home import Home
from pharos.operations.current import published
from pharos.records.cases.names import tidy
from pharos.records.periodic_review import Disposition, PairAnswer, PeriodicReview, SignOff
from pharos.records.review import Origin
from pharos.review.changes import checked
from pharos.review.periodic.reading import Line, lines
from pharos.review.raising import Raise

_RECOUNTED = "The review has been counted again since you opened it. Nothing was saved: check, and save again."


@dataclass(frozen=True)
class PairReply:
    """A person's answer for one pair. Give `source` if several have the reaction. `seen` is the `Line.stamp` shown."""

    reaction: str
    disposition: Disposition
    comment: str = ""
    source: str | None = None
    seen: str | None = None


def answer(home: Home, review: PeriodicReview, replies: Sequence[PairReply], actor: str) -> PeriodicReview:
    """Record all the replies, or none. Answering `signal` raises a signal for the pair, unless one is under review."""
    if not replies:
        raise UsageError("No pair was given a disposition.")
    return _record(home, review, _matched(home, lines(home, review), replies), actor)


def accept_routine(
    home: Home,
    review: PeriodicReview,
    actor: str,
    *,
    seen: str | None = None,
    replies: Sequence[PairReply] = (),
    skipped: Collection[str] = (),
) -> PeriodicReview:
    """Record the proposed answer for each unanswered routine pair: one that is listed or not serious, and unflagged.

    The console also passes what its form held. `seen` is the `counts` that it showed, `replies` are its answers, and
    `skipped` has the keys of the pairs left empty. A reply that differs from the proposal, or has a comment, is
    recorded as the person's own.
    """
    if seen and seen != review.counts:
        raise Conflict(_RECOUNTED)
    shown = lines(home, review)
    typed = [
        (line, reply)
        for line, reply in _matched(home, shown, replies)
        if line.answer or reply.comment.strip() or reply.disposition != line.proposal
    ]
    taken = {*skipped, *(line.pair.key for line, _ in typed)}
    routine = {line.pair.key: line for line in shown if line.routine and line.pair.key not in taken}
    proposed = [(line, PairReply(line.pair.reaction, line.proposal)) for line in routine.values() if line.proposal]
    return _record(home, review, typed + proposed, actor, routine.keys())


def recorded(before: PeriodicReview, after: PeriodicReview) -> str:
    """What `accept_routine` did, in words."""
    new = [answer for key, answer in after.answers.items() if answer != before.answers.get(key)]
    routine = Counter(answer.disposition.value for answer in new if answer.routine)
    each = " and ".join(f'"{name}" for {counted(number, "pair")}' for name, number in commonest(routine))
    own, left = len(new) - routine.total(), after.pairs - after.answered
    sentences = [
        f"Recorded {each}, all listed or not serious." if each else "No routine pair was waiting.",
        own and f"Recorded your own {counted(own, 'answer')}.",
        left and f"{counted(left, 'pair')} still to be read and answered.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def progress_stamp(review: PeriodicReview) -> str:
    return stamp(review.counts, review.answers)


def sign_off(
    home: Home, review: PeriodicReview, actor: str, note: str = "", *, seen: str | None = None
) -> PeriodicReview:
    """Sign off a review whose pairs are all answered. Its cases then count as seen, and it cannot be changed."""
    note, links = checked(note), {line.pair.key: line.link for line in lines(home, review) if line.link}

    def change(stored: PeriodicReview) -> None:
        if seen and seen != progress_stamp(stored):
            raise Conflict("Someone changed this review after you opened it. Look at it again before you sign it off.")
        if left := stored.pairs - stored.answered:
            raise UsageError(f"The review cannot be signed off: it has {counted(left, 'pair')} without an answer.")
        stored.sign_off, stored.signals = SignOff(at=home.clock(), actor=actor, note=note, title=stored.drug), links
        facts = stored.model_dump(mode="json", include={"drug", "number", "pairs", "extents"})
        stored.pending_audit.append(home.audit.event(actor, "periodic review signed off", stored.id, new=facts))

    return _change(home, review, change)


def _matched(home: Home, shown: Sequence[Line], replies: Sequence[PairReply]) -> list[tuple[Line, PairReply]]:
    by_reaction = grouped(shown, lambda line: line.pair.reaction)
    return [(_line_for(home, by_reaction, reply), reply) for reply in replies]


def _line_for(home: Home, by_reaction: dict[str, list[Line]], reply: PairReply) -> Line:
    alike = by_reaction.get(reply.reaction) or by_reaction.get(home.vocabulary.preferred(tidy(reply.reaction)), [])
    found = [line for line in alike if line.pair.is_new and (reply.source or "").lower() in ("", line.pair.source)]
    if not found:
        raise NotFound(f"In this review, {reply.reaction} has no new case.")
    if len(found) > 1:
        sources = " and ".join(line.pair.source for line in found)
        raise UsageError(f"{reply.reaction} has new cases in sources {sources}. Say which is meant.")
    checked(reply.comment)
    check_unchanged(reply.seen, found[0].pair.new, found[0].answer, what=f"the answer or cases of {reply.reaction}")
    return found[0]


def _record(
    home: Home,
    review: PeriodicReview,
    replies: Sequence[tuple[Line, PairReply]],
    actor: str,
    routine: Collection[str] = (),
) -> PeriodicReview:
    def change(stored: PeriodicReview) -> None:
        if any(stored.answers.get(line.pair.key) != line.answer for line, _ in replies):
            raise Conflict("Someone has just answered one of these pairs. Nothing was saved: check, and save again.")
        for line, reply in replies:
            given = PairAnswer(
                at=home.clock(), actor=actor, disposition=reply.disposition, comment=one_line(reply.comment)
            )
            given.routine = line.pair.key in routine
            stored.answers[line.pair.key] = given
        stored.answered = len(stored.answers)
        # Comments stay out of the log, since they may quote a case.
        old: JsonValue = {line.pair.key: line.answer.disposition for line, _ in replies if line.answer}
        new: JsonValue = {line.pair.key: reply.disposition for line, reply in replies}
        stored.pending_audit.append(home.audit.event(actor, "periodic review answered", stored.id, old=old, new=new))

    _check_open(review)
    # A form sends back all its answers. Skip the unchanged ones, so that they keep their authors.
    replies = [(line, reply) for line, reply in replies if not _repeats(line.answer, reply)]
    # Raise signals before saving the answers, so that a crash cannot leave the answer `signal` without a signal.
    for line, reply in replies:
        if reply.disposition == Disposition.SIGNAL and not line.taken_up:
            pair, found = line.pair, counted(line.pair.new["cases"], "new case")
            reason = one_line(reply.comment) or f"Periodic review {review.number} found {found}."
            raised = Raise(review.drug, pair.reaction, Origin.PERIODIC_REVIEW, reason, review.id, source=pair.source)
            published(home, raised.record(home, actor))
    return _change(home, review, change) if replies else review


def _repeats(given: PairAnswer | None, reply: PairReply) -> bool:
    return given is not None and (given.disposition, given.comment) == (reply.disposition, one_line(reply.comment))


def _change(home: Home, review: PeriodicReview, change: Callable[[PeriodicReview], None]) -> PeriodicReview:
    def guarded(stored: PeriodicReview) -> None:
        _check_open(stored)
        if stored.counts != review.counts:
            raise Conflict(_RECOUNTED)
        change(stored)

    changed = home.records.update(PeriodicReview, review.id, guarded)
    home.audit.settle([changed])
    return changed


def _check_open(review: PeriodicReview) -> None:
    if signed := review.sign_off:
        raise Conflict(f"{review.id} was signed off by {signed.actor} on {signed.at:%Y-%m-%d}, and cannot be changed.")
