"""The categories and periods of cases, worked out from their stored columns."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.selection import AGE_BANDS, AGE_EDGES, PERIODS, SERIOUSNESS, UNKNOWN_AGE


def age_band(age_years: pa.Array) -> pa.DictionaryArray:
    years = np.asarray(age_years.fill_null(np.nan))
    places = np.where(np.isnan(years), len(AGE_BANDS), np.digitize(years, AGE_EDGES[1:]))
    return pa.DictionaryArray.from_arrays(places.astype(np.int32), [*AGE_BANDS, UNKNOWN_AGE])


def seriousness(outcomes: pa.Array, serious: pa.Array) -> pa.DictionaryArray:
    places = np.where(np.asarray(serious.fill_null(True)), 1, 2).astype(np.int32)
    died = pc.is_in(pc.list_flatten(outcomes), pa.array(["DE"]))
    places[np.asarray(pc.list_parent_indices(outcomes).filter(died))] = 0
    return pa.DictionaryArray.from_arrays(places, SERIOUSNESS)


def _period(unit: str) -> Callable[[pa.Array], pa.DictionaryArray]:
    def first_days(report_date: pa.Array) -> pa.DictionaryArray:
        days = report_date.dictionary_encode()
        return pc.floor_temporal(days.dictionary, unit=unit).dictionary_encode().take(days.indices)

    return first_days


WORKED_OUT: dict[str, tuple[Callable[..., pa.DictionaryArray], tuple[str, ...]]] = {
    "age_band": (age_band, ("age_years",)),
    "seriousness": (seriousness, ("outcomes", "serious")),
    **{unit: (_period(unit), ("report_date",)) for unit in PERIODS},
}
"""By category or period: the function that computes it, and the stored columns to pass to it as unchunked arrays."""


def worked_out(cases: pa.RecordBatch, name: str) -> pa.Array:
    """A category or period as text, which Elasticsearch stores: ES|QL groups quickly only by stored fields."""
    function, columns = WORKED_OUT[name]
    return function(*(cases[column] for column in columns)).dictionary_decode().cast(pa.string())
