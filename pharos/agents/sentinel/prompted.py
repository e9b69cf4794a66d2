"""Reports that a lawsuit or publicity brought in. They are counted, but are no evidence for a page."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.agents.sentinel.calendar import UNDATED, day_numbers
from pharos.agents.sentinel.constants import LATE_DAYS
from pharos.common.arrays import Ints, Mask

PROMPTED_COLUMNS = ("report_date", "reporter", "event_date", "therapies.end")


def prompted(cases: pa.Table) -> dict[str, Mask]:
    """The rows of `lawyers` and of `late` reports. `cases` has `PROMPTED_COLUMNS`."""
    lawyers = np.asarray(pc.equal(cases["reporter"], "LW").fill_null(False))
    return {"lawyers": lawyers, "late": (_days_to_receipt(cases) > LATE_DAYS) & ~lawyers}


def _days_to_receipt(cases: pa.Table) -> Ints:
    """From the event or, with no date for that, from the end of all therapy. Negative where unknown."""
    therapies = cases["therapies"].combine_chunks()
    ends, ended = _latest_days(therapies.flatten().field("end")), np.full(len(cases), UNDATED)
    # A therapy without an end may be going on.
    np.maximum.at(ended, np.asarray(pc.list_parent_indices(therapies)), np.where(ends == UNDATED, -UNDATED, ends))
    event = np.where((days := _latest_days(cases["event_date"])) == UNDATED, ended, days)
    return np.where(event == UNDATED, -1, day_numbers(cases["report_date"]) - event)


def _latest_days(dates: pa.Array | pa.ChunkedArray) -> Ints:
    """About the last day that a whole or partial date can mean."""
    whole = pc.binary_join_element_wise(dates, pc.if_else(pc.equal(pc.binary_length(dates), 4), "-12-28", "-28"), "")
    parsed = pc.strptime(pc.utf8_slice_codeunits(whole, 0, len("2024-03-09")), "%Y-%m-%d", "s", error_is_null=True)
    return day_numbers(parsed.cast(pa.date32()))
