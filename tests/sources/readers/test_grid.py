import csv
import gzip
import io
from unittest.mock import patch

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from pharos.common.errors import InputError
from pharos.common.tables.read import delimited, read_grid
from pharos.common.tables.read.terms import read_terms

WANTED = {"group": ["fmq"], "term": ["preferred term", "pt"], "scope": ["final class*"]}


def rows(path, **options):
    return [tuple(row.values()) for row in read_grid(path, WANTED, ["term"], **options).to_pylist()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_a_table_as_people_save_it(write, encoding, separator):
    text = 'Queries\r\n\r\n FMQ ,Preferred_Term,\r\nEye, "Sjögren’s" ,\r\n,,\r\n FMQ ,Preferred_Term\r\nSkin\r\n'
    path = write("a.csv.gz", gzip.compress(text.replace(",", separator).encode(encoding)))
    assert rows(path) == [("Eye", "Sjögren’s", None, 4), ("Skin", None, None, 7)]


def test_a_plain_list_keeps_its_commas(write):
    assert read_terms(write("a.txt", "Rash\nEar, nose\n"), ["PT"]) == ["Rash", "Ear, nose"]
    assert read_terms(write("b.txt", "PT\nEar, nose\n"), ["PT"]) == ["Ear, nose"]


def test_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write(0, 0, "Notes")
        book.add_worksheet()
        sheet = book.add_worksheet()
        sheet.write_row(2, 3, ["FMQ", "PT", "Final Classification"])
        sheet.merge_range(3, 3, 4, 3, "Skin")
        sheet.write_column(3, 4, ["Rash", 10037844])
    assert rows(tmp_path / "a.xlsx") == [("Skin", "Rash", None, 4), ("Skin", "10037844", None, 5)]


def test_a_workbook_with_a_stray_cell_in_its_far_corner(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "PT")
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        rows(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("fmq,pt\nA,Ear, nose\n", "line 2: this row has 3 cells"),
        ('fmq,pt\nA,"Rash\nB,Pain\n', "line 2: a quotation mark opens here"),
        ('fmq,pt\nA,"Rash\nB,"Pain"\nC,Cough\n', "line 2: a quotation mark opens here"),
        ("pt,PT\nA,B\n", "line 1: two columns are headed"),
        ("fmq,name\n", "no column was found for term"),
        ("fmq,pt\nA," + "x" * 7_000_000, "line 2: this line is longer than 4 MB"),
        ("fmq,pt\nA," + "x" * 5_000_000 + "\nB,y", "line 2: this row is longer than 4 MB"),
        ('fmq,pt\nA,"' + ("x" * 999 + "\n") * 5_000 + '"\nB,y', "line 2: this row is longer than 4 MB"),
        ('fmq,pt\nA,"x\n' + ("B," + "x" * 997 + "\n") * 5_000, "line 2: a quotation mark opens here"),
        (gzip.compress(b"fmq,pt\nA,B\n")[:-9], "cut short"),
        (b"PK\x03\x04 and no more", "cut short"),
        (b"PAR1 and no more", "cannot be read"),
    ],
    ids=range(12),
)
def test_refusals(write, content, cause):
    with pytest.raises(InputError, match=cause):
        rows(write("a.csv", content))


@given(st.lists(st.tuples(*[st.text('ab," \né', max_size=6)] * 2), max_size=12), st.integers(1, 60))
def test_any_cells_come_back_with_their_lines(tmp_path_factory, cells, block):
    text, expected = io.StringIO(), []
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["fmq", "pt"])
    for group, term in cells:
        if (group + term).strip():
            expected.append((group.strip() or None, term.strip() or None, None, text.getvalue().count("\n") + 1))
        writer.writerow([group, term])
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    path.write_text(text.getvalue(), "utf-8")
    with patch.object(delimited, "_BLOCK", block):
        assert rows(path) == expected
