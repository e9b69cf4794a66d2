"""SENTINEL and ANALYST in turn, from what is known of a source to findings. A run and a backtest share this."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from pharos.agents.analyst import facts
from pharos.agents.analyst.findings import Finding
from pharos.agents.analyst.paging import Label, judge
from pharos.agents.sentinel import lots
from pharos.agents.sentinel.calendar import Ints
from pharos.agents.sentinel.lots import Lots
from pharos.agents.sentinel.portfolio import NON_SERIOUS, Portfolio
from pharos.agents.sentinel.scan import Candidate, View, scan
from pharos.agents.sentinel.told import Paged

Read = Callable[[Ints, Sequence[str]], pa.Table]
"""Gives these columns of these rows of the portfolio, in their order."""
ReadLots = Callable[[Mapping[str, Ints]], Mapping[str, Lots]]
"""Gives the lots of these rows of each product."""

# A case's details take several times the room of its facts.
_AT_ONCE = 250_000
LOOK_BACK_DAYS = 91


def detect(view: View, paged: Paged, read: Read, lots_of: ReadLots, label: Label) -> list[Finding]:
    """Whatever pages is among these."""
    candidates = [each for product in view.products.values() for each in scan(view, product, paged)]
    return _judged(view, [*candidates, *_by_lot(view, paged, lots_of)], paged, read, label)


def asides(view: View, paged: Paged, read: Read, label: Label) -> list[Finding]:
    """Excesses that are worth a signal and never a page: of prompted reports, and of cases that are not serious."""
    portfolio, candidates = view.portfolio, []
    for product in view.products.values():
        fresh = product.rows[product.fresh]
        if portfolio.prompted(fresh).any():
            candidates += scan(view, product, paged, prompted=True)
        if (portfolio.gravity[fresh] == NON_SERIOUS).any():
            candidates += scan(view, product, paged, least=NON_SERIOUS)
    found = []
    for each in _judged(view, [each for each in candidates if each.passes], paged, read, label):
        serious = int((portfolio.gravity[each.rows] != NON_SERIOUS).sum())
        mild = (
            f"Only {serious:,} of its {len(each.rows):,} recent cases are serious."
            if serious < len(each.rows)
            else None
        )
        if why := each.held_back or mild:
            found.append(replace(each, pages=False, held_back=why, co_suspects=()))
    return found


def looking_back(view: View, loaded: Collection[str]) -> View:
    """These products' baselines as if their last quarter were news, so that the summary can lead with what rises."""
    since, products = view.calendar.cutoff - LOOK_BACK_DAYS, {}
    for name, product in view.products.items():
        recent = (product.day >= since) & (name in loaded)
        products[name] = replace(product, baseline=~recent, fresh=recent, watched_from=since)
    return replace(view, products=products)


def _judged(view: View, candidates: Sequence[Candidate], paged: Paged, read: Read, label: Label) -> list[Finding]:
    rows = rows_by_product((candidate.product.name, candidate.rows) for candidate in candidates)
    return judge(view, candidates, paged, read_facts(view.portfolio, rows, read), label)


def rows_by_product(cases: Iterable[tuple[str, Ints]]) -> dict[str, Ints]:
    rows: dict[str, list[Ints]] = {}
    for name, own in cases:
        rows.setdefault(name, []).append(own)
    return {name: np.unique(np.concatenate(own)) for name, own in rows.items()}


def read_facts(portfolio: Portfolio, rows: Mapping[str, Ints], read: Read) -> dict[str, dict[int, facts.Facts]]:
    found: dict[str, dict[int, facts.Facts]] = {name: {} for name in rows}
    batches = -(-sum(map(len, rows.values())) // _AT_ONCE)
    for n in range(batches):
        # A batch has a slice of each product's time, since cases of one time are stored together.
        some = {name: np.array_split(each, batches)[n] for name, each in rows.items()}
        for name, cases in _read_each(some, read, facts.COLUMNS).items():
            found[name].update(facts.facts_of(portfolio, name, some[name], cases))
    return found


def read_lots(portfolio: Portfolio, read: Read, rows: Mapping[str, Ints]) -> dict[str, Lots]:
    cases = _read_each(rows, read, lots.COLUMNS)
    return {name: lots.lots_of(rows[name], each, portfolio.names[name]) for name, each in cases.items()}


def _by_lot(view: View, paged: Paged, lots_of: ReadLots) -> Iterator[Candidate]:
    recent = {name: lots.recent_evidence(view, product) for name, product in view.products.items()}
    enough = {name: rows for name, rows in recent.items() if len(rows) >= view.settings.min_cases}
    for name, serious in lots_of(enough).items():

        def others(rows: Ints, name: str = name) -> Lots:
            return lots_of({name: rows})[name]

        yield from lots.scan_lots(view, view.products[name], paged, serious, others)


def _read_each(rows: Mapping[str, Ints], read: Read, columns: Sequence[str]) -> dict[str, pa.Table]:
    """One question serves all products. One without rows is left out."""
    rows = {name: own for name, own in rows.items() if len(own)}
    if not rows:
        return {}
    cases, ends = read(np.concatenate(list(rows.values())), columns), np.cumsum([len(own) for own in rows.values()])
    return {name: cases[end - len(own) : end] for (name, own), end in zip(rows.items(), ends.tolist(), strict=True)}
