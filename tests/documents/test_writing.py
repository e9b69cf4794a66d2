import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pharos.accounts.rights import Principal, Role
from pharos.accounts.users import change_account, create_account
from pharos.agents import scribe
from pharos.common.errors import Conflict, EngineError, NotFound, UsageError
from pharos.documents import approval, store, writing
from pharos.documents.description import Boxes, Document, DocumentPart, Item, Paragraph
from pharos.documents.render import render
from pharos.documents.sections import filled, sections
from pharos.documents.waiting import waiting_for
from pharos.documents.writing import SectionChanges, SectionEntry
from pharos.operations.reports import Reports
from pharos.records.audit import AuditEntry
from pharos.records.draft import Draft, Edit, content_hash
from pharos.store.engines.base import Row
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.documents import (
    MARKUP,
    complete,
    crowded_case,
    full_case,
    items,
    pdf_pages,
    story,
    ticked,
    word_text,
)


@pytest.fixture
def signal(home):
    return story(home)


@pytest.fixture
def work(home):
    return Reports(home, "ann")


@pytest.fixture
def report(home, signal):
    return scribe.assessment(home, signal, "SCRIBE")


def approve(home, report, name="lead"):
    return approval.approve(home, report.id, name, report.content_hash)


def states(work, report):
    return {section.key: section.state for section in work.sections(report.series)}


def test_from_gaps_to_an_approved_printout(engine, home, work, report):
    with pytest.raises(UsageError, match="4 gaps"):
        approve(home, report)
    work.mark(report.id, "unknown", "Not looked up.")
    with pytest.raises(UsageError, match="1 gap: 7"):
        approve(home, work.get(report.id))
    with pytest.raises(Conflict, match="Read it again"):
        approve(home, report)
    done = approve(home, work.write(report.id, {"conclusion": f"Causal in case FULL.\r\n\r\n{MARKUP}\x00"}))
    assert (done.id, done.state) == (report.id, "approved")
    for text in (" ".join(pdf_pages(render(home, done, "pdf"))), word_text(render(home, done, "docx"))):
        assert "To complete" not in text
        assert all(words in text for words in (MARKUP, "Unknown: Not looked up.", "Causal in case FULL.", "ann"))
    logged = [entry for entry in home.records.scan(AuditEntry) if entry.action == "report written"]
    assert [entry.actor for entry in logged] == ["ann", "ann"] and "FULL" not in str(logged)
    with pytest.raises(Conflict, match="cannot change"):
        work.write(report.id, {"conclusion": "No."})
    assert (work.redraft(report.id).version, work.get(report.id).state) == (2, "approved")


@pytest.mark.parametrize(
    ("entries", "error", "cause"),
    [
        ({"conclusion": SectionEntry("Nobody knows.", "unknown")}, UsageError, "is a conclusion"),
        ({"other-evidence": SectionEntry(" ", "not applicable")}, UsageError, "Give the reason"),
        ({"conclusion": SectionEntry("x" * 50_001)}, UsageError, "the limit is"),
        ({"conclusoin": SectionEntry("Yes.")}, NotFound, "It has: the-label"),
    ],
)
def test_a_refused_saving_saves_nothing(work, report, entries, error, cause):
    with pytest.raises(error, match=cause):
        work.save(report.id, SectionChanges({"the-label": SectionEntry("Not listed.")} | entries))
    assert work.get(report.id).edits == []


def test_a_writer_cannot_approve_unless_the_settings_allow_it(make_home, home, work, report):
    Reports(home, "Lead").write(report.id, {"conclusion": "Causal"})
    done = complete(work, report, "Causal.")
    for name in ("ann", "lead"):
        with pytest.raises(UsageError, match="someone else must approve"):
            approve(home, done, name)
    assert approve(make_home(documents={"writer_may_approve": True}), done, "ann").state == "approved"


def test_text_survives_redrafting_and_is_flagged_where_its_figures_moved(engine, home, work, signal, report):
    approval.submit(home, complete(work, report).id, "ann")
    load(home, [case("P1", "CARDIVEX", "Blindness", "2026-06-02", 2, serious=True, outcomes=["DE"])])
    second = scribe.assessment(home, signal, "ann")
    assert [key for key, state in states(work, second).items() if state != "not applicable"] == ["conclusion"]
    (section,) = work.sections(second.id, ["conclusion"])
    assert "1 fatal" in section.written.figures and "2 fatal" in section.figures
    assert "confirm or rewrite" in word_text(render(home, second, "docx"))
    with pytest.raises(UsageError, match="figures have moved"):
        approve(home, second)
    assert work.confirm(second.id).moved == 1
    assert approve(home, work.confirm(second.id, ["conclusion"])).state == "approved"
    with pytest.raises(Conflict, match="superseded"):
        approve(home, work.get(report.id))


def test_text_typed_during_a_redraft_lands_on_the_live_version_flagged(home, work, signal, report):
    load(home, [case("P1", "CARDIVEX", "Blindness", "2026-06-02", 2, serious=True, outcomes=["DE"])])
    second = scribe.assessment(home, signal, "SCRIBE")
    assert work.write(report.id, {"conclusion": "One death."}).id == second.id
    assert states(work, second)["conclusion"] == "moved"


def test_writing_in_a_signed_version_begins_the_next(home, work, report):
    signed = approval.approve(home, report.id, "bob", report.content_hash, "review")
    second = work.write(report.id, {"conclusion": "Causal."})
    assert (second.version, second.signatures) == (2, [])
    assert store.intact(work.get(report.id)).signatures == signed.signatures


def test_a_stale_copy_overwrites_nothing_but_may_write_elsewhere(home, work, report):
    work.write(report.id, {"conclusion": "Hers."})
    with pytest.raises(Conflict, match="ann changed"):
        writing.write(home, report.id, SectionChanges({"conclusion": SectionEntry("His.")}), "bob", seen=0)
    after = writing.write(home, report.id, SectionChanges({"the-label": SectionEntry("His.")}), "bob", seen=0)
    assert [edit.text for edit in after.edits] == ["Hers.", "His."]


def test_writers_and_drafters_at_once_lose_no_text(make_home, signal, work, report):
    keys = list(states(work, report))

    def act(number):
        home = make_home()
        scribe.assessment(home, signal.model_copy(update={"deaths": number + 2}), "SCRIBE")
        Reports(home, "ann").write(report.id, {keys[number]: "Mine."})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(act, range(4)))
    assert "gap" not in states(work, report).values()
    assert [each.state.live for each in work.find()].count(True) == 1


def test_text_that_was_changed_outside_is_refused(home, work, report):
    done = approve(home, complete(work, report))
    done = home.records.update(Draft, done.id, lambda each: setattr(each.edits[0], "text", "Harmless."))
    with pytest.raises(EngineError, match="content hash"):
        render(home, done, "pdf")


def test_each_person_sees_what_waits_for_them(engine, home, work, report):
    def tasks():
        people = [Principal("ann", Role.APPROVER), Principal("lead", Role.APPROVER)]
        assert not waiting_for(home, Principal("lead", Role.APPROVER, ("OTHER",)))
        assert not waiting_for(home, Principal("ann", Role.VIEWER))
        return [(who.name, each.task, each.note) for who in people for each in waiting_for(home, who)]

    assert tasks() == []
    work.write(report.id, {"conclusion": "Causal."})
    assert tasks() == [("ann", "complete", "It has 3 gaps.")]
    work.submit(report.id)
    assert tasks() == [("ann", "complete", "It is submitted, but cannot be approved. It has 3 gaps.")]
    work.submit(complete(work, report).id)
    assert tasks() == [("lead", "approve", "Submitted by ann.")]
    approval.send_back(home, work.get(report.series).id, "lead", "Say why.")
    (returned,) = approval.unannounced_returns(home)
    approval.mark_writers_told(home, returned)
    assert (returned.writers, approval.unannounced_returns(home)) == (["ann"], [])
    work.write(report.id, {"conclusion": "Causal, by timing."})
    assert tasks() == [("ann", "revise", "Sent back by lead: Say why.")]
    work.submit(report.series)
    assert tasks() == [("lead", "approve", "Submitted by ann. Sent back earlier by lead: Say why.")]


def test_a_disabled_persons_draft_waits_for_the_others(home, work, report):
    create_account(home, "ann", Role.REVIEWER, None, actor="admin")
    work.write(report.id, {"conclusion": "Causal."})
    assert Reports(home, "bob").waiting() == []
    change_account(home, "ann", actor="admin", disabled=True)
    assert [each.note for each in Reports(home, "bob").waiting()] == ["ann can no longer work on it. It has 3 gaps."]


def test_drafting_leaves_a_colleagues_submission_and_drafting_again_says_that_it_withdrew_it(
    home, work, signal, report
):
    work.submit(complete(work, report).id)
    signal.deaths = 2
    assert [scribe.assessment(home, signal, name).state for name in ("bob", "SCRIBE")] == ["submitted"] * 2
    with pytest.raises(Conflict, match="ann has submitted"):
        Reports(home, "bob").discard(report.id)
    assert scribe.assessment(home, signal, "bob", anew=True).withdrawn_by == "bob"
    assert "bob changed it, which withdrew the submission by ann" in work.waiting()[0].note


def test_after_a_discarding_the_approved_version_and_its_text_count_again(engine, home, work, report):
    approve(home, complete(work, report, "Approved words."))
    second = work.write(work.redraft(report.id).id, {"conclusion": "A mistake."})
    assert pharos("reports", "discard", report.series, "--json").json["state"] == "discarded"
    assert (work.get(report.series).id, work.waiting()) == (report.id, [])
    for step in (lambda: work.write(second.id, {"conclusion": "More."}), lambda: work.submit(second.id)):
        with pytest.raises(Conflict):
            step()
    third = work.redraft(report.series)
    assert (third.version, work.sections(third.id, ["conclusion"])[0].written.text) == (3, "Approved words.")


def printed_boxes(report):
    return items(
        report.model_copy(
            update={"content": filled(store.document_of(report), store.sections_of(report)).model_dump_json()}
        )
    )


def test_a_forms_boxes_are_ticked_added_to_and_shortened(home, work):
    load(home, [crowded_case()])
    report = scribe.case_form(home, "medwatch", "CROWDED", "ann")
    work.write(report.id, {"G6": "Follow-up #2", "e1": "Dr Sato", "b5": "In short.", "e4": "no"})
    pharos("reports", "write", report.id, "g2", "--tick", "consumer", "--untick", "Foreign")
    boxes = printed_boxes(work.get(report.id))
    assert (ticked(boxes["G6"]), boxes["G6"].text) == (["15-day", "Follow-up #"], "Follow-up #2")
    assert (ticked(boxes["E4"]), boxes["E4"].text) == (["No"], "")
    assert ticked(boxes["G2"]) == ["Consumer", "Health professional"]
    assert (boxes["E1"].text, boxes["B5"].text) == ("Japan\nDr Sato", "In short.")
    boxes = printed_boxes(work.write(report.id, {"g6": "7-day, Initial", "e4": "Yes"}))
    assert (ticked(boxes["G6"]), boxes["G6"].text, ticked(boxes["E4"])) == (["7-day", "Initial"], "", ["Yes"])


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (SectionEntry("Yes; No"), "either"),
        (SectionEntry(ticks={"Yes": True, "No": True}), "either"),
        (SectionEntry(ticks={"Ja": True}), "no box"),
    ],
)
def test_boxes_that_exclude_each_other_cannot_both_be_ticked(home, work, entry, cause):
    load(home, [full_case()])
    with pytest.raises(UsageError, match=cause):
        work.save(scribe.case_form(home, "medwatch", "FULL", "ann").id, SectionChanges({"e4": entry}))


def test_a_box_that_a_follow_up_ticks_shows_beside_those_ticked_by_hand(home, work):
    load(home, [full_case(outcomes=["HO"])])
    report = work.tick(scribe.case_form(home, "medwatch", "FULL", "ann").id, "b2", {"Life-threatening": True})
    load(home, [full_case(version=2)])
    assert ticked(printed_boxes(work.confirm(work.redraft(report.id).id))["B2"])[:2] == ["Death", "Life-threatening"]


def test_ticks_that_were_typed_in_format_2_print_as_they_were_signed():
    row = Boxes(items=[Item(label="E4. Sent?", choices=[("Yes", False), ("No", False), ("Unknown", False)], gap="x")])
    document = Document(parts=[DocumentPart(title="", running="", blocks=[row])])
    edit = Edit(key="e4", title="", answer="text", text="Yes; No", by="a", at="2026-01-05T00:00:00Z", basis="b")
    (item,) = filled(document, sections(document, [edit])).parts[0].blocks[0].items
    assert (ticked(item), item.text) == (["Yes", "No"], "")
    hashed = '{}\n["e4", "", "text", "Yes; No", "a", "2026-01-05T00:00:00+00:00", "b", ""]'
    assert content_hash("{}", [edit]) == hashlib.sha256(hashed.encode()).hexdigest()


def test_text_stays_with_its_case_when_a_signals_forms_change_order(home, work, signal):
    first = scribe.signal_forms(home, "cioms", signal.model_copy(update={"case_ids": ["P1", "LAW"]}), "ann")
    work.write(first.id, {"p1-1": "AB", "law-1": "CD"})
    load(home, [full_case("LAW", version=2)])
    found = states(work, scribe.signal_forms(home, "cioms", signal, "ann"))
    assert (found["p1-1"], found["law-1"], found["full-1"]) == ("written", "moved", "gap")


@given(st.lists(st.sampled_from(["", "a", "A", "a-2", "a 2", "1. x", "1", "é"]), max_size=6))
def test_every_gap_has_a_key_of_its_own(labels):
    gaps = [Paragraph(text="", style="gap", label=label) for label in labels]
    found = sections(Document(parts=[DocumentPart(title="", running="", blocks=gaps)]))
    assert len({section.key for section in found}) == len(labels)


def test_a_report_stored_in_format_1_opens_verifies_and_can_be_written(home, work):
    cell = {"type": "table", "header": ["Term", "Actions"], "rows": [["RASH", "[To complete]"]]}
    body = [{"type": "heading", "text": "19. Conclusions"}, {"type": "paragraph", "text": "ours.", "style": "gap"}]
    part = {"title": "PSUR", "running": "", "blocks": [*body, cell | {"widths": [1, 1], "align": "ll"}]}
    content, at = json.dumps({"parts": [part]}), "2026-01-05T00:00:00Z"
    stored = {"series": "R-1", "form": "psur", "title": "PSUR/PBRER: A, 2025-01-01 to 2025-12-31", "source": "fda"}
    stored |= {"data_cut": "cut", "created_at": at, "created_by": "old", "content": content}
    stored["content_hash"] = hashlib.sha256(content.encode()).hexdigest()
    signed = [{"name": "Old Hand (old)", "at": at, "meaning": "approval", "content_hash": stored["content_hash"]}]
    versions = [{"state": "approved", "signatures": signed}, {"state": "submitted", "submitted_at": at}, {}]
    rows = [stored | {"id": f"R-1-v{n}", "version": n} | more for n, more in enumerate(versions, 1)]
    home.records.store.write("report", [Row(row["id"], json.dumps(row), None) for row in rows])

    assert "Signed by Old Hand (old)" in pdf_pages(render(home, work.get("R-1-v1"), "pdf"))[0]
    assert [(each.state, str(each.data_to)) for each in work.find()][1] == ("superseded", "2025-12-31")
    assert approval.overdue(home) == []
    with pytest.raises(Conflict, match="superseded by R-1-v3"):
        approve(home, work.get("R-1-v2"))
    done = approve(home, complete(work, work.get("R-1")))
    assert [(edit.key, edit.answer) for edit in done.edits] == [("19", "text"), ("rash-actions", "not applicable")]
    assert "To complete" not in word_text(render(home, done, "docx"))


def test_the_commands_write_mark_send_back_and_show_history(home, report, tmp_path, monkeypatch):
    monkeypatch.setenv("PHAROS_USER", "ann")
    file = tmp_path / "conclusion.txt"
    file.write_bytes("\ufeffCausal: naïve patients.\r\n".encode())
    assert "3 gaps" in pharos("reports", "write", report.series.lower(), "conclusion", "--file", file).out
    file.write_bytes("naïve".encode("cp1252"))
    assert "UTF-8" in pharos("reports", "write", report.id, "conclusion", "--file", file, expect=2).err
    assert "--rest" in pharos("reports", "mark", report.id, "--as", "unknown", "--reason", "None.", expect=2).err
    marked = pharos("reports", "mark", report.id, "--rest", "--as", "not-applicable", "--reason", "None.", "--json")
    assert marked.json["gaps"] == 0
    pharos("reports", "submit", report.id)
    pharos("reports", "return", report.id, "--reason", "Say why.")
    assert "Say why." in pharos("reports", "waiting").out
    pharos("reports", "write", report.series, "conclusion", "--text", "Causal, by timing.")
    history = pharos("reports", "sections", report.series, "conclusion", "--json").json[0]["history"]
    assert (history[0]["by"], history[0]["text"]) == ("ann", "Causal: naïve patients.")
    assert "not applicable" in pharos("reports", "sections", report.series).out
    assert [len(pharos("reports", "list", *words, "--json").json) for words in (["blind", "ANN"], ["rash"])] == [2, 0]
