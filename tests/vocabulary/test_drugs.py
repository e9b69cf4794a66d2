import pytest

from pharos.settings import Product
from tests.support.cases import case, load
from tests.support.command import pharos

# Each drug is `name=ingredients`, and is the one suspect of the case with that number.
REPORTED = {
    1: "Ozempic=Semaglutide",
    2: "Wegovy=Semaglutide",
    3: "Semaglutide=Semaglutide",
    4: "OZEMPIC 0.5 MG PEN=",
    5: "Ozempik=",
    6: "Semaglutide=Tirzepatide",
    7: "Semaglutide/placebo=",
    10: "Glucophage=Metformin hydrochloride",
    11: "Metformin=Metformin",
    12: "Janumet=Metformin hydrochloride\\Sitagliptin phosphate",
    13: "Janumet=",
    14: "METFORMIN HCL 500MG TABLETS=",
    15: "Sitagliptin and metformin=",
    16: "Januvia=Sitagliptin phosphate",
    17: "Diaformin (metformin)=",
    18: "Metformine=",
    20: "Saline=Sodium chloride",
    21: "Klor-Con=Potassium chloride",
    22: "Tecfidera=Dimethyl fumarate",
    23: "Lithobid=Lithium carbonate",
    24: "Epilim=Sodium valproate",
    25: "Hyrimoz=Adalimumab-adaz",
    26: "Humira=Adalimumab",
    27: "Humira CF=Adalimumab",
    30: "Dulcolax=Bisacodyl",
    31: "Dulcolax=Docusate sodium",
    32: "Dulcolax=",
    33: "Estinyl=Ethinyl estradiol",
    34: "Actrapid=Insulin human (rDNA)",
    35: "Doliprane=Paracetamol",
}


def cases(reported):
    halves = {number: text.split("=") for number, text in reported.items()}
    return [
        case(number, [{"role": "PS", "name": name, "ingredients": given or None}], "Nausea")
        for number, (name, given) in halves.items()
    ]


def counted(dataset, name, **settings):
    chosen = dataset.everything.where(dataset.product(Product(name=name, **settings)))
    return sorted(map(int, dataset.find(chosen, ["case_id"])["case_id"].to_pylist()))


EXPECTED = {
    "semaglutide": [1, 2, 3, 4],
    "Ozempic": [1, 2, 3, 4],
    "metformin": [10, 11, 12, 13, 14, 15, 17],
    "Glucophage": [10, 11, 12, 13, 14, 15, 17],
    "metformin HCl": [10, 12, 13, 14],
    "Janumet": [12, 13, 15],
    "sitagliptin/metformin": [12, 13, 15],
    "sodium chloride": [20],
    "chloride": [],
    "sodium": [],
    "dimethyl fumarate": [22],
    "lithium": [23],
    "valproate": [24],
    "adalimumab": [25, 26, 27],
    "adalimumab-adaz": [25],
    "bisacodyl": [30],
    "Dulcolax": [30, 31, 32],
    "estradiol": [],
    "insulin human (rDNA)": [34],
    "acetaminophen": [35],
    "(": [],
    ".": [],
}


def test_names_mean_what_a_pharmacist_expects(engine, home):
    dataset = load(home, cases(REPORTED))
    assert {name: counted(dataset, name) for name in EXPECTED} == EXPECTED


@pytest.fixture
def dataset(home):
    return load(home, cases(REPORTED))


def test_brand_only(dataset):
    assert counted(dataset, "Ozempic", brand_only=True) == [1, 4]
    assert counted(dataset, "Humira", brand_only=True) == [26, 27]
    assert counted(dataset, "Ozempic", brand_only=True, synonyms=["Ozempik"]) == [1, 4, 5]


def test_a_misspelling_counts_only_as_a_synonym(dataset):
    assert counted(dataset, "semaglutide", synonyms=["ozempik"]) == [1, 2, 3, 4, 5]
    assert dataset.product(Product(name="metformin", synonyms=["Janumet"]), "all_drugs").column == "all_drugs"


def test_fda_teaches_a_source_that_gives_no_ingredients(home, dataset):
    own = load(home, cases({1: "Wegovy=", 2: "semaglutide=", 3: "Januvia="}), source="own")
    assert counted(own, "semaglutide") == counted(own, "Ozempic") == [1, 2]


def test_a_source_without_ingredients(home):
    table = load(home, cases({1: "Amlodipine besylate=", 2: "Amlodipine\\valsartan=", 3: "Norvasc="}))
    assert counted(table, "amlodipine") == [1, 2]
    assert counted(table, "norvasc") == [3]


def test_nearest_and_suggest(dataset):
    assert dataset.drug_names.nearest("semaglutid")[0] == "SEMAGLUTIDE"
    assert dataset.drug_names.suggest("jan") == ["JANUMET", "JANUVIA"]
    assert dataset.drug_names.ingredients(Product(name="Janumet")) == ["METFORMIN", "SITAGLIPTIN"]


def test_the_command_shows_what_is_counted_and_what_is_not(dataset):
    shown = pharos("drugs", "Ozempic", "--json").json
    assert shown["cases"] == 4
    assert {row["name"]: row["why"] for row in shown["counted"]}["OZEMPIC 0.5 MG PEN"].startswith("other reports")
    assert {row["name"] for row in shown["near_misses"]} == {"OZEMPIK", "SEMAGLUTIDE", "SEMAGLUTIDE/PLACEBO"}
    assert "METFORMINE" in pharos("drugs", "metformin").out.partition("Not counted")[2]
    assert "The nearest names are SEMAGLUTIDE" in pharos("drugs", "semaglutid").out
