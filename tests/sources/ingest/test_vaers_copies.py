"""VAERS years that are published again, and patients who are in two of them."""

from datetime import date
from itertools import count

import pytest

from pharos.sources.ingest import ingest
from tests.support.faers import stored, zipped

HEADERS = {
    "DATA": "VAERS_ID,RECVDATE,SYMPTOM_TEXT,DIED,L_THREAT,HOSPITAL,X_STAY,DISABLE,BIRTH_DEFECT",
    "VAX": "VAERS_ID,VAX_TYPE,VAX_NAME",
    "SYMPTOMS": "VAERS_ID,SYMPTOM1,SYMPTOM2,SYMPTOM3,SYMPTOM4,SYMPTOM5",
}


@pytest.fixture
def copy(tmp_path):
    """`copy(2021, [1, 2])` has reports 1 and 2, each received in January on the day of its number."""
    downloads = count()

    def save(year, ids, term="Rash", died=""):
        rows = {
            "DATA": [f"{n},01/{n:02}/{year},{term} in {year}.,{died},,,,," for n in ids],
            "VAX": [f"{n},DT,DT ADSORBED (NO BRAND NAME)" for n in ids],
            "SYMPTOMS": [f"{n},{term},,,," for n in ids],
        }
        (folder := tmp_path / str(next(downloads))).mkdir()
        files = {f"{year}VAERS{kind}.csv": "\n".join([HEADERS[kind], *rows[kind], ""]) for kind in HEADERS}
        return zipped(folder / f"{year}VAERSData.zip", files)

    return save


def live(home):
    return sorted(map(int, stored(home, "vaers")))


@pytest.mark.parametrize("order", [[[0], [1]], [[1], [0]], [[0, 1]], [[1, 0]]], ids=str)
def test_a_report_that_a_later_copy_lacks_is_withdrawn(home, copy, order):
    copies = [copy(2021, [1, 2, 3, 4]), copy(2021, [1, 3, 4, 5])]
    ingest(home, [copy(2020, [9])])
    for together in order:
        ingest(home, [copies[n] for n in together])
    assert live(home) == [1, 3, 4, 5, 9]
    assert ingest(home, [copy(2021, [1, 2, 4, 5, 6])]).withdrawn == 1
    assert live(home) == [1, 2, 4, 5, 6, 9]


def test_a_selection_from_a_year_withdraws_nothing(home, copy):
    ingest(home, [copy(2021, [1, 2, 3, 4])])
    ingest(home, [copy(2021, [4, 5])])
    assert live(home) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("order", [[[0], [1]], [[1], [0]], [[0, 1]]], ids=str)
def test_a_secondary_report_in_another_year_adds_to_its_case(home, copy, order):
    years = [copy(2021, [1], "Myocarditis", died="Y"), copy(2022, [1, 2, 3])]
    for together in order:
        ingest(home, [years[n] for n in together])
    joined = stored(home, "vaers")["1"]
    assert (joined["outcomes"], sorted(joined["terms"])) == (["DE"], ["MYOCARDITIS", "RASH"])
    assert (joined["report_date"], joined["latest_date"]) == (date(2021, 1, 1), date(2022, 1, 1))
    assert joined["narrative"] == "Myocarditis in 2021.\n\nRash in 2022."
    assert ingest(home, [copy(2022, [1, 2, 3, 4])]).changed == 0
    ingest(home, [copy(2022, [2, 3, 4, 5])])
    assert stored(home, "vaers")["1"] == joined
