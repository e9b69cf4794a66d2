"""Which rows a higher revision has replaced."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb
import pyarrow as pa

from pharos.common.errors import EngineError

# Past this, DuckDB spills to disk.
_MEMORY_LIMIT = "1500MB"


def outranked(segments: Sequence[Path], superseded: Sequence[Path], arrived: Sequence[Path]) -> pa.Table:
    """The keys of rows that are no longer current, now that `arrived` are among the segments."""
    files = {"segments": segments, "arrived": arrived} | ({"superseded": superseded} if superseded else {})
    query = f"""
        WITH rivals AS MATERIALIZED (
            FROM (SELECT (file_index::BIGINT << 32) + file_row_number AS row_key, case_id, revision
                  FROM read_parquet($segments))
            {"ANTI JOIN read_parquet($superseded) USING (row_key)" if superseded else ""}
            SEMI JOIN read_parquet($arrived) USING (case_id))
        SELECT row_key FROM rivals
        WHERE case_id IN (SELECT case_id FROM rivals GROUP BY case_id HAVING count(*) > 1)
        QUALIFY row_number() OVER (PARTITION BY case_id ORDER BY revision DESC, row_key DESC) > 1
        ORDER BY row_key"""
    with (
        tempfile.TemporaryDirectory(prefix="pharos-") as spill,
        duckdb.connect(config={"memory_limit": _MEMORY_LIMIT, "temp_directory": spill}) as db,
    ):
        db.execute("SET enable_external_file_cache = false; SET enable_progress_bar = false")
        try:
            return db.sql(query, params={name: list(map(str, paths)) for name, paths in files.items()}).to_arrow_table()
        except (duckdb.IOException, duckdb.InvalidInputException, duckdb.OutOfMemoryException) as error:
            raise EngineError(f"Cannot read the cases in {segments[0].parent}: {error}") from error
