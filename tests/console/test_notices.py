"""A notice's cases, for those who may read them."""

import re

import pytest

from pharos.console.app import create_app
from pharos.records.audit import AuditEntry
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.console import Person
from tests.support.findings import make_notice, make_signal


@pytest.fixture
def noticed(make_home):
    home = make_home(products=[{"name": name} for name in ("ALPHA", "BETA", "GAMMA")])
    load(home, [case("7001", "ALPHA", "Coma"), case("7002", "ALPHA", "Fall"), case("8001", "BETA", "Syncope")])
    home.records.save(make_signal(home, "ALPHA", "Coma"))
    cases = [
        {"case_id": "7001", "drug": "ALPHA", "terms": ["Fall"], "grounds": ["unlisted"]},
        {"case_id": "7002", "drug": "ALPHA"},
        {"case_id": "7003", "drug": "ALPHA", "terms": ["Fall"], "grounds": ["designated"]},
        {"case_id": "8001", "drug": "BETA", "terms": ["Syncope"], "grounds": ["unlisted"]},
    ]
    home.records.save(make_notice(home, *cases, source="fda"))
    return home


def linked(response):
    return re.findall(r"/case\?source=fda&amp;id=(\d+)", response.text)


def test_each_case_links_to_its_page_and_signal_with_deaths_first(noticed):
    reviewer = Person(create_app(noticed), "reviewer", "reviewer")
    assert "/notices/run-1-fda" in reviewer.get("/notices").text
    page = reviewer.get("/notices/run-1-fda")
    assert linked(page) == ["7002", "7001", "8001"]
    assert "7003<small>withdrawn since" in page.text
    assert page.text.count(f'href="/signals/{make_signal(noticed, "ALPHA", "Coma").id}"') == 1
    assert linked(reviewer.get("/notices/run-1-fda?product=alpha&ground=unlisted")) == ["7001"]
    assert [entry.subject for entry in noticed.records.scan(AuditEntry, action="cases listed")] == ["run-1-fda"] * 2


def test_a_viewer_sees_counts_and_a_limited_role_its_own_product(noticed):
    app = create_app(noticed)
    counts = Person(app, "viewer", "viewer").get("/notices/run-1-fda").text
    assert "Fall (2)" in counts
    assert not re.search(r"\b[78]00\d\b", counts.replace("localhost:8000", ""))
    partner = Person(app, "partner", "reviewer", ["BETA"])
    assert linked(partner.get("/notices/run-1-fda")) == ["8001"]
    assert not linked(partner.get("/notices/run-1-fda?product=ALPHA"))
    assert not re.search("ALPHA|Coma", partner.get("/notices").text + partner.get("/notices/run-1-fda").text)
    assert Person(app, "stranger", "reviewer", ["GAMMA"]).get("/notices/run-1-fda").status_code == 404


def test_the_command_lists_notices_and_their_cases(noticed):
    (listed,) = pharos("notices", "--json").json
    assert [(each["drug"], each["cases"]) for each in listed["products"]] == [("ALPHA", 3), ("BETA", 1)]
    cases = pharos("notices", "run-1-fda", "--product", "alpha", "--json").json
    assert [(each["case_id"], len(each["signals"])) for each in cases] == [("7002", 1), ("7003", 0), ("7001", 0)]
    assert "run-1-fda" in pharos("notices").out
    assert "1 of 4" in pharos("notices", "run-1-fda", "--limit", "1").err
    pharos("notices", "none", expect=2)
