import re
from itertools import pairwise
from urllib.parse import urlencode

import pytest

from pharos.documents import store
from pharos.operations.reports import Reports
from pharos.records.account import Account
from pharos.records.audit import AuditEntry
from pharos.records.draft import Draft
from pharos.records.signal import Signal
from tests.console.test_routes import tour
from tests.support.cases import case, load
from tests.support.console import CASE_ID, DRUG, OTHER_DRUG, PASSWORD, Person
from tests.support.documents import items
from tests.support.forms import fields, filled, forms_on, send


@pytest.fixture
def ann(app):
    return Person(app, "ann", "reviewer")


def test_a_mistyped_password_keeps_the_meaning_and_the_log_has_the_account(app, home, scene):
    lead, address = Person(app, "lead", "approver", password=PASSWORD), f"/reports/{scene.summary}"
    home.records.update(Account, "lead", lambda account: setattr(account, "full_name", "Safety Lead"))
    refused = send(lead, address, f"{address}/sign", meaning="review", password="mistyped")
    lead.post(f"{address}/sign", data=filled(forms_on(refused, f"{address}/sign")[0], password=PASSWORD))
    send(lead, address, f"{address}/sign", meaning="review", password=PASSWORD)
    report = home.records.require(Draft, scene.summary)
    assert (report.state, [(s.name, s.meaning) for s in report.signatures]) == (
        "draft",
        [("Safety Lead (lead)", "review")],
    )
    assert [entry.actor for entry in home.records.scan(AuditEntry, action="report signed")] == ["lead"]


def test_two_writers_on_one_page_keep_each_others_text(home, scene, ann):
    address = f"/reports/{scene.assessment}/write"
    form = forms_on(ann.get(address), address)[0]
    Reports(home, "bob").write(scene.assessment, {"the-label": "His.", "conclusion": "His."})
    refused = ann.post(address, data=filled(form, **{"text.conclusion": "Hers.", "text.other-evidence": "Hers."}))
    assert refused.status_code == 409 and "Saved meanwhile: His." in refused.text
    assert ann.post(address, data=fields(forms_on(refused, address)[0])).status_code == 303
    texts = [each.written and each.written.text for each in store.sections_of(store.find(home, scene.assessment))]
    assert texts == ["His.", None, "Hers.", "Hers."]


def test_a_form_drafted_within_a_signal_is_its_products(home, scene, ann):
    load(home, [case("BOTH", f"{OTHER_DRUG}, {DRUG}", "Ache, Blindness")])
    home.records.update(Signal, scene.signal, lambda signal: setattr(signal, "terms", ["BLINDNESS"]))
    address = f"/case?{urlencode({'id': 'BOTH', 'source': 'fda', 'signal': scene.signal})}"
    posted = fields(forms_on(ann.get(address), "/case/drafts")[0]) | {"form": "medwatch"}
    report = store.find(home, ann.post("/case/drafts", data=posted).headers["Location"].split("/")[-1])
    assert (report.drug, report.signal_id) == (DRUG, scene.signal)
    assert (items(report)["C1"].text, items(report)["G7"].text) == (DRUG, "BLINDNESS; ACHE")


def test_boxes_are_ticked_on_the_page_and_only_what_was_changed_is_saved(home, scene, ann):
    report = Reports(home, "ann").draft("medwatch", case=CASE_ID, source="fda")
    address = f"/reports/{report.id}/write"
    send(ann, address, address, **{"tick.g6": ["15-day", "Initial"]})
    assert [(edit.key, edit.ticks["Initial"]) for edit in store.find(home, report.id).edits] == [("g6", True)]
    assert send(ann, address, address, **{"tick.e4": ["Yes", "No"]}).status_code == 400


def test_an_approver_still_sees_why_they_sent_it_back(app, home, scene):
    work = Reports(home, "ann")
    Reports(home, "lead").send_back(work.submit(scene.assessment).id, "Add the exposure.")
    again = work.submit(work.write(scene.assessment, {"conclusion": "With it."}).id)
    assert "Add the exposure." in Person(app, "lead", "approver").get(f"/reports/{again.id}").text


def test_reports_are_found_by_words_and_a_psur_shows_its_lock_point(scene, ann):
    send(ann, "/reports", "/reports/psur", product=OTHER_DRUG, until="2026-03-31")
    found = ann.get("/reports?q=neurozan+psur").text
    assert "Lock point 31-Mar-2026" in found and scene.summary not in found
    assert [row["form"] for row in ann.get("/api/v1/reports", params={"q": CASE_ID}).json()["items"]] == ["cioms"]


def test_written_text_is_kept_from_viewers(app, home, scene, ann):
    viewer = Person(app, "viewer", "viewer")
    psur = ann.post("/api/v1/reports", json={"form": "psur", "product": DRUG}, headers=ann.bearer).json()
    address = f"/api/v1/reports/{psur['id']}"
    assert viewer.get(address).status_code == 200
    body = {"sections": {"19": {"text": f"See case {CASE_ID}."}}, "seen": psur["revision"]}
    written = ann.post(f"{address}/sections", json=body, headers=ann.bearer).json()
    assert [each["written"]["by"] for each in written["sections"] if each["written"]] == ["ann"]
    assert [viewer.get(each).status_code for each in (address, f"{address}/file", f"/reports/{psur['id']}")] == [
        403
    ] * 3
    body["sections"]["19"]["text"] = "Stale."
    assert ann.post(f"{address}/sections", json=body, headers=ann.bearer).status_code == 409


def test_each_step_of_signal_management_is_in_the_audit_log(app, home, scene):
    person, steps = Person(app, "person", "approver", password=PASSWORD), []
    for route, _, _ in tour(person, home, scene, ["POST"]):
        steps.append((route, len(list(home.records.scan(AuditEntry, actor="person")))))
    ours = re.compile("/(signals|decisions|raise|periodic|reports|case)")
    silent = [route for (_, before), (route, after) in pairwise([("", 0), *steps]) if before == after]
    # The page has accepted the routine pairs before the API asks, and so that changes nothing.
    assert list(filter(ours.search, silent)) == ["POST /api/v1/periodic/{review_id}/routine"]
