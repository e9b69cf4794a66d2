"""A safety team's quarter on a company's own cases, in a real browser and nowhere else."""

import re
from collections import defaultdict
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from pharos.accounts import tokens
from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.agents import pipeline
from pharos.console.identity import COOKIE
from pharos.documents import store
from pharos.records.audit import AuditEntry
from pharos.records.signal import Signal
from pharos.sources.ingest import ingest
from tests.support.browser import DESKTOP, chromium, served
from tests.support.clock import FakeClock
from tests.support.console import PASSWORD
from tests.support.documents import REACTIONS, company_tabulation, items, pdf_pages, table
from tests.support.writing import approve, download, follow, press, write_and_submit

TEN, CONCLUSION = "TOXIC EPIDERMAL NECROLYSIS", "A causal link is a reasonable possibility."
EXPOSURE = [{"start": f"{year}-01-01", "end": f"{year}-12-31", "amount": 12_000} for year in (2025, 2026)]
BY_ANN = {
    *("periodic review started", "periodic review answered", "case read", "case judged", "signal raised"),
    *("signal decided", "emerging issue declared", "action added", "action finished", "attachment added"),
    *("report drafted", "report written", "report submitted", "trail read"),
}


class RunningClock(FakeClock):
    def __call__(self):
        self.advance(seconds=1)
        return self.now


@pytest.fixture
def clock():
    return RunningClock()


@pytest.fixture
def home(make_home, engine, data):
    label = str(data / "company" / "ccds.csv")
    product = {"name": "Humira", "label": label, "review_every": "6 weeks", "exposure": EXPOSURE}
    return make_home(products=[product], documents={"organisation": "Acme Pharma, 1 High Street, Leeds"})


def decide(page, decision, reason):
    page.get_by_label("Decision").select_option(decision)
    page.get_by_placeholder("Goes into the audit log").fill(reason)
    press(page, "Record the decision")


def periodic_review(ann, lead):
    follow(ann, "Periodic")
    press(ann, re.compile("Start review"))
    for death in ann.get_by_label(f"Disposition of {TEN}").all():
        expect(death).to_have_value("")
        death.select_option("signal")
    for rest in ann.get_by_label("For those left empty").all():
        rest.select_option("monitor")
    press(ann, "Record this page")
    follow(lead, "For you")
    follow(lead, "HUMIRA")
    press(lead, "Sign off")
    expect(lead.get_by_role("status")).to_have_text("The review is signed off.")


def from_the_notice_to_a_closed_signal(ann, lead):
    follow(ann, "Notices")
    ann.locator("main a[href^='/notices/']").first.click()
    follow(ann, "ACM-00605")
    case = ann.url
    press(ann, "CIOMS I")
    form = ann.url
    ann.goto(case)
    ann.get_by_label("Comment").fill("Onset within a month, and no other drug.")
    press(ann, re.compile("Probable"))

    ann.get_by_text("Declare an emerging safety issue").click()
    ann.get_by_label("Why it cannot wait").fill("A fatal skin reaction that the label does not list.")
    press(ann, "Declare")
    ann.get_by_label("What was done for action 1").fill("EMA and MHRA told by mail.")
    press(ann, "Finish")
    ann.get_by_label("A file").set_input_files({"name": "biopsy.txt", "mimeType": "text/plain", "buffer": b"TEN"})
    press(ann, "Attach")
    decide(ann, "validated", "One well-documented case of a designated event.")
    signal = ann.url
    press(ann, "Draft")
    write_and_submit(ann, "Too early to say.")

    follow(lead, "For you")
    follow(lead, re.compile("Signal assessment"))
    lead.get_by_label("What must change").fill("Give a judgement.")
    press(lead, "Send back")
    follow(ann, "For you")
    follow(ann, re.compile("Signal assessment"))
    expect(ann.get_by_text("Give a judgement.")).to_be_visible()
    write_and_submit(ann, CONCLUSION, rest=False)
    approve(lead, assessment := ann.url)

    ann.goto(signal)
    decide(ann, "important potential risk", "As the approved assessment concludes.")
    ann.get_by_label("What is to be done").fill("Add it to section 4.8.")
    ann.get_by_label("Kind").select_option("label variation")
    ann.get_by_label("By when").fill("2027-03-29")
    press(ann, "Add the action")
    return form, assessment, download(ann, "Trail for an inspector")


def answer_the_page(ann):
    follow(ann, "For you")
    follow(ann, "HUMIRA – MYOCARDITIS")
    follow(ann, "Read the cases")
    ann.get_by_label("Or exclude it").fill("Duplicate of ACM-00603")
    press(ann, "Exclude")
    for category in ("Probable", "Possible", "Possible"):
        press(ann, re.compile(category))
    expect(ann.get_by_text("4 of 4 cases read: 1 probable, 2 possible, 1 excluded.")).to_be_visible()
    decide(ann, "validated", "Three cases within a month of starting.")
    follow(ann, "Assessment, v1")
    expect(ann.get_by_text("the review has moved on by 5 steps")).to_be_visible()
    press(ann, "Draft again")
    expect(ann.get_by_text("this review covers 3 patients")).to_be_visible()


def answer_a_regulator(ann):
    follow(ann, "Queue")
    follow(ann, "Raise a signal")
    ann.get_by_label("Reaction").fill("Hepatic failure")
    ann.get_by_label("Reason").fill("PRAC asks for a cumulative review.")
    press(ann, "Raise the signal")
    decide(ann, "refuted on evaluation", "No case in two years.")


def test_from_the_notice_of_a_death_to_an_approved_psur(home, clock, data):
    def arrives(name, *day):
        clock.now = datetime(*day, 6, tzinfo=UTC)
        ingest(home, [data / "company" / name])
        pipeline.run(home)

    arrives("own_baseline.csv", 2026, 11, 16)
    for name, role in (("ann", Role.REVIEWER), ("lead", Role.APPROVER)):
        create_account(home, name, role, PASSWORD, actor="test")
    with served(home) as address, chromium() as browser:
        ann, lead = (browser.new_page(viewport=DESKTOP) for _ in range(2))

        def log_in():
            for page, name in ((ann, "ann"), (lead, "lead")):
                page.context.add_cookies([{"name": COOKIE, "value": tokens.open_session(home, name), "url": address}])
                page.goto(address)

        log_in()
        periodic_review(ann, lead)
        arrives("own_export.csv", 2026, 12, 29)
        log_in()
        form, assessment, trail = from_the_notice_to_a_closed_signal(ann, lead)
        answer_the_page(ann)
        answer_a_regulator(ann)
        periodic_review(ann, lead)
        workbook = CalamineWorkbook.from_path(download(lead, "Export to Excel")).get_sheet_by_index(0).to_python()
        follow(ann, "Reports")
        ann.get_by_label("Data lock point").fill("2026-12-29")
        press(ann, "Draft a PSUR")
        write_and_submit(ann, "The balance of benefit and risk is unchanged.")
        approve(lead, ann.url)
        printed, trail = (" ".join(pdf_pages(file.read_bytes())) for file in (download(lead, "Download PDF"), trail))
        form, assessment, psur = (store.find(home, url.rpartition("/")[2]) for url in (form, assessment, ann.url))

    assert (form.drug, items(form)["24b"].text) == ("HUMIRA", "ACM-00605")
    assert [(each.state, each.gaps) for each in (assessment, psur)] == [("approved", 0)] * 2
    assert "To complete" not in printed and "DRAFT" not in printed
    counted = company_tabulation(data / "company" / "own_export.csv", "2025-12-30", "2026-12-29", ["ACM-00604"])
    assert {name: list(map(int, cells)) for name, *cells in table(psur, REACTIONS)} == counted
    assert {row[0]: row[2] for row in table(psur, "Signal term")} == {
        TEN: "Closed as an important potential risk (new)",
        "MYOCARDITIS": "Ongoing (new)",
        "HEPATIC FAILURE": "Refuted (new)",
    }
    evaluated = printed.rpartition("16.2 Signal evaluation")[2].partition("16.3 Evaluation")[0]
    assert all(words in evaluated for words in (TEN, "MYOCARDITIS", "HEPATIC FAILURE", CONCLUSION))
    pairs = {row["reaction"]: row for row in (dict(zip(workbook[0], row, strict=True)) for row in workbook[1:])}
    assert [pairs[TEN][name] for name in ("new_fatal", "disposition", "signed_off_by")] == [1, "signal", "lead"]
    assert [pairs["NAUSEA"][name] for name in ("last_disposition", "total_serious")] == ["listed", 0]
    assert all(words in trail for words in ("Notice of 1 case", "ACM-00605: probable", "Give a judgement."))
    said = " ".join(reason.text for each in home.records.scan(Signal, reaction=TEN) for reason in each.reasons)
    assert "not on the label" in said and "listed" not in said
    logged = defaultdict(set)
    for entry in home.records.scan(AuditEntry):
        logged[entry.actor].add(entry.action)
    assert logged["ann"] >= BY_ANN
    assert logged["lead"] >= {"periodic review signed off", "report returned", "report signed"}
