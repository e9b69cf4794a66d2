"""The cases that must be seen without any statistic: fatal, designated, targeted, or serious and not listed."""

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np

from pharos.agents.sentinel.calendar import Ints, Mask
from pharos.agents.sentinel.portfolio import FATAL, NON_SERIOUS, Portfolio
from pharos.records.evidence import Listedness
from pharos.records.notice import Covered, Ground, NoticedCase
from pharos.settings import Product
from pharos.vocabulary.reactions import Vocabulary

OWN_COLUMNS = ("report_date", "latest_date", "reactions.term", "reactions.serious", "reactions.listed")
"""What a team's own source can add: the day on which the clock starts, and its own view of each event."""
_EXPEDITED = timedelta(days=15)

Listings = Callable[[Collection[str]], Mapping[str, Listedness]]
"""What the product's label says of each term. Nothing, if there is no label."""


class Marks(NamedTuple):
    """The preferred terms that are noticed from their first case."""

    designated: frozenset[str]
    targeted: frozenset[str]

    def cases(self, portfolio: Portfolio, rows: Ints) -> Mask:
        wanted = portfolio.reactions.named(self.designated | self.targeted)
        wanted[portfolio.reactions.first_group :] = False
        return np.asarray(portfolio.coded[rows] @ wanted)


def marks_of(product: Product, vocabulary: Vocabulary) -> Marks:
    return Marks(
        vocabulary.designated, frozenset(term for name in product.targeted for term in vocabulary.terms_of(name))
    )


def noticed(
    portfolio: Portfolio,
    drug: str,
    rows: Ints,
    follow_up: Mask,
    marks: Marks,
    label: Listings,
    own: list[dict[str, Any]] | None,
) -> Iterator[tuple[int, NoticedCase]]:
    """Those of the untold cases that need a notice, with their rows. `own` has `OWN_COLUMNS` for each."""
    preferred = portfolio.reactions.vocabulary.preferred
    terms = [sorted(set(map(preferred, each))) for each in portfolio.table["terms"].take(rows).to_pylist()]
    listings = label({term for each in terms for term in each})
    on_label = {term: listing.status == "listed" for term, listing in listings.items() if listing.status != "unknown"}
    for n, (row, case_id, gravity) in enumerate(
        zip(rows.tolist(), portfolio.ids(rows), portfolio.gravity[rows].tolist(), strict=True)
    ):
        events = own[n]["reactions"] if own else [{"term": term} for term in terms[n]]
        grounds: dict[Ground, list[str]] = {"fatal": []} if gravity == FATAL else {}
        if designated := [term for term in terms[n] if term in marks.designated]:
            grounds["designated"] = designated
        if targeted := [term for term in terms[n] if term in marks.targeted]:
            grounds["targeted"] = targeted
        if gravity != NON_SERIOUS:
            grounds |= _not_listed(events, on_label, preferred)
        if grounds:
            named = list(dict.fromkeys(term for each in grounds.values() for term in each)) or terms[n]
            later = bool(follow_up[n]) or bool(own and _followed_up(own[n]))
            due = _due(own[n], later) if own and gravity != NON_SERIOUS else None
            yield (
                row,
                NoticedCase(case_id=case_id, drug=drug, grounds=list(grounds), terms=named, follow_up=later, due=due),
            )


def covered(portfolio: Portfolio, drug: str, rows: Ints, marked: Mask) -> Covered:
    gravity = portfolio.gravity[rows]
    serious, fatal = int((gravity != NON_SERIOUS).sum()), int((gravity == FATAL).sum())
    return Covered(drug=drug, cases=len(rows), serious=serious, fatal=fatal, designated=int(marked.sum()))


def _not_listed(
    events: list[dict[str, Any]], on_label: Mapping[str, bool], preferred: Callable[[str], str]
) -> dict[Ground, list[str]]:
    """Of a serious case's serious events. Where the label and the team's own table disagree, it is not listed."""
    events = [event for event in events if event["term"]]
    found: dict[Ground, list[str]] = {} if events else {"listedness unknown": []}
    for event in [event for event in events if event.get("serious") is not False] or events:
        term = preferred(event["term"])
        views = {on_label.get(term), event.get("listed")} - {None}
        if views != {True}:
            found.setdefault("unlisted" if views else "listedness unknown", []).append(term)
    return found


def _followed_up(case: Mapping[str, Any]) -> bool:
    return bool(case["report_date"] and case["latest_date"] and case["latest_date"] > case["report_date"])


def _due(case: Mapping[str, Any], follow_up: bool) -> date | None:
    start: date | None = (follow_up and case["latest_date"]) or case["report_date"]
    return start and start + _EXPEDITED
