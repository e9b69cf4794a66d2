"""A notice's cases, counted and put in order: deaths first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from typing import get_args

from pharos.records.notice import Ground, Notice, NoticedCase, Tally

GROUNDS: tuple[Ground, ...] = get_args(Ground)
WORDS: dict[Ground, str] = {
    "fatal": "fatal",
    "designated": "designated event",
    "targeted": "targeted event",
    "unlisted": "serious and not listed",
    "listedness unknown": "serious, listedness unknown",
}
_TERMS = 5


def tallies(notice: Notice) -> list[Tally]:
    return notice.tallies if notice.announced else count(notice.cases)


def count(cases: Iterable[NoticedCase]) -> list[Tally]:
    by_product: dict[str, list[NoticedCase]] = defaultdict(list)
    for case in cases:
        by_product[case.drug].append(case)
    return sorted((_tally(drug, own) for drug, own in by_product.items()), key=gravity)


def gravity(tally: Tally) -> tuple[object, ...]:
    return *(-tally.grounds.get(ground, 0) for ground in GROUNDS), tally.drug


def gravest_first(cases: Iterable[NoticedCase]) -> list[NoticedCase]:
    return sorted(cases, key=lambda case: (_rank(case), case.due or date.max, case.drug, case.case_id))


def in_words(grounds: Mapping[Ground, int]) -> str:
    """A case may have several grounds, so these need not add up."""
    return "; ".join(
        f"{number:,} {'with a ' * WORDS[ground].endswith('event')}{WORDS[ground]}"
        for ground in GROUNDS
        if (number := grounds.get(ground))
    )


def _tally(drug: str, cases: list[NoticedCase]) -> Tally:
    # Each term's cases, by their gravest ground.
    terms: dict[str, list[int]] = defaultdict(lambda: [0] * len(GROUNDS))
    for case in cases:
        rank = _rank(case)
        for term in set(case.terms):
            terms[term][rank] += 1
    first = sorted(terms, key=lambda term: ([-number for number in terms[term]], term))[:_TERMS]
    return Tally(
        drug=drug,
        cases=len(cases),
        grounds=Counter(ground for case in cases for ground in case.grounds),
        follow_ups=sum(case.follow_up for case in cases),
        terms={term: sum(terms[term]) for term in first},
        term_count=len(terms),
        due=min((case.due for case in cases if case.due), default=None),
    )


def _rank(case: NoticedCase) -> int:
    return min(map(GROUNDS.index, case.grounds))
