"""Fields that a source lacks, brands, roles and classes: the same in the command, Python, Ask and the console."""

import pytest

from pharos import DataWarning, Pharos
from pharos.accounts.rights import Principal, Role
from pharos.ask import ask
from pharos.console.app import create_app
from pharos.operations.current import published
from pharos.records.review import Origin
from pharos.review.raising import Raise
from pharos.screen import NotRecorded, Request, notes, screen
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.console import Person
from tests.support.forms import cause

ANALYST = Principal("analyst", Role.REVIEWER)


def reported(number, *drugs, terms="Nausea", **columns):
    """Each drug is `role:name:ingredients`."""
    parts = [dict(zip(("role", "name", "ingredients"), drug.split(":"), strict=True)) for drug in drugs]
    return case(number, [part | {"seq": seq} for seq, part in enumerate(parts, 1)], terms, **columns)


BRANDS = [
    reported(1, "PS:OZEMPIC:SEMAGLUTIDE"),
    reported(2, "PS:WEGOVY:SEMAGLUTIDE", "SS:OZEMPIC:SEMAGLUTIDE"),
    reported(3, "PS:ASPIRIN:ASPIRIN", "C:OZEMPIC PEN:SEMAGLUTIDE"),
    reported(4, "PS:VICTOZA:LIRAGLUTIDE", "SS:WEGOVY:SEMAGLUTIDE"),
    reported(5, "PS:JANUMET:METFORMIN\\SITAGLIPTIN"),
    reported(6, "PS:METFORMIN:METFORMIN", "SS:JANUMET:METFORMIN\\SITAGLIPTIN"),
    reported(7, "PS:JANUVIA:SITAGLIPTIN", "C:VELMETIA:METFORMIN\\SITAGLIPTIN"),
    reported(8, "PS:JANUVIA:SITAGLIPTIN", "C:METFORMIN:METFORMIN"),
]


def pairs(home, **request):
    return screen(home.dataset(), home.settings, Request.of(**{"reactions": "nausea"} | request))


def test_a_field_that_the_source_lacks_is_refused_everywhere(engine, home):
    load(home, [case(n, "AVAX", "Death" if n < 2 else "Nausea", received=None) for n in range(5)])
    reviewer = Person(create_app(home), "reviewer", "reviewer")
    for option, keyword, parameter, value, words in [
        ("--outcome", "outcomes", "outcome", "DE", "deaths"),
        ("--outcome", "outcomes", "outcome", "HO", "hospitalised"),
        ("--serious", "serious", "serious", "true", "serious cases"),
        ("--sex", "sexes", "sex", "F", "women"),
        ("--since", "since", "since", "2022-01-01", "cases in 2022"),
        ("--country", "countries", "country", "JP", "cases from Japan"),
        ("--age-group", "age_groups", "age_group", "child", "children"),
    ]:
        given = [option] if option == "--serious" else [option, value]
        assert "does not record" in pharos("screen", "--drug", "avax", *given, expect=2).err
        with pytest.raises(NotRecorded):
            Pharos().cases("avax", **{keyword: value})
        asked = {"drug": "avax", parameter: value}
        assert "does not record" in cause(reviewer.get("/explore/cases", params=asked))
        assert reviewer.get("/api/v1/screen", params=asked, headers=reviewer.bearer).status_code == 400
        (call,) = ask(home, ANALYST, f"how many {words} on avax").calls
        assert call.failed and "does not record" in call.text
    assert "Death is coded in 2 of the cases" in ask(home, ANALYST, "deaths with avax").text
    assert "does not record the outcome" in ask(home, ANALYST, "non-fatal avax cases").text
    assert "does not record the date" in ask(home, ANALYST, "avax by month").text
    for more in ({"min_age": 18}, {"reporters": "MD"}, {"indications": "gout"}, {"serious": False}, {"text": "fell"}):
        with pytest.raises(NotRecorded):
            Pharos().cases("avax", **more)
    assert "does not record the sex of its cases, so no figure allows" in " ".join(
        notes(pairs(home, drugs="avax", adjust=True))
    )


def test_a_partly_filled_field_counts_each_case_that_it_leaves_out_once(engine, home):
    cases = [
        case(1, "AVAX", "Nausea", sex="F", outcomes=["HO"], serious=True),
        case(2, "AVAX", "Nausea", sex="F", serious=False),
        case(3, "AVAX", "Nausea", sex="F"),
        case(4, "AVAX", "Nausea"),
        case(5, "BEVAX", "Nausea"),
    ]
    load(home, cases)
    with pytest.warns(DataWarning) as said:
        assert Pharos().cases("avax", sexes="F", outcomes="HO,CA")["case_id"].to_pylist() == ["1"]
    assert [str(each.message) for each in said][:3] == [
        "Left out: 1 case of source fda that gives no sex.",
        "Left out: 1 case of source fda that gives no outcome.",
        "No case of source fda has the outcome congenital anomaly, which it may not record.",
    ]
    assert notes(pairs(home, drugs="avax", sexes="F")).count("Left out: 2 cases of source fda that give no sex.") == 1


def test_indication_and_seriousness_narrow_the_background_too(engine, make_home):
    def given(*terms):
        return [{"drug_seq": seq, "term": term} for seq, term in enumerate(terms, 1)]

    home = make_home(vocabulary={"groups": {"Joints": ["Gout", "Arthritis"]}})
    load(home, [case(9, "BEVAX", "Rash", indications=given("Asthma"))])
    cases = [
        case(1, "AVAX, BEVAX", "Nausea", indications=given("Gout", "Gout"), serious=True),
        case(2, "AVAX", "Nausea", indications=given("Arthritis"), serious=False),
        case(3, "AVAX", "Nausea", indications=given("Product used for unknown indication"), serious=True),
        case(4, "AVAX", "Nausea"),
        case(9, "BEVAX", "Rash", version=2, indications=given("Gout"), serious=True),
    ]
    assert pairs(home, drugs="bevax", reactions="rash", indications="asthma")["total_cases"].to_pylist() == [1]
    load(home, cases)
    for filters, counts, note in [
        ({"indications": "gout"}, (1, 2), "2 cases of source fda that give no indication"),
        ({"indications": "joints"}, (2, 3), "2 cases of source fda that give no indication"),
        ({"serious": True}, (2, 3), "1 case of source fda that gives no seriousness"),
        ({"serious": False}, (1, 1), "1 case of source fda that gives no seriousness"),
    ]:
        (row,) = (table := pairs(home, drugs="avax", **filters)).to_pylist()
        assert (row["cases"], row["total_cases"]) == counts and f"Left out: {note}." in notes(table)
    words = ("screen", "--drug", "avax", "--min-cases", 1, "--serious", "--indication")
    assert pharos(*words, "gout", "--json").json[0]["cases"] == 1
    assert "nearest terms are GOUT" in pharos(*words, "gouty", expect=2).err
    assert "has the indication ASTHMA" in pharos(*words, "asthma", expect=2).err
    reviewer = Person(create_app(home), "reviewer", "reviewer")
    assert reviewer.get("/api/v1/cases?drug=avax&indication=joints&serious=false").json()["total"] == 1
    assert reviewer.get("/api/v1/indications?q=o").json() == ["GOUT"]


def test_a_signal_in_a_bare_table_is_not_all_serious_and_names_its_ingredient(make_home):
    load(home := make_home(products=[{"name": "ozempic"}]), BRANDS)
    signal = published(home, Raise("ozempic", "nausea", Origin.REGULATOR, "Asked.").record(home, "ann"))
    page = Person(create_app(home), "viewer", "viewer").get(f"/signals/{signal.id}").text
    assert "Seriousness is not given in 3 of 3 cases" in page and "<small>not recorded</small>" in page
    assert "OZEMPIC is counted as SEMAGLUTIDE, under any name: 2 of its 3 cases" in page
    assert signal.id in ask(home, ANALYST, "signals for semaglutide").text
    assert "seriousness not recorded" in pharos("signals", "show", signal.id).out


def test_a_table_that_says_only_who_died_has_no_other_outcome(home):
    load(home, [case(1, "AVAX", "Nausea", outcomes=["DE"]), case(2, "AVAX", "Nausea")])
    assert pairs(home, drugs="avax", outcomes="DE")["cases"].to_pylist() == [1]
    with pytest.raises(NotRecorded, match="no outcome but death"):
        pairs(home, drugs="avax", outcomes="HO")


def test_a_brand_says_that_it_stands_for_its_ingredient_and_can_be_counted_alone(home):
    load(home, BRANDS)
    table = pairs(home, drugs=["ozempic", "liraglutide"])
    assert table.select(["cases", "counted_as"]).to_pydict() == {"cases": [1, 3], "counted_as": [None, "SEMAGLUTIDE"]}
    assert "counted_as" not in pairs(home, drugs=["semaglutide", "metformin/sitagliptin"]).column_names
    shown = pharos("screen", "--drug", "ozempic")
    assert "(as SEMAGLUTIDE)" in shown.out and "add --brand-only" in shown.err
    assert pharos("screen", "--drug", "ozempic", "--reaction", "nausea", "--brand-only", "--json").json[0]["cases"] == 2
    assert "OZEMPIC is counted as SEMAGLUTIDE" in ask(home, ANALYST, "How many cases with Ozempic?").text
    assert ask(home, ANALYST, "How many cases with Ozempic alone?").calls[0].data["cases"] == 2
    viewer = Person(create_app(home), "viewer", "viewer")
    page = viewer.get("/explore?drug=ozempic").text
    assert "OZEMPIC, counted as SEMAGLUTIDE" in page and "/explore?drug=ozempic&amp;brand_only=true" in page
    assert "counted_as" in viewer.get("/explore/pairs.csv?drug=ozempic").text


@pytest.mark.filterwarnings("ignore::pharos.DataWarning")
def test_roles_and_classes_hold_for_brands_and_combinations(engine, make_home):
    classes = {"GLP-1": ["semaglutide", "liraglutide"], "Mixed": ["liraglutide", "janumet"]}
    load(home := make_home(vocabulary={"classes": classes}), BRANDS)
    for drugs, more, wanted in [
        ("ozempic", {"brand_only": True}, {"primary": "1", "suspect": "12", "any": "123"}),
        ("metformin/sitagliptin", {}, {"primary": "5", "suspect": "56", "any": "567"}),
        ("glp-1", {}, {"primary": "124", "suspect": "124", "any": "1234"}),
        ("mixed", {}, {"primary": "45", "suspect": "456", "any": "4567"}),
    ]:
        for role, ids in wanted.items():
            assert pairs(home, drugs=drugs, role=role, **more)["cases"].to_pylist() == [len(ids)]
            found = Pharos().cases(drugs, role=role, classes=classes, **more)
            assert "".join(found["case_id"].to_pylist()) == ids
    assert Pharos().cases(["wegovy", "liraglutide"], brand_only=True)["case_id"].to_pylist() == ["2", "4"]
    (row,) = pairs(home, drugs="glp-1", comparators="janumet").to_pylist()
    assert (row["drug_cases"], row["total_cases"], row["counted_as"]) == (3, 5, "SEMAGLUTIDE, LIRAGLUTIDE")
    watching = make_home(products=[{"name": "semaglutide", "brand_only": True, "synonyms": "ozempic"}])
    every = pairs(watching, all_drugs=True, role="primary").to_pylist()
    assert {row["drug"]: row["cases"] for row in every}["SEMAGLUTIDE"] == 1
