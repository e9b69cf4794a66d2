"""Tables as downloads, with their source, cut-off, filters and warnings."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import pyarrow as pa
from fastapi import Response

from pharos.common.tables.write import write_table
from pharos.console.pages import download
from pharos.records.source import Source

TableFormat = Literal["csv", "xlsx", "parquet"]


def basis(source: Source, filters: str, caveats: Sequence[str]) -> dict[str, str]:
    cut = {"source": source.id, "cutoff": str(source.cutoff or ""), "data_cut": source.data_cut}
    return cut | {"filters": filters, "caveats": " ".join(caveats)}


def download_table(table: pa.Table, stem: str, format: TableFormat, about: Mapping[str, str] | None = None) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{stem}.{format}")
        write_table(table, path, about)
        return download(path.read_bytes(), path.name)
