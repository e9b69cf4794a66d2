import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook

from pharos.common.tables.write import write_table


def test_a_table_says_where_it_came_from(tmp_path):
    table, about = pa.table({"source": ["own"], "cases": [3]}), {"source": "own", "filters": "=sex F"}
    for ending in ("csv", "parquet", "xlsx"):
        write_table(table, tmp_path / f"a.{ending}", about)
    assert (tmp_path / "a.csv").read_text().splitlines() == ['"source","cases","filters"', '"own",3,"\'=sex F"']
    assert pq.read_schema(tmp_path / "a.parquet").metadata[b"filters"] == b"=sex F"
    book = CalamineWorkbook.from_path(tmp_path / "a.xlsx")
    assert book.get_sheet_by_name("About").to_python() == [["source", "own"], ["filters", "=sex F"]]
