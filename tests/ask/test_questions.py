"""The thirty questions on a real FAERS sample. Each is declined, or agrees with a count made here from the files."""

import csv
from collections import Counter
from types import SimpleNamespace

from pharos.accounts.rights import Principal, Role
from pharos.ask import ask
from tests.ask.questions import QUESTIONS
from tests.support.command import pharos

ANALYST = Principal("analyst", Role.REVIEWER)
YEARS = {"YR": 1, "DEC": 10, "MON": 1 / 12, "WK": 1 / 52, "DY": 1 / 365}


def read_cases(folder):
    def rows(name):
        with (folder / f"{name}25Q4.txt").open(encoding="utf-8", errors="replace") as file:
            return list(csv.DictReader(file, delimiter="$", quoting=csv.QUOTE_NONE))

    cases = {row["primaryid"]: SimpleNamespace(**row, drugs=set(), terms=set(), ends=set()) for row in rows("DEMO")}
    for row in rows("DRUG"):
        if row["role_cod"] in ("PS", "SS"):
            cases[row["primaryid"]].drugs.add(row["prod_ai"])
    for row in rows("REAC"):
        cases[row["primaryid"]].terms.add(row["pt"].upper())
    for row in rows("OUTC"):
        cases[row["primaryid"]].ends.add(row["outc_cod"])
    return list(cases.values())


def right_answers(cases):
    """By the question's place in the list. Any other must be declined."""

    def of(drug):
        return [case for case in cases if any(name.startswith(drug) for name in case.drugs)]

    def is_child(case):
        return float(case.age) * YEARS[case.age_cod] < 18 if case.age else case.age_grp in ("N", "I", "C", "T")

    methotrexate, rituximab = of("METHOTREXATE"), of("RITUXIMAB")
    nausea = sum("NAUSEA" in case.terms for case in methotrexate)
    # A salt counts as its ingredient, which in these cases is the name's first word.
    injured = ({drug.split()[0] for drug in case.drugs} for case in cases if "ACUTE KIDNEY INJURY" in case.terms)
    kidney = Counter(drug for drugs in injured for drug in drugs)
    others = sum("NAUSEA" in case.terms for case in cases) - nausea
    return {
        0: nausea,
        1: sum("DE" in case.ends for case in rituximab),
        2: sum("DE" in case.ends and "PNEUMONIA" in case.terms for case in rituximab),
        3: sum("NAUSEA" in case.terms and case.init_fda_dt[:4] == "2022" for case in methotrexate),
        4: len(methotrexate) - nausea,
        5: sum(bool(case.ends) for case in of("PREDNISONE")),
        6: sum(not case.ends for case in methotrexate),
        7: sorted(Counter(term for case in of("ADALIMUMAB") for term in case.terms).values())[:-11:-1],
        8: sorted(kidney.values())[:-11:-1],
        9: sum("FATIGUE" in case.terms and case.sex == "F" for case in methotrexate),
        11: sum("HO" in case.ends and is_child(case) for case in of("TACROLIMUS")),
        12: sum((case.occr_country or case.reporter_country) == "CA" for case in of("PREDNISONE")),
        14: sum(case.init_fda_dt >= "20251101" for case in rituximab),
        19: round(nausea / len(methotrexate) / (others / (len(cases) - len(methotrexate))), 3),
        23: sum("DE" not in case.ends for case in rituximab),
        24: 0,
    }


def figure(answer):
    (call,) = answer.calls
    if call.tool != "screen":
        return call.data["cases" if call.tool == "count" else "signals"]
    return [row["cases"] for row in call.data["rows"]] if call.data["pairs"] > 1 else call.data["rows"][0]["prr"]


def test_each_question_is_right_or_declined(engine, home, data):
    pharos("ingest", folder := data / "faers/2025q4_1000")
    answers = dict(enumerate(ask(home, ANALYST, question) for question in QUESTIONS))
    assert {n: figure(answer) for n, answer in answers.items() if not answer.declined} == right_answers(
        read_cases(folder)
    )
    for answer in answers.values():
        assert (answer.unused and "/explore?" in answer.text) or answer.text.startswith("Filters: ")
    assert "whose country is given only as EU" in ask(home, ANALYST, "rituximab cases from France").text
