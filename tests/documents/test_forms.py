import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pharos.agents import scribe
from pharos.common.errors import NotFound
from pharos.documents.medicines import medicines
from pharos.documents.wording import age, day, percent
from pharos.sources.ingest import ingest
from tests.support.cases import case, load, tombstone
from tests.support.documents import JAPANESE, blocks, crowded_case, drug, full_case, items, story, table, ticked


def form(home, one, kind="medwatch"):
    load(home, [one])
    return scribe.case_form(home, kind, one["case_id"], "writer")


def test_medwatch_puts_each_fact_under_the_forms_item_number(home):
    report = form(home, full_case())
    boxes = items(report)
    expected = {
        "A2": "61 years",
        "A4": "55.5 kg",
        "B3": "09-Mar-2026",
        "C1": "VEXA (CARDIVEX)\nLot # L-77",
        "C2": "10 MG QD; 20 mg at night\nRoute: Oral",
        "C3": "01-Mar-2026 to 10-Mar-2026",
        "C4": "HYPERTENSION",
        "C9": "1. ASPIRIN",
        "E3": "Physician",
        "G3": "Apr-2026",
        "G4": "214000",
        "G7": "BLINDNESS; HEADACHE",
        "G8": "JP-ACME-1",
    }
    assert {number: boxes[number].text for number in expected} == expected
    assert [ticked(boxes[number]) for number in ("A3", "B2", "C7", "C8", "E2", "G6")] == [
        ["Female"],
        ["Death", "Hospitalization (initial or prolonged)"],
        ["Yes"],
        ["Doesn't apply"],
        ["Yes"],
        ["15-day"],
    ]
    assert JAPANESE in boxes["B5"].text
    (death,) = (item for row in blocks(report, "boxes") for item in row.items if item.label == "B2. Date of death")
    assert death.gap and not boxes["B2"].gap
    assert report.patient_level
    assert "FULL" not in report.title


def test_cioms_holds_the_same_facts(home):
    boxes = items(form(home, full_case(), "cioms"))
    assert [boxes[number].text for number in ("1a", "2a", "3", "4–6", "14", "17", "22", "24b")] == [
        *(
            "Japan",
            "61 years",
            "Female",
            "09-Mar-2026",
            "VEXA (CARDIVEX), lot L-77",
            "HYPERTENSION",
            "ASPIRIN",
            "JP-ACME-1",
        )
    ]
    assert ticked(boxes["8–12"]) == ["Patient died", "Involved or prolonged inpatient hospitalisation"]
    assert (ticked(boxes["20"]), ticked(boxes["21"])) == (["Yes"], ["NA"])


@pytest.mark.parametrize("kind", ["medwatch", "cioms"])
@pytest.mark.parametrize("drugs", [[], [drug("A", route="Unknown", dose_text="UNK", dechallenge="U")]])
def test_what_the_data_lacks_is_a_gap_and_never_a_guess(home, kind, drugs):
    boxes = items(form(home, case(1, drugs), kind))
    assert {number for number, item in boxes.items() if not (item.gap or item.optional)} <= {"14"}
    assert not any(ticked(item) for item in boxes.values())
    assert not any("None" in item.text for item in boxes.values())


def test_doses_that_were_answered_differently_show_both_answers(home):
    item = items(form(home, case(1, [drug("A", dechallenge="Y"), drug("A", 2, "SS", dechallenge="N")])))["C7"]
    assert ticked(item) == ["Yes", "No"]
    assert "several answers" in item.gap


def test_nothing_of_a_crowded_case_is_cut(home):
    report = form(home, crowded_case())
    boxes = items(report)
    assert [row[0] for row in table(report, "Event abated")] == [str(number) for number in range(3, 14)]
    assert "47. HYDROCHLOROTHIAZIDE" in boxes["C9, continued"].text
    assert boxes["B5"].text.endswith("THE END")
    assert "10,000 characters" in boxes["B5"].gap


def test_a_signals_forms_begin_with_the_most_informative_and_stop_at_100(home):
    signal = story(home, [case(f"X{n}", "CARDIVEX", "Blindness") for n in range(95)])
    load(home, [tombstone("P0")])
    titles = [part["title"] for part in json.loads(scribe.signal_forms(home, "medwatch", signal, "w").content)["parts"]]
    cases = [title.split()[-1] for title in titles]
    assert len(cases) == 100
    assert cases[:4] == ["FULL", "P3", "P2", "P1"]
    assert not {"LAW", "P0"} & set(cases)


def test_the_signals_product_and_reaction_come_first(home):
    signal = story(home, [full_case("MANY", drugs="A, B, CARDIVEX", terms="Ache, Blindness")])
    first = items(scribe.signal_forms(home, "medwatch", signal.model_copy(update={"case_ids": ["MANY"]}), "writer"))
    assert (first["C1"].text, first["G7"].text) == ("CARDIVEX", "BLINDNESS; ACHE")
    assert items(scribe.case_form(home, "medwatch", "MANY", "writer"))["C1"].text == "A"


def test_a_form_is_filed_only_under_a_suspect(home):
    load(home, [full_case(), case(2, "ASPIRIN", "Rash")])
    assert scribe.case_form(home, "cioms", "FULL", "writer", product="cardivex").drug == "CARDIVEX"
    with pytest.raises(NotFound, match="not a suspect"):
        scribe.case_form(home, "cioms", "FULL", "writer", product="aspirin")


def test_real_cases_keep_every_drug(home, data):
    ingest(home, [data / "faers" / "2025q4_1000"])
    dataset = home.dataset()
    cases = dataset.find(dataset.everything).to_pylist()
    for one in cases:
        names = " ".join(medicine.name for medicine in medicines(one))
        assert all(each["name"].replace("\\", " / ") in names.replace("\\", " / ") for each in one["drugs"])
    largest = max(cases, key=lambda one: len(one["drugs"]))
    report = scribe.case_form(home, "medwatch", largest["case_id"], "writer")
    assert items(report)["G8"].text == largest["sender_case_id"]
    for kind in ("medwatch", "cioms"):
        assert 0 < scribe.case_form(home, kind, "25510892", "writer").gaps < 30


@pytest.mark.parametrize(("country", "foreign"), [("GB", True), ("US", False), ("PR", False), (None, False)])
def test_foreign_follows_the_cases_country(home, country, foreign):
    assert ("Foreign" in ticked(items(form(home, case(1, "A", "Rash", country=country)))["G2"])) == foreign


def test_partial_dates_and_young_ages_stay_as_exact_as_they_are():
    assert [day(text) for text in ("2024", "2024-03", "2024-03-09", None)] == ["2024", "Mar-2024", "09-Mar-2024", ""]
    assert [age(years) for years in (17.9, 1.5, 1 / 12, 3 / 365.25)] == ["17 years", "18 months", "1 month", "3 days"]


@given(st.integers(1, 10**6), st.integers(1, 10**6))
def test_some_is_never_shown_as_none_or_all(part, rest):
    assert percent(part, part + rest) not in ("0%", "100%")


def test_each_dose_keeps_its_own_dates(home):
    doses = [drug("A", seq, dose_text=dose) for seq, dose in enumerate(["5 mg", "10 mg", "5 mg"], 1)]
    one = case(1, doses, "Rash", therapies=[{"drug_seq": seq, "start": f"202{seq}"} for seq in (3, 1, 2)])
    boxes = items(form(home, one))
    assert boxes["C2"].text == "#1 5 mg; #2 10 mg; #3 5 mg"
    assert boxes["C3"].text == "#1 from 2021; #2 from 2022; #3 from 2023"
    assert "5 mg, from 2021; 10 mg, from 2022; 5 mg, from 2023" in boxes["B5"].text


def test_a_form_is_filed_under_the_watched_suspect_and_has_a_title_of_its_own(make_home):
    home = make_home(products=[{"name": "Absent"}, {"name": "Cardivex"}])
    load(home, [case(name, "A, CARDIVEX", "Rash") for name in ("ONE", "TWO")])
    one, two = (scribe.case_form(home, "medwatch", name, "writer") for name in ("ONE", "TWO"))
    assert (one.drug, items(one)["C1"].text) == ("CARDIVEX", "CARDIVEX")
    assert one.title != two.title and one.caption == "MedWatch 3500A: case ONE, CARDIVEX"


def test_a_companys_form_has_its_case_number(home, data):
    ingest(home, [data / "company" / "own_export.csv"], source="own")
    for kind, box in (("medwatch", "G8"), ("cioms", "24b")):
        assert items(scribe.case_form(home, kind, "ACM-00605", "writer"))[box].text == "ACM-00605"
