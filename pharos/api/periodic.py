"""`Pharos.periodic`: each method is the `pharos periodic` command of its name."""

from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from pharos.accounts.rights import local_user
from pharos.api.caveats import warn
from pharos.api.reviewing import Texts, several
from pharos.home import Home
from pharos.operations import periodic_answers
from pharos.operations.periodic_review import start_review
from pharos.records.periodic_review import Disposition, PeriodicReview
from pharos.review.periodic import reading
from pharos.review.periodic.schedule import standings
from pharos.review.typed import choice, day


@dataclass(frozen=True)
class Periodic:
    """A `name` is a product, for its latest review, or a review's id."""

    home: Home

    def list(self) -> pa.Table:
        return pa.Table.from_pylist([standing.row for standing in standings(self.home)])

    def start(self, product: str, since: date | str | None = None) -> PeriodicReview:
        return start_review(self.home, product, local_user(), since=day(since) if since else None)

    def show(self, name: str) -> pa.Table:
        review = reading.find_review(self.home, name)
        warn(reading.caveats(self.home, review))
        return reading.as_table(review, reading.lines(self.home, review))

    def answer(
        self, name: str, reactions: Texts, disposition: str, comment: str = "", *, source: str | None = None
    ) -> PeriodicReview:
        given = choice(Disposition, disposition, "disposition")
        replies = [periodic_answers.Reply(reaction, given, comment, source) for reaction in several(reactions)]
        return periodic_answers.answer(self.home, reading.find_review(self.home, name), replies, local_user())

    def accept(self, name: str) -> PeriodicReview:
        return periodic_answers.accept_routine(self.home, reading.find_review(self.home, name), local_user())

    def sign_off(self, name: str, note: str = "") -> PeriodicReview:
        return periodic_answers.sign_off(self.home, reading.find_review(self.home, name), local_user(), note)
