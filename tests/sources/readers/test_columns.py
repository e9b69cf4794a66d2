"""Every column of a table, under the name that the manual gives it."""

import re
from collections import Counter
from datetime import date
from pathlib import Path

import pytest

from pharos.common.resources import ingest_data
from pharos.sources.ingest import ingest
from tests.support.formats import write_rows

# A cell, where it must show in the case, and as what.
COLUMNS = {
    "case_id": ("K-1", "case_id", "K-1"),
    "drug": ("Ozempic", "drugs.name", "OZEMPIC"),
    "reaction": ("Rash", "reactions.term", "RASH"),
    "date": ("2026-04-03", "report_date", date(2026, 4, 3)),
    "latest_date": ("2026-04-09", "latest_date", date(2026, 4, 9)),
    "version": ("Follow-up 2", "version", 2),
    "role": ("interacting", "drugs.role", "I"),
    "suspected": ("no", "drugs.role", "C"),
    "ingredients": ("semaglutide", "drugs.ingredients", "SEMAGLUTIDE"),
    "indication": ("Obesity", "indications.term", "OBESITY"),
    "route": ("oral", "drugs.route", "oral"),
    "dose": ("1 mg", "drugs.dose_text", "1 mg"),
    "lot": ("007", "drugs.lot", "007"),
    "start_date": ("2026-03", "therapies.start", "2026-03"),
    "end_date": ("2026-03-09", "therapies.end", "2026-03-09"),
    "dechallenge": ("yes", "drugs.dechallenge", "Y"),
    "rechallenge": ("no", "drugs.rechallenge", "N"),
    "concomitant": ("Aspirin", "drugs.role", "C"),
    "serious": ("no", "serious", False),
    "outcome": ("HO; Disabling", "outcomes", ["HO", "DS"]),
    "death": ("yes", "outcomes", ["DE"]),
    "death_date": ("2026-04-01", "outcomes", ["DE"]),
    "life_threatening": ("yes", "outcomes", ["LT"]),
    "hospitalised": ("yes", "outcomes", ["HO"]),
    "disabled": ("yes", "outcomes", ["DS"]),
    "congenital_anomaly": ("yes", "outcomes", ["CA"]),
    "reaction_outcome": ("Resolved", "reactions.outcome", "recovered"),
    "reaction_serious": ("yes", "reactions.serious", True),
    "listed": ("Unlisted", "reactions.listed", False),
    "related": ("Possible", "reactions.related", True),
    "organ_class": ("Eye disorders", "reactions.organ_class", "Eye disorders"),
    "report_kind": ("Non-interventional study", "report_kind", "solicited"),
    "company_case_id": ("ACM-7", "sender_case_id", "ACM-7"),
    "age": ("54", "age_years", 54),
    "age_unit": ("months", "age_years", 4.5),
    "sex": ("Female", "sex", "F"),
    "weight": ("70", "weight_kg", 70),
    "country": ("Japan", "country", "JP"),
    "event_date": ("3 Apr 2026", "event_date", "2026-04-03"),
    "reporter": ("Physician", "reporter", "MD"),
    "sender": ("Acme", "sender", "Acme"),
    "narrative": ("Fell ill.", "narrative", "Fell ill."),
    "literature": ("Lancet 2026", "literature", "Lancet 2026"),
    "valid": ("Valid", "withdrawn", False),
    "history": ("Asthma", "history", "Asthma"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_is_read_under_its_own_name(stored, tmp_path, name):
    cell, place, value = COLUMNS[name]
    row = {each: COLUMNS[each][0] for each in ("case_id", "drug", "reaction", "age")} | {name: cell}
    found = stored(write_rows([row, row.values()], tmp_path / "a.csv"))["K-1"]
    column, _, field = place.partition(".")
    assert (found[column][-1][field] if field else found[column]) == value


def test_the_manual_lists_the_columns_that_are_read():
    manual = (Path(__file__).parents[3] / "docs" / "formats.md").read_text("utf-8")
    rows = manual.partition("| Column | Holds |")[2].partition("\n\n")[0].splitlines()
    listed = {name for row in rows[1:] for name in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert listed == set(ingest_data("table")["headers"]) == {*COLUMNS, "withdrawn", "primary_id"}


def test_a_companys_export(stored, data, home):
    cases = stored(data / "company" / "own_export.csv")
    assert Counter(case["report_kind"] for case in cases.values()) == {
        "spontaneous": 385,
        "solicited": 190,
        "trial": 30,
    }
    assert {r["serious"] for case in cases.values() for r in case["reactions"] if r["term"] == "NAUSEA"} == {False}
    assert {len(case["drugs"]) for case in cases.values()} == {1}
    last = cases["ACM-00605"]
    assert (last["sender_case_id"], last["outcomes"], last["event_date"]) == ("ACM-00605", ["DE"], "2026-12-18")
    assert (last["reactions"][0]["serious"], last["reactions"][0]["listed"]) == (True, False)
    assert [(source.background, source.own) for source in home.sources()] == [(False, True)]


@pytest.mark.parametrize(
    ("cases", "drugs", "watched", "more", "background"),
    [
        (3000, 30, 30, {}, True),
        (3000, 30, 30, {"Listedness": "Listed"}, True),
        (900, 30, 30, {}, False),
        (3000, 3, 3, {}, False),
        (900, 3, 0, {"Listedness": "Listed"}, False),
        (900, 30, 1, {}, True),
    ],
)
def test_which_tables_have_a_background(make_home, tmp_path, cases, drugs, watched, more, background):
    home = make_home(products=[{"name": f"D{n}"} for n in range(watched)])
    rows = [
        ["case_id", "drug", "reaction", *more],
        *([n, f"D{n % drugs}", "Rash", *more.values()] for n in range(cases)),
    ]
    ingest(home, [write_rows(rows, tmp_path / "a.csv")])
    assert home.sources()[0].background is background
