from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from pharos.common.errors import Conflict, EngineError
from pharos.documents import approval
from pharos.documents.description import Document, DocumentPart
from pharos.documents.render import render
from pharos.documents.store import NewDraft, reports, save_drafts
from pharos.records.audit import AuditEntry
from pharos.records.draft import Draft
from tests.support.documents import pdf_pages, word_text


def draft(home, words="One"):
    document = Document(parts=[DocumentPart(title=words, running=""), DocumentPart(title="Appendix", running="")])
    return save_drafts(
        home, [NewDraft("summary", "subject", "Title", document, "fda", date(2026, 6, 30), "cut1")], "writer"
    )[0]


def tick(home):
    due = approval.overdue(home)
    for reminder in due:
        approval.reminded(home, reminder)
    return [reminder.step for reminder in due]


def test_it_says_draft_on_every_page_until_it_shows_the_signature(home):
    report = approval.approve(home, draft(home).id, "reviewer", draft(home).content_hash, "review")
    assert all("DRAFT" in page and "data set cut1" in page for page in pdf_pages(render(home, report, "pdf")))
    assert "DRAFT" in word_text(render(home, report, "docx"))
    report = approval.approve(home, report.id, "safety-lead", report.content_hash)
    pages, word = pdf_pages(render(home, report, "pdf")), word_text(render(home, report, "docx"))
    for text in (*pages, word):
        assert "DRAFT" not in text
        assert "Signed by safety-lead on 2026-08-04 06:00:00 UTC. Meaning: approval." in text
    assert report.content_hash in pages[0]
    assert "Meaning: review" in pages[0]


def test_an_approved_version_never_changes(home, engine):
    first = draft(home)
    approval.approve(home, first.id, "safety-lead", first.content_hash)
    approved = home.records.require(Draft, first.id)
    for change in (
        lambda: approval.submit(home, first.id, "writer"),
        lambda: approval.approve(home, first.id, "other", first.content_hash),
        lambda: approval.send_back(home, first.id, "other", "No."),
    ):
        with pytest.raises(Conflict, match="cannot change"):
            change()
    assert draft(home).state == "approved"
    second = approval.submit(home, draft(home, "Two").id, "writer")
    assert second.version == 2
    assert home.records.require(Draft, first.id) == approved


def test_a_signature_needs_the_content_that_was_hashed(home):
    report = draft(home)
    with pytest.raises(Conflict, match="Read it again"):
        approval.approve(home, report.id, "safety-lead", draft(home, "Two").content_hash)
    edited = home.records.update(Draft, report.id, lambda r: setattr(r, "content", r.content.replace("One", "Uno")))
    with pytest.raises(EngineError, match="content hash"):
        approval.approve(home, report.id, "safety-lead", report.content_hash)
    with pytest.raises(EngineError, match="content hash"):
        render(home, edited, "pdf")


def test_waiting_is_chased_at_24_escalated_at_48_and_stalled_at_72(home, clock):
    report = approval.submit(home, draft(home).id, "writer")
    steps = {}
    for hour in range(1, 100):
        clock.advance(hours=1)
        steps |= {step: [*steps.get(step, []), hour] for step in tick(home)}
    assert steps == {"chase": [24], "escalate": [48], "stall": [72]}
    assert reports(home)[0].state == "stalled"
    approval.approve(home, report.id, "safety-lead", report.content_hash)
    actions = [entry.action.removeprefix("report ") for entry in home.records.scan(AuditEntry)]
    assert actions == ["drafted", "submitted", "reminded", "reminded", "reminded", "signed"]


def test_an_answer_stops_the_clock_even_while_a_reminder_is_on_its_way(home, clock):
    report = approval.submit(home, draft(home).id, "writer")
    clock.advance(hours=80)
    (reminder,) = approval.overdue(home)
    approval.send_back(home, report.id, "safety-lead", "Add the exposure.")
    approval.submit(home, report.id, "writer")
    approval.reminded(home, reminder)
    assert (reminder.step, reports(home)[0].state, tick(home)) == ("stall", "submitted", [])


def test_a_later_version_supersedes_the_one_that_waits(home):
    first = approval.submit(home, draft(home).id, "writer")
    second = draft(home, "Two")
    assert [report.state for report in reports(home)] == ["draft", "superseded"]
    approval.submit(home, second.id, "writer")
    with pytest.raises(Conflict, match="superseded"):
        approval.approve(home, first.id, "safety-lead", first.content_hash)


def test_writers_at_once_get_a_version_each(make_home):
    homes = [make_home() for _ in range(4)]
    draft(homes[0])
    with ThreadPoolExecutor(4) as pool:
        drafted = list(pool.map(draft, homes, "ABCD"))
    assert sorted(report.version for report in drafted) == [2, 3, 4, 5]
