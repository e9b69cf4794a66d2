"""Signals that a person raises."""

import pytest

from pharos import Pharos
from pharos.agents import pipeline
from pharos.console.app import create_app
from pharos.records.signal import Signal, signal_id
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.console import Person
from tests.support.findings import page

BACKGROUND = [case(f"b{n}", f"FILLER {n % 5}", "Nausea" if n % 100 else "Blindness") for n in range(600)]
BLIND = [case(n, "CARDIVEX", "Blindness", serious=True) for n in range(6)]


def opened(product="cardivex", reaction="Blindness", *more, origin="regulator", **expect):
    words = ["--product", product, "--reaction", reaction, "--origin", origin, "--reason", "PRAC asks.", "--json"]
    return pharos("signals", "open", *words, *more, **expect)


def test_it_needs_no_source_and_gets_one_when_cases_come(engine, home, logged):
    id = opened("CVX-101").json["id"]
    assert "Raised (origin: regulator) by assessor. PRAC asks." in pharos("signals", "show", id).out
    assert "raised" in pharos("signals", "list").out
    person = Person(create_app(home), "person", "reviewer")
    for path in ("/", "/waiting", f"/signals/{id}", f"/signals/{id}/cases", f"/signals/{id}/trail.docx"):
        assert person.get(path).status_code == 200, path
    load(home, BACKGROUND + BLIND)
    pipeline.run(home)
    (signal,) = home.records.scan(Signal, reaction="BLINDNESS")
    assert (signal.id, signal.source, signal.origin, signal.measures.cases) == (id, "fda", "regulator", 6)
    assert logged(id)[0] == "signal raised"


def test_detection_continues_it(engine, home):
    load(home, [*BACKGROUND, case("x", "CARDIVEX", "Nausea")])
    pipeline.run(home)
    raised = opened()
    assert (raised.json["id"], raised.json["cases"]) == (signal_id("CARDIVEX", "term", "BLINDNESS"), 0)
    load(home, [each | {"report_date": each["report_date"].replace(day=11)} for each in BLIND])
    pipeline.run(home)
    (signal,) = home.records.scan(Signal, reaction="BLINDNESS")
    assert (signal.opened_as, signal.measures.cases, signal.raisings[0].reason) == ("raised", 6, "PRAC asks.")


def test_of_several_sources_it_takes_the_one_with_its_cases(home):
    load(home, [*BACKGROUND, *BLIND[:1], case("r", "CARDIVEX", "Rash")])
    load(home, [case(f"own-{n}", "CARDIVEX", "Blindness") for n in range(2)], "own", background=False)
    assert [(row["source"], row["cases"]) for row in (opened().json, opened(reaction="rash").json)] == [
        ("own", 2),
        ("fda", 1),
    ]
    assert opened("cardivex", "blindness", "--source", "FDA").json["source"] == "fda"


def test_a_single_case_joins_the_series_however_it_is_coded(home):
    load(home, [case(1, "CARDIVEX", "Rash"), case(2, "NEUROZAN, C:CARDIVEX", "Rash")])
    assert "No live case 2 has CARDIVEX as a suspect" in opened("cardivex", "Gout", "--case", 2, expect=2).err
    id = opened("cardivex", "Gout", "--case", 1, origin="case").json["id"]
    assert [(row["case_id"], row["basis"]) for row in pharos("signals", "cases", id, "--json").json] == [
        ("1", "raised")
    ]


def test_a_pair_keeps_its_one_signal_and_an_ended_one_is_reopened(home):
    id = page(home, "CARDIVEX", "BLINDNESS")
    Pharos().decide(id, "non-validated", "Known.")
    again = opened(origin="Literature")
    assert (again.json["id"], again.json["state"], again.json["origin"]) == (id, "under review", "detection")
    assert "had a signal already" in again.err


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"product": "cardivx"}, "nearest names are CARDIVEX"),
        ({"reaction": " . "}, "Name the reaction"),
        ({"origin": "detection"}, "cannot raise a signal as detected"),
        ({"origin": "rumour"}, "no origin"),
    ],
)
def test_what_is_refused(home, given, cause):
    assert cause in opened(**given, expect=2).err
    assert not list(home.records.scan(Signal))


def test_a_term_that_no_case_has_is_taken_with_a_word_about_its_spelling(home):
    load(home, BLIND)
    assert "nearest names are BLINDNESS" in opened(reaction="Blindnes").err


def test_an_american_spelling_means_the_term_that_cases_are_coded_with(home):
    load(home, [case(1, "CARDIVEX", "Gastrointestinal haemorrhage, Gastrooesophageal reflux disease")])
    for typed in ("Gastrointestinal hemorrhage", "Gastroesophageal reflux disease"):
        assert opened(reaction=typed).json["cases"] == 1
    assert opened(reaction="Hemolytic anemia").json["reaction"] == "HAEMOLYTIC ANAEMIA"
