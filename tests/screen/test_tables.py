import csv
import zipfile
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from pharos.common.errors import UsageError
from pharos.common.tables.write import write_table

TEXTS = ["=1+1", "{=SUM(A1)}", "@home", "007", "https://example.org", 'a, "b"\n視力', None]
TABLE = pa.table(
    {
        "text": TEXTS,
        "ic": [-1.5] * 7,
        "day": [date(2026, 5, 4)] * 7,
        "at": [datetime(2026, 5, 4, 6, tzinfo=UTC)] * 7,
        "terms": [["-A", "B"]] * 7,
        "drugs": [[{"name": "X"}]] * 7,
    }
)


def test_a_workbook_holds_text_and_no_formula(tmp_path):
    write_table(TABLE, path := tmp_path / "a.XLSX")
    _, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[0] or None for row in rows] == TEXTS
    assert rows[0][1:3] + rows[0][4:] == [-1.5, date(2026, 5, 4), "-A; B", '[{"name": "X"}]']
    assert b"<f" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_csv_disarms_formulas_and_leaves_numbers(tmp_path):
    write_table(TABLE, path := tmp_path / "a.csv")
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] or None for row in rows] == ["'=1+1", TEXTS[1], "'@home", *TEXTS[3:]]
    assert (rows[0]["ic"], rows[0]["terms"]) == ("-1.5", "'-A; B")


@pytest.mark.parametrize("rows", [0, 70_000])
def test_csv_has_one_header_and_its_rows_in_order(tmp_path, rows):
    write_table(pa.table({"n": pa.arange(0, rows)}), path := tmp_path / "a.csv")
    assert path.read_text().split() == ['"n"', *map(str, range(rows))]


def test_parquet_is_exact(tmp_path):
    write_table(TABLE, path := tmp_path / "a.parquet")
    assert pq.read_table(path).to_pylist() == TABLE.to_pylist()


def test_too_many_rows_for_a_sheet_leave_the_old_file(tmp_path):
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(UsageError, match="parquet"):
        write_table(pa.table({"n": pa.arange(0, 1_048_576)}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
