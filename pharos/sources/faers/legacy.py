"""Until late 2012, openFDA knows a report only by its number, as `5801206-7`, and FDA's quarters by its case."""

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


def twins(store: HeldCases, source: Source, formats: set[str], just_read: pa.Table) -> pa.Table:
    """Tombstones for openFDA's copies of reports that a quarter holds, since only the quarter knows their cases.

    `just_read` has `case_id` and `report_id` of the legacy reports in this ingest, which is not stored yet.
    """
    copies = pa.array([], pa.string())
    if len(just_read) and FORMAT in formats and len(formats) > 1:
        held = store.find(Selection(source.id, until=LAST_DAY, scope="live"), just_read.column_names)
        ids, report_ids = pa.concat_tables([held, just_read]).columns
        numbers = pc.struct_field(pc.extract_regex(ids, _NUMBER_AND_CHECK), "number")
        copies = ids.filter(pc.is_in(numbers, report_ids.drop_null())).unique()
    size = len(copies)
    return pa.table({"case_id": copies, "revision": pa.repeat(DELETED, size), "withdrawn": pa.repeat(True, size)})
