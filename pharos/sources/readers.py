"""The formats, in the order in which they are offered the files."""

from pharos.sources.extract import Reader
from pharos.sources.faers.reader import faers_extracts
from pharos.sources.icsr.reader import report_extracts
from pharos.sources.tabular.reader import table_extracts
from pharos.sources.vaers.reader import vaers_extracts

READERS: list[Reader] = [
    faers_extracts,
    vaers_extracts,
    report_extracts,
    table_extracts,
]
FORMATS = "FAERS ASCII, VAERS, openFDA JSON, E2B XML, a EudraVigilance listing or a table of cases"
