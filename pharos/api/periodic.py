"""What a person can do with periodic reviews, and the right that each needs. Commands, API and pages call these."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from pharos.accounts.rights import Principal, Right
from pharos.api.caveats import warn
from pharos.api.reviewing import Texts, several
from pharos.common.errors import NotFound
from pharos.home import Home
from pharos.operations import periodic_answers
from pharos.operations.periodic_answers import PairReply
from pharos.operations.periodic_review import start_review
from pharos.records.periodic_review import Disposition, PeriodicReview
from pharos.review.periodic import reading
from pharos.review.periodic.schedule import Standing, standings
from pharos.review.typed import choice, day


@dataclass(frozen=True)
class Periodic:
    """A `name` is a review's id, or a product for its latest review. A form sends `seen`, to detect a stale page."""

    home: Home
    who: Principal

    def standings(self) -> Sequence[Standing]:
        self.who.require(Right.READ_CASES)
        return [each for each in standings(self.home) if self.who.sees(each.drug)]

    def list(self) -> pa.Table:
        return pa.Table.from_pylist([each.row for each in self.standings()])

    def get(self, name: str, right: Right = Right.READ_CASES) -> PeriodicReview:
        """`right` is the one for what the person means to do with it."""
        self.who.require(right)
        if not self.who.products:
            return reading.find_review(self.home, name)
        # By id only, since the error for an unknown product names all the watched ones.
        review = self.home.records.get(PeriodicReview, name.upper())
        if review is None or not self.who.sees(review.drug):
            raise NotFound(f"There is no periodic review {name} among your products.")
        return review

    def start(self, product: str, since: date | str | None = None, *, recount: str | None = None) -> PeriodicReview:
        self.who.require(Right.DECIDE, product)
        return start_review(self.home, product, self.who.name, since=day(since) if since else None, recount=recount)

    def show(self, name: str) -> pa.Table:
        review = self.get(name)
        warn(reading.caveats(self.home, review))
        return reading.as_table(review, reading.lines(self.home, review))

    def answer(
        self, name: str, reactions: Texts, disposition: str, comment: str = "", *, source: str | None = None
    ) -> PeriodicReview:
        given = choice(Disposition, disposition, "disposition")
        return self.answer_each(name, [PairReply(reaction, given, comment, source) for reaction in several(reactions)])

    def answer_each(self, name: str, replies: Sequence[PairReply]) -> PeriodicReview:
        return periodic_answers.answer(self.home, self.get(name, Right.DECIDE), replies, self.who.name)

    def accept(
        self, name: str, *, seen: str | None = None, replies: Sequence[PairReply] = (), skipped: Collection[str] = ()
    ) -> PeriodicReview:
        review, actor = self.get(name, Right.DECIDE), self.who.name
        return periodic_answers.accept_routine(self.home, review, actor, seen=seen, replies=replies, skipped=skipped)

    def sign_off(self, name: str, note: str = "", *, seen: str | None = None) -> PeriodicReview:
        return periodic_answers.sign_off(self.home, self.get(name, Right.SIGN_OFF), self.who.name, note, seen=seen)
