"""Until late 2012, openFDA knows a report only by its number, as `5801206-7`, and FDA's quarters by its case."""

from collections.abc import Sequence
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.revision import DELETED
from pharos.records.cases.selection import Selection
from pharos.records.source import Source
from pharos.sources.faers.quarters import FORMAT
from pharos.store.held import HeldCases

LAST_DAY = date(2012, 12, 31)
_NUMBER_AND_CHECK = r"^(?P<number>\d+)-[\dX]$"


def twins(store: HeldCases, source: Source, just_read: Sequence[pa.Array]) -> pa.Table:
    """Tombstones for openFDA's copies of reports that a quarter holds, since only the quarter knows their cases.

    `just_read` has the numbers of the legacy reports in this ingest, also those that a later version has replaced.
    """
    copies = pa.array([], pa.string())
    formats = {extract.format for extract in (*source.extracts, *source.unfinished)}
    if any(map(len, just_read)) and FORMAT in formats and len(formats) > 1:
        held = store.find(Selection(source.id, until=LAST_DAY, scope="live"), ["case_id", "report_id"])
        numbers = pc.struct_field(pc.extract_regex(held["case_id"], _NUMBER_AND_CHECK), "number")
        in_quarters = pa.chunked_array([*held["report_id"].chunks, *just_read], pa.string()).drop_null()
        copies = held["case_id"].filter(pc.is_in(numbers, in_quarters))
    size = len(copies)
    return pa.table({"case_id": copies, "revision": pa.repeat(DELETED, size), "withdrawn": pa.repeat(True, size)})
