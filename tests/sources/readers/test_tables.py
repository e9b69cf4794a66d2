"""A team's own table, and line listings."""

import random
from datetime import date

import pytest

from pharos.common.errors import UsageError
from pharos.sources.tabular import spill
from pharos.sources.tabular.dates import Dates
from tests.support.formats import invented, listing_rows, table_rows, write_rows


def drugs(case):
    return [(drug["role"], drug["name"], drug["ingredients"]) for drug in case["drugs"]]


def test_one_row_for_each_case(stored, write):
    text = """Case No,Drugs,Role,Active ingredient,Reactions,Concomitant,Age,Sex,Country,Serious,Outcome
A-1,Ozempic; Lipitor,suspect;concomitant,semaglutide;atorvastatin,Nausea|Rash,Aspirin,6 months,Female,Namibia,Yes,Fatal
A-2,Janumet,,metformin;sitagliptin,"Ear, nose and throat infection",n/a,"45,5",?,NA,no,Recovered
A-3,Aquoral [glycerol;silica],,,,,old,,,,
Total,3,,,3,,,,,,
"""
    cases = stored(write("a.csv", text))
    assert drugs(cases["A-1"]) == [
        ("S", "OZEMPIC", "SEMAGLUTIDE"),
        ("C", "LIPITOR", "ATORVASTATIN"),
        ("C", "ASPIRIN", None),
    ]
    assert drugs(cases["A-2"]) == [("S", "JANUMET", "METFORMIN\\SITAGLIPTIN")]
    assert drugs(cases["A-3"]) == [("S", "AQUORAL [GLYCEROL;SILICA]", None)]
    assert [
        [case[key] for key in ("terms", "age_years", "sex", "country", "serious", "outcomes")]
        for case in cases.values()
    ] == [
        [["NAUSEA", "RASH"], 0.5, "F", "NA", True, ["DE"]],
        [["EAR, NOSE AND THROAT INFECTION"], 45.5, None, None, False, []],
        [[], None, None, None, None, []],
    ]
    assert [(note.line, note.why) for note in stored.funnel.lines_set_aside] == [
        (5, "the row is not a case"),
        (3, "the country is taken to be missing, and not to be a code"),
        (4, "the age is not understood, and is left empty"),
    ]


def test_a_column_map_and_a_source(stored, write):
    path = write("a.txt", "Fall;Mittel;Wirkung;Eingang;Date\n7.0;A, B;Übelkeit, Rash;03.04.2026;x\n", "cp1252")
    columns = {"case_id": "fall", "drug": "Mittel", "reaction": "Wirkung", "date": "Eingang"}
    case = stored(path, table={"columns": columns, "list_separator": ","}, sources={"default": "hospital"})["7"]
    assert (case["suspect_drugs"], case["terms"], case["report_date"]) == (
        ["A", "B"],
        ["ÜBELKEIT", "RASH"],
        date(2026, 4, 3),
    )
    assert stored.funnel.sources[0].name == "hospital"


def test_a_large_table_in_any_order(stored, tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "_IN_MEMORY", 50_000)
    monkeypatch.setattr("pharos.common.tables.read.delimited._BLOCK", 20_000)
    header, *rows = table_rows(invented(200))
    random.Random(1).shuffle(rows)
    cases = stored(write_rows([header, *rows], tmp_path / "a.csv"))
    assert stored.funnel.reports == 200
    for case in reversed(list(invented(200))):
        if case["version"] == cases[case["case_id"]]["version"]:
            assert set(cases.pop(case["case_id"])["terms"]) == {each["term"].upper() for each in case["reactions"]}
    assert not cases


def dated(*dates):
    return "case_id,drug,reaction,date\n" + "".join(f"{n},A,Rash,{day}\n" for n, day in enumerate(dates))


@pytest.mark.parametrize(
    ("dates", "settings", "month"),
    [
        (["03/04/2026", "25/04/2026"], {}, 4),
        (["03/04/2026", "4/25/26"], {}, 3),
        (["03/04/2026"], {"date_order": "month-first"}, 3),
    ],
)
def test_the_order_of_a_date_comes_from_the_file_or_the_settings(stored, write, dates, settings, month):
    assert stored(write("a.csv", dated(*dates)), table=settings)["0"]["report_date"].month == month


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-09",
        "20240309.0",
        "2024/3/9",
        "2024-03-09T23:30:00-05:00",
        "9-Mar-24",
        "09MAR2024:00:00:00",
        "March 9, 2024 1:05 PM",
        "45360",
    ],
)
def test_spellings_of_a_date(text):
    assert Dates("a.csv", None).day(text) == date(2024, 3, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dated("04/04/2026", "03/04/2026"), "line 3: this date could be day-first or month-first"),
        (dated("25/04/2026", "04/25/2026"), "line 2: this date has the day first, and the one in line 3"),
        (dated("2026-04-01", "2026-02-30"), "line 3: the date must be a whole date"),
        ("case_id,drug,reaction,role\n1,A,Rash,maybe\n", "line 2: the role must be"),
        ("case_id,drug,reaction,role\n1,A;B;C,Rash,PS;C\n", "line 2: this row does not have as many roles"),
        ('case_id,drug,reaction\n1,A,"Rash, Nausea"\n', "line 2: this reaction has a comma"),
        ("case_id,drug,reaction\n1.23E+11,A,Rash\n", "line 2: a spreadsheet has rounded"),
        ("case_id,drug,reaction\n1,A,Rash\n,A,Pain\n,A,Cough\n", "line 3: 2 rows have no case id"),
        ("case_id,drug,symptom\n1,A,Rash\n", r"no column was found for reaction.*\[table.columns\]"),
    ],
)
def test_refusals(stored, write, text, cause):
    with pytest.raises(UsageError, match=cause):
        stored(write("a.csv", text))


def test_a_case_without_a_date_is_kept_and_reported(stored, write):
    assert len(stored(write("a.csv", dated("2026-04-01", "n/a")))) == 2
    assert [(note.line, "no receipt date" in note.why) for note in stored.funnel.lines_set_aside] == [(3, True)]


def test_a_listing_in_a_workbook_with_an_item_cut_short(stored, tmp_path):
    header, *rows = listing_rows(invented(3))
    rows[-1][2:] = ["Rash (2d - Fatal - Results in Death),\n\nNausea (n/a - Unk", "[A, B, LIPOSOMAL, A] (I - Pai"]
    cases = stored(write_rows([["Line listing"], [], header, *rows], tmp_path / "a.xlsx"))
    case = cases["EU-10000002"]
    assert (len(cases), sorted(case["terms"]), case["outcomes"]) == (3, ["NAUSEA", "RASH"], ["DE"])
    assert drugs(case) == [("S", "A\\B", "A\\B")]
    assert [note.line for note in stored.funnel.lines_set_aside] == [7, 7]
