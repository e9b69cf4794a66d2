"""From a source's store to the arrays that detection works on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.sentinel.background import GRAVITIES, Background, tally
from pharos.agents.sentinel.calendar import Ints, day_numbers, quarter_numbers
from pharos.agents.sentinel.mentions import Mentions
from pharos.agents.sentinel.portfolio import BANDS, COLUMNS, LATENESS_COLUMNS, Portfolio
from pharos.agents.sentinel.reactions import Reactions
from pharos.common.errors import EngineError
from pharos.records.cases import selection as words
from pharos.records.cases.selection import AnyOf, Dimension, Selection
from pharos.records.signal import Level
from pharos.store.dataset import Dataset

_SERIOUS = AnyOf("seriousness", [words.SERIOUS, words.FATAL])
_VALUES = {
    "age_band": pa.array([*words.AGE_BANDS, words.UNKNOWN_AGE]),
    "seriousness": pa.array([words.NON_SERIOUS, words.SERIOUS, words.FATAL]),
}
_NEWEST_FIRST = [("report_date", "descending"), ("case_id", "ascending")]


def reactions_of(dataset: Dataset) -> Reactions:
    """A narrative may name a grave condition that no case has been coded with yet."""
    vocabulary, stored = dataset.vocabulary, dataset.stored_terms
    uncoded = (vocabulary.grave_terms | vocabulary.designated).difference(stored)
    terms = stored | {term: [term] for term in sorted(uncoded)}
    groups = {
        name: [s for term in sorted(members) for s in terms.get(term, ())]
        for name, members in vocabulary.groups.items()
    }
    return Reactions(terms, {name: members for name, members in groups.items() if members}, vocabulary)


def portfolio_columns(dataset: Dataset, products: Mapping[str, AnyOf]) -> list[str]:
    """Lateness is a sign of a lawsuit only where the source does not name lawyers."""
    lawyers = "LW" in dataset.count(dataset.everything, "reporter", keep=True)["reporter"].to_pylist()
    names = (product.column for product in products.values())
    return list(dict.fromkeys([*COLUMNS, *names, *(() if lawyers else LATENESS_COLUMNS)]))


def load_portfolio(
    dataset: Dataset, selection: Selection, products: Mapping[str, AnyOf], *, narratives: bool
) -> tuple[Portfolio, Mentions]:
    """The products' live cases, and with `narratives` every serious case that has one."""
    columns, live = portfolio_columns(dataset, products), replace(selection, scope="live")
    narrated = dataset.find(narrated_serious(selection), [*columns, "narrative"], None if narratives else 0)
    parts = []
    for column in sorted({names.column for names in products.values()}):
        wanted = AnyOf(
            column, (value for names in products.values() if names.column == column for value in names.values)
        )
        parts.append(dataset.find(live.where(wanted), columns))
        live = live.without(wanted)
    table = pa.concat_tables(parts)
    if len(narrated) or len(parts) > 1:
        others = narrated.filter(pc.invert(pc.is_in(narrated["case_id"], table["case_id"]))).select(table.column_names)
        table = pa.concat_tables([table, others]).sort_by(_NEWEST_FIRST)
    portfolio = Portfolio(table, products, reactions_of(dataset))
    return portfolio, mentions_in(portfolio, narrated)


def narrated_serious(selection: Selection) -> Selection:
    return replace(selection, narrated=True).where(_SERIOUS)


def mentions_in(portfolio: Portfolio, narrated: pa.Table) -> Mentions:
    return Mentions(portfolio, portfolio.places(narrated["case_id"]), narrated["narrative"])


def load_background(dataset: Dataset, selection: Selection, reactions: Reactions) -> Background:
    keep = selection == dataset.everything
    count = partial(dataset.count, selection, keep=keep)
    strata = count("age_band", "quarter", "seriousness")
    quarters = np.unique(quarter_numbers(day_numbers(strata["quarter"])))

    def places(counts: pa.Table, name: Dimension) -> Ints:
        if name == "quarter":
            return np.searchsorted(quarters, quarter_numbers(day_numbers(counts[name])))
        return np.asarray(pc.index_in(counts[name], _VALUES[str(name)]), np.int64)

    def summed(shape: tuple[int, ...], counts: pa.Table, *by: Dimension, first: Sequence[Ints] = ()) -> Ints:
        where = (places(counts, name) for name in (*by, "seriousness"))
        return tally((*shape, GRAVITIES), *first, *where, weights=np.asarray(counts["cases"]))

    def by_reaction(name: Dimension, size: int, everyone: Ints) -> Ints:
        found = np.zeros((len(reactions), size, GRAVITIES), np.int64)
        level: Level
        for level in ("term", "group"):
            counts = dataset.count_reactions(selection, level, name, "seriousness", keep=keep)
            found += summed((len(reactions), size), counts, name, first=[reactions.numbers(level, counts["reaction"])])
        found[reactions.deaths, :, -1] = everyone[:, -1]
        return found

    in_band = summed((BANDS,), count("age_band", "seriousness"), "age_band")
    in_stratum = summed((BANDS, len(quarters)), strata, "age_band", "quarter")
    by_band = by_reaction("age_band", BANDS, in_band)
    by_quarter = by_reaction("quarter", len(quarters), in_stratum.sum(axis=0))
    return Background(reactions, quarters, by_band, by_quarter, in_band, in_stratum)


def read_rows(dataset: Dataset, portfolio: Portfolio, rows: Ints, columns: Sequence[str]) -> pa.Table:
    ids = portfolio.table["case_id"].take(rows)
    cases = dataset.cases(pc.unique(ids).to_pylist(), ["case_id", *columns])
    places = pc.index_in(ids, cases["case_id"])
    if places.null_count:
        raise EngineError("Cases were withdrawn while they were being read. Try again when the ingest has ended.")
    return cases.take(places)
