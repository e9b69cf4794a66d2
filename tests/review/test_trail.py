"""The trail for an inspector."""

import json

import pypdfium2

from pharos import Pharos
from pharos.agents import scribe
from pharos.documents import approval
from pharos.records.delivery import DeliveryState
from pharos.records.signal import Signal
from pharos.review.history import history
from pharos.store.upgrade import migrations
from pharos.store.upgrade.base import apply
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.documents import word_text
from tests.support.findings import page


def text_of(path):
    return " ".join(" ".join(sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(path)).split())


def test_a_signals_trail_has_every_step_and_how_long_each_stage_took(home, clock, tmp_path, logged):
    cut = load(home, [case(1, "CARDIVEX", "Blindness")]).source.data_cut
    api, id = Pharos(), page(home, "CARDIVEX", "BLINDNESS", case_ids=["1"], data_cut=cut)
    clock.advance(hours=2, minutes=5)
    api.decide(id, "under review")
    api.assign(id, "colleague", "2026-08-20")
    api.judge(id, "1", "probable", comment="Recovered on stopping.")
    api.attach(id, "https://example.org/article")
    api.add_action(id, "Ask for the scans.", owner="colleague", due="2026-08-05", kind="more data")
    clock.advance(days=3, hours=1)
    api.finish_action(id, 1, "They came.")
    api.decide(id, "closed", "#panic() is text.", outcome="potential risk", important=False)
    pharos("trail", id.lower(), "--out", tmp_path / "trail.pdf")
    text = text_of(tmp_path / "trail.pdf")
    for words in (
        "From the CRITICAL page to its answer 2026-08-04 06:00 2026-08-04 08:05 2 h 5 min",
        "Under review 2026-08-04 08:05 2026-08-07 09:05 3 d 1 h",
        "In all, from opening to its end 2026-08-04 06:00 2026-08-07 09:05 3 d 3 h",
        "with colleague: late",
        "Assigned to colleague, due 2026-08-20",
        "Case 1: probable Recovered on stopping.",
        "Link attached https://example.org/article",
        "Closed as a potential risk #panic() is text.",
        home.settings.fingerprint(),
    ):
        assert words in text
    assert logged(id)[-1] == "trail read"


def test_a_documents_trail_times_its_wait_for_approval(home, clock, tmp_path):
    cut = load(home, [case(1, "CARDIVEX", "Blindness")]).source.data_cut
    report = scribe.summary(home, Pharos().signal(page(home, "CARDIVEX", "BLINDNESS", data_cut=cut)), "assessor")
    clock.advance(hours=1)
    approval.submit(home, report.id, "assessor")
    clock.advance(days=2)
    Pharos().trail(report.series, tmp_path / "trail.pdf")
    text = text_of(tmp_path / "trail.pdf")
    assert "Version 1: being written 2026-08-04 06:00 2026-08-04 07:00 1 h 0 min" in text
    assert "Version 1: waiting for approval 2026-08-04 07:00 still open 2 d 0 h" in text


def test_history_keeps_every_declaration_and_each_change_of_an_action(home, clock):
    api, id = Pharos(), page(home)
    api.declare_emerging(id, "Three deaths.")
    api.finish_action(id, 1, "Sent.")
    api.declare_emerging(id, "Two more.")
    api.add_action(id, "Ask for the scans.", owner="ann", due="2026-08-05")
    api.change_action(id, 3, owner="bob", due="2026-09-01")
    events = history(api.signal(id))
    assert [each.text for each in events if each.what.startswith("Declared")] == ["Three deaths.", "Two more."]
    assert [each.what for each in events if each.what.startswith("Action 3")] == [
        "Action 3 (other) added, for ann, due 2026-08-05",
        "Action 3 (other) passed from ann to bob and postponed from 2026-08-05 to 2026-09-01",
    ]


def test_a_trail_says_what_was_not_sent_and_what_each_entry_is_about(home, tmp_path):
    cut = load(home, [case(1, "CARDIVEX", "Blindness")]).source.data_cut
    api, id = Pharos(), page(home, "CARDIVEX", "BLINDNESS", data_cut=cut)
    home.records.update(Signal, id, lambda signal: setattr(signal.deliveries[0], "state", DeliveryState.FILED))
    api.comment(id, "Pasted\x0bfrom Word.")
    report = api.reports.draft("summary", signal=id)
    api.trail(id, tmp_path / "trail.docx")
    text = word_text((tmp_path / "trail.docx").read_bytes())
    for words in ("NOT SENT", "Pasted from Word.", f"report drafted Signal summary {report.id}"):
        assert words in text


def test_text_from_the_last_psur_is_shown_as_carried_over_when_the_draft_was_made(home, clock, tmp_path):
    load(home, [case(1, "CARDIVEX", "Blindness")])
    work = Pharos().reports
    first = work.write(work.draft("psur", product="cardivex", until="2025-12-31").id, {"1": "Ours."})
    clock.advance(days=9)
    Pharos().trail(work.draft("psur", product="cardivex").id, tmp_path / "trail.docx")
    text = word_text((tmp_path / "trail.docx").read_bytes())
    assert f"Carried over “1. Introduction” from {first.id}, where assessor wrote it on 2026-08-04" in text
    assert "2026-08-04 06:00" not in text


def test_the_upgrade_takes_an_actions_earlier_owner_and_date_from_the_audit_log(home):
    api, id = Pharos(), page(home)
    api.add_action(id, "Ask.", owner="ann", due="2026-08-05")
    now = api.change_action(id, 1, owner="bob", due="2026-09-01")
    row = home.records.store.read("signal", id)
    older = json.loads(row.json)
    del older["actions"][0]["reassignments"]
    home.records.store.write("signal", [row._replace(json=json.dumps(older))])
    for _ in range(2):
        apply(home.records.store, migrations._reassignments)
    assert home.records.require(Signal, id).actions == now.actions
