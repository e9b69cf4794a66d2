"""Cases that formats 1 and 2 stored, in which a term such as Death did not make a case fatal."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from pharos.records.cases.codes import DEATH_TERMS
from pharos.records.cases.derive import fatal_by_term
from pharos.records.cases.schema import CASE
from pharos.records.cases.selection import CURRENT, AnyOf, Selection
from pharos.store.engines.base import LEFT_OUT, CaseFile, CaseStore
from pharos.store.engines.embedded.segments import write_cases


def with_deaths(cases: pa.Table) -> pa.Table:
    mended = fatal_by_term(*(cases[name].combine_chunks() for name in ("terms", "outcomes", "serious")))
    return pa.table({name: mended.get(name, cases[name]) for name in cases.column_names})


def mend_deaths(store: CaseStore, source: str, data_folder: Path | None) -> None:
    """Each keeps its position, since nothing new was reported."""
    wrong = Selection(source, scope="live").where(AnyOf("terms", DEATH_TERMS)).without(AnyOf("outcomes", ["DE"]))
    if not (parts := list(store.batches(wrong, [*CASE.names, "position"]))):
        return
    cases = with_deaths(pa.concat_tables(parts).sort_by("position"))
    with tempfile.TemporaryDirectory(dir=data_folder if data_folder and data_folder.exists() else None) as folder:
        path = Path(folder, "cases.parquet")
        write_cases(cases.select(CASE.names), path)
        file = CaseFile(path, np.asarray(cases["position"]), np.full(len(cases), CURRENT, np.int32))
        store.add(source, [file], pa.table({"case_id": cases["case_id"], "replaced_at": [LEFT_OUT] * len(cases)}))
