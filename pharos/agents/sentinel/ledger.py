"""Between the stored record of told cases and the portfolio's rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np
import pyarrow as pa

from pharos.agents.sentinel.arrivals import Arrivals, Known, news_days
from pharos.agents.sentinel.calendar import Mask, day_number
from pharos.agents.sentinel.portfolio import FATAL, Portfolio
from pharos.records.told import CaseState, Told, ToldCases, Way

_STATES: tuple[CaseState, ...] = get_args(CaseState)


class Entries(NamedTuple):
    """What the ledger holds of one product's live cases, by its rows."""

    known: Known
    # It was in a notice or a baseline with its event, and with its death.
    told_marked: Mask
    told_fatal: Mask


def entries(portfolio: Portfolio, ledger: Sequence[Told]) -> dict[str, Entries]:
    batches = [(told, cases) for told in ledger for cases in told.cases if cases.drug in portfolio.rows]
    sizes = [len(cases.case_ids) for _, cases in batches]
    rows = portfolio.places(pa.array([id for _, cases in batches for id in cases.case_ids], pa.string()))
    products = {name: n for n, name in enumerate(portfolio.rows)}
    about = [
        (
            products[c.drug],
            _STATES.index(c.state),
            c.history,
            c.marked,
            c.way != "review",
            *map(day_number, (t.since, t.until)),
        )
        for t, c in batches
    ]
    product, gravity, history, marked, seen, since, until = np.repeat(
        np.array(about, np.int32).reshape(-1, 7), sizes, 0
    ).T
    received = portfolio.received[rows] if len(portfolio) else rows
    day = np.where(history, np.minimum(received, until), news_days(received, since, until))
    # Each case is left with the first entry of its gravest state.
    order = np.lexsort((-np.arange(len(rows)), gravity, product))
    found = {}
    for (name, own), mine in zip(
        portfolio.rows.items(), np.split(order, np.searchsorted(product[order], range(1, len(products)))), strict=True
    ):
        mine = mine[np.isin(rows[mine], own, kind="table")]
        places, known = np.searchsorted(own, rows[mine]), Known.none(len(own))
        for column, values in zip(known, (gravity, day, history), strict=True):
            column[places] = values[mine]
        told = (np.bincount(places, kind[mine] & seen[mine], len(own)) > 0 for kind in (marked, gravity == FATAL))
        found[name] = Entries(known, *told)
    return found


def untold(tonight: Arrivals, before: Entries, marked: Mask) -> Mask:
    return tonight.graver | (marked & ~before.told_marked)


def batches(
    portfolio: Portfolio, name: str, tonight: Arrivals, new: Mask, marked: Mask, noticed: Mask
) -> Iterator[ToldCases]:
    """Tonight's entries for one product."""
    ways: dict[Way, Mask] = {"baseline": tonight.baseline, "notice": noticed, "review": ~(tonight.baseline | noticed)}
    kinds = 4 * portfolio.gravity[tonight.rows] + 2 * marked + tonight.known.history
    for way, among in ways.items():
        for kind in np.unique(kinds[new & among]).tolist():
            ids = portfolio.ids(tonight.rows[new & among & (kinds == kind)])
            yield ToldCases(
                drug=name, way=way, state=_STATES[kind // 4], marked=kind & 2 > 0, history=kind & 1, case_ids=ids
            )


def never_told(portfolio: Portfolio, ledger: Sequence[Told], marked: Mapping[str, Mask]) -> dict[str, int]:
    """For each product that has any: how many of its fatal or marked cases are in no notice and no baseline."""
    missed = {
        name: int(
            (
                ((portfolio.gravity[portfolio.rows[name]] == FATAL) & ~own.told_fatal)
                | (marked[name] & ~own.told_marked)
            ).sum()
        )
        for name, own in entries(portfolio, ledger).items()
    }
    return {name: cases for name, cases in missed.items() if cases}
