"""Confirming and rejecting links, and reconciliation."""

import pytest

from pharos import duplicates
from pharos.records.audit import AuditEntry
from pharos.sources.ingest import ingest
from tests.support.cases import case, load
from tests.support.command import pharos

RETURNED = [("fda", "29000003"), ("own", "ACM-00603"), ("own", "ACM-00604")]


@pytest.fixture
def company(watching, data):
    for path in ("own_export.csv", "returned_by_faers"):
        ingest(watching, [data / "company" / path])
    return watching


def grounds():
    return {(row["case_a"][-3:], row["case_b"][-3:]): row["ground"] for row in pharos("duplicates", "--json").json}


def test_a_reviewer_confirms_and_rejects_links(engine, company):
    numbered = {("001", "601"): "number", ("002", "602"): "number", ("003", "603"): "number"}
    assert grounds() == numbered | {("003", "604"): "match", ("603", "604"): "match"}
    assert len(set(duplicates.patients(company, RETURNED, certain=True).values())) == 2

    pharos("duplicates", "confirm", "ACM-00604", "ACM-00603", "--comment", "The same letter.")
    assert grounds() == numbered | {("003", "604"): "number", ("603", "604"): "confirmed"}
    assert len(set(duplicates.patients(company, RETURNED, certain=True).values())) == 1

    pharos("duplicates", "reject", "ACM-00603", "ACM-00604")
    pharos("duplicates", "reject", "29000001", "ACM-00601")
    assert grounds() == {("002", "602"): "number", ("003", "603"): "number"}

    logged = list(company.records.scan(AuditEntry, action=["link confirmed", "link rejected"]))
    assert [(entry.old, entry.action[5:]) for entry in logged] == [
        ("match", "confirmed"),
        ("confirmed", "rejected"),
        ("number", "rejected"),
    ]
    assert "letter" not in str(logged)


def test_a_reviewer_links_cases_that_do_not_match_unless_that_undoes_a_rejection(company):
    pharos("duplicates", "confirm", "ACM-00001", "ACM-00002")
    assert grounds()["001", "002"] == "confirmed"
    pharos("duplicates", "reject", "ACM-00002", "ACM-00003")
    assert "kept apart" in pharos("duplicates", "confirm", "ACM-00001", "ACM-00003", expect=2).err


def test_a_source_is_named_only_for_an_id_that_several_have(company):
    load(company, [case("ACM-00601", "X", "Rash")], "partner")
    assert "own and partner" in pharos("duplicates", "reject", "ACM-00601", "29000001", expect=2).err
    pharos("duplicates", "reject", "ACM-00601", "29000001", "--source", "own")
    assert "No source has a live case 77" in pharos("duplicates", "reject", "77", "29000001", expect=2).err


def test_reconciliation_lists_first_the_serious_cases_that_the_team_lacks(company, tmp_path):
    more = [
        case("serious", "ADALIMUMAB", "Sepsis", serious=True),
        case("mild", "ADALIMUMAB", "Rash", serious=False),
        case("other", "ASPIRIN", "Sepsis", serious=True),
    ]
    load(company, more)
    rows = pharos("reconcile", "--json", "--out", tmp_path / "list.xlsx").json
    assert [(row["case_id"], row["own_cases"], row["ground"]) for row in rows] == [
        ("serious", [], None),
        ("29000003", ["ACM-00603", "ACM-00604"], "number"),
        ("29000002", ["ACM-00602"], "number"),
        ("29000001", ["ACM-00601"], "number"),
    ]
    assert (tmp_path / "list.xlsx").exists()
    assert "1 without a match, 3 with one" in pharos("reconcile", "--product", "humira").out


def test_reconciliation_without_own_cases_is_refused(home):
    (home.path / "pharos.toml").touch()
    load(home, [case(1, "X", "Rash")])
    assert "own cases" in pharos("reconcile", "--product", "X", expect=2).err
