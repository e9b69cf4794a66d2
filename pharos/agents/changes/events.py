"""Events: a version of a case, a product and a subject. Each is dated by the version that first showed it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.changes.versions import FATAL, SERIOUS, Membership, ProductNames, Runs, Versions
from pharos.agents.sentinel.calendar import QUARTER_DAYS
from pharos.agents.sentinel.subjects import ANY_REACTION, FIRST_LOT, lot_number
from pharos.agents.sentinel.totals import (
    FIRST_DAY,
    LAST_DAY,
    ONE_CASE,
    SUBJECT_BITS,
    WHOLE_SOURCE,
    Entries,
    Flag,
    Population,
    series_number,
)
from pharos.common.arrays import Ints, Mask, firsts, list_items, unique
from pharos.records.cases.codes import PROFESSIONALS
from pharos.records.cases.profile import lots_of, names_in

_NEVER = np.iinfo(np.int64).max
_SUBJECT = (1 << SUBJECT_BITS) - 1


class Events(NamedTuple):
    row: Ints
    product: Ints
    subject: Ints
    in_view: Ints
    # For each gravity: the row of the case's first version that had this product and subject, and was that grave.
    first: Ints

    def where(self, kept: Mask) -> "Events":
        places = np.flatnonzero(kept)
        return Events._make(column.take(places, axis=-1) for column in self)


def members_of(versions: Versions, names: ProductNames) -> Membership:
    """Each live version's products, among them the whole source."""
    watched, rows = names.members({name: versions.column(name) for name in names.columns}), np.arange(len(versions))
    source = (rows, np.full_like(rows, WHOLE_SOURCE), np.zeros_like(rows))
    row, product, in_view = (np.concatenate(each) for each in zip(source, watched, strict=True))
    return Membership(*(each[versions.live[row]] for each in (row, product, in_view)))


def events_of(versions: Versions, members: Membership, subjects: Ints, lots: Ints | None = None) -> Events:
    """`subjects` is as from `Subjects.of_cases`, and `lots` as from `lot_subjects`."""
    sizes = np.bincount(subjects >> SUBJECT_BITS, minlength=len(versions))
    member, places = list_items(sizes, members.row)
    subject = subjects[places] & _SUBJECT
    if lots is not None:
        member, subject = np.concatenate([member, lots >> SUBJECT_BITS]), np.concatenate([subject, lots & _SUBJECT])
    row, product, in_view = (each[member] for each in members)
    first = np.where(versions.gravity[row] >= np.arange(FATAL + 1)[:, None], row, _NEVER)
    if len(followed := np.flatnonzero(~(versions.is_first & versions.is_last)[row])):
        pair, case = series_number(product[followed], subject[followed], 0), versions.case[row[followed]]
        order = np.lexsort((pair, case))
        begins = firsts(pair[order], case[order])
        earliest = np.minimum.reduceat(first[:, followed[order]], np.flatnonzero(begins), axis=1)
        first[:, followed[order]] = earliest[:, np.cumsum(begins) - 1]
    return Events(row, product, subject, in_view, first)


def with_any_reaction(versions: Versions, subjects: Ints) -> Ints:
    return np.sort(np.concatenate([subjects, np.arange(len(versions)) << SUBJECT_BITS | ANY_REACTION]), kind="stable")


def lot_subjects(versions: Versions, members: Membership, names: ProductNames) -> Ints:
    """Each lot that a version gives for a watched product that it suspects, as `member << SUBJECT_BITS | subject`."""
    rows, drugs, lots = lots_of(versions.column("drugs"))
    given = names.members({column: names_in(drugs, column) for column in names.columns})
    member = pc.index_in(rows[given.row] << 32 | given.product, pa.array(members.row << 32 | members.product))
    coded = lots.take(given.row).filter(member.is_valid()).dictionary_encode()
    numbers = np.array([lot_number(lot) for lot in coded.dictionary.to_pylist()], np.int64)
    return unique(np.asarray(member.drop_null(), np.int64) << SUBJECT_BITS | numbers[np.asarray(coded.indices)])


class Counted(NamedTuple):
    entries: Entries
    # The rows `product`, `subject`, `population` and `day`: of the last run's news, and of the end of its baseline.
    new: Ints
    looked_back: Ints


def counted(versions: Versions, events: Events, runs: Runs, horizon: int, flags: int = 0) -> Iterator[Counted]:
    """What the events add to the totals and take from them, for each population. Days before `horizon` are one."""
    changed = (versions.sign != 0) & versions.complete
    timely = changed & ~versions.prompted
    professional = pc.is_in(versions.column("reporter"), pa.array(PROFESSIONALS))
    populations = {
        Population.REPORTS: changed,
        Population.SERIOUS: timely & (versions.gravity >= SERIOUS),
        Population.FATAL: timely & (versions.gravity == FATAL),
        Population.PROFESSIONAL: timely & (versions.gravity >= SERIOUS) & np.asarray(professional),
    }
    for population, among in populations.items():
        if among.any() or population == Population.REPORTS:
            yield _counted(versions, events.where(among[events.row]), population, runs, horizon, flags)


def _counted(
    versions: Versions, events: Events, population: Population, runs: Runs, horizon: int, flags: int
) -> Counted:
    row, product, subject, in_view, _ = events
    gravity = SERIOUS if population == Population.PROFESSIONAL else population
    first, watched, volume = events.first[gravity], product != WHOLE_SOURCE, subject == ANY_REACTION
    day, run = versions.day[first].clip(FIRST_DAY + QUARTER_DAYS, LAST_DAY - 1), versions.run[first]
    history = versions.history[first] | (run < in_view)
    # A baseline's last quarter keeps its cases, so that its summary can lead with what is rising.
    recent = day >= runs.watched_from[product] - QUARTER_DAYS
    named = watched & (recent | ~history) & (day >= horizon)
    # Fewer distinct days make smaller totals.
    step = np.where(watched, 7, QUARTER_DAYS)
    day = np.where(named, day, np.where((day >= horizon) | volume, day // step * step, FIRST_DAY))
    weight = versions.sign[row] * np.where(volume, ONE_CASE, versions.weight[row])
    ids = versions.column("case_id").take(pa.array(row, mask=~named))
    marks = (flags | history * Flag.HISTORY.value).astype(np.int8)
    by_day = Entries(series_number(product, subject, population) + day, weight, marks, ids)

    # Patients are compared by age. Only a product's whole volume and its lots' reports need that for each day.
    is_lot = subject >= FIRST_LOT
    aged = np.flatnonzero(volume | (is_lot == (population == Population.REPORTS)))
    key = series_number(product[aged], subject[aged], population, versions.band[row[aged]])
    key += np.where((volume | is_lot)[aged], day[aged], FIRST_DAY)
    by_age = Entries(key, weight[aged], marks[aged], ids.take(pa.array(aged, mask=~volume[aged])))

    entering = named & (weight > 0)
    new, looked_back = (
        np.array([product[kept], subject[kept], np.full(kept.sum(), population), day[kept]])
        for kept in (entering & ~history & (run == runs.last), entering & history & (in_view == runs.last))
    )
    return Counted(Entries.joined([by_day, by_age]), new, looked_back)
