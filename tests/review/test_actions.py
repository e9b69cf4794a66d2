"""Actions, emerging safety issues, attachments, and what waits for whom."""

import os
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import busday_offset

from pharos import Pharos
from pharos.accounts.rights import Role
from pharos.accounts.users import change_account, create_account
from pharos.common.errors import Conflict, EngineError, NotFound, UsageError
from pharos.evidence.literature.log import add_articles
from pharos.records.attachment import AttachmentPart
from pharos.records.audit import AuditEntry
from pharos.records.literature import Article
from pharos.review import attachments
from pharos.review.actions import working_days_after
from tests.support.command import pharos
from tests.support.findings import page


def test_an_action_outlives_its_signal_and_is_finished_once(engine, home, logged, clock):
    id = page(home)
    pharos("signals", "action", "add", id, "Add it to 4.8.", "--owner=a", "--due=2026-09-01", "--kind=label-variation")
    pharos("signals", "close", id, "--reason", "Assessed.", "--outcome", "identified risk", "--important")
    pharos("signals", "action", "change", id, 1, "--owner", "b")
    (row,) = pharos("signals", "action", "list", "--json").json
    assert (row["signal"], row["kind"], row["owner"], row["due"]) == (id, "label variation", "b", "2026-09-01")
    assert [[task["kind"] for task in pharos("waiting", name, "--json").json] for name in "ab"] == [[], ["action"]]
    clock.advance(days=29)
    assert "overdue" in pharos("signals", "list").out
    pharos("signals", "action", "finish", id, 1, "--note", "Submitted.")
    assert "was finished by assessor" in pharos("signals", "action", "cancel", id, 1, "--reason=No.", expect=1).err
    pharos("signals", "action", "finish", id, 0, expect=2)
    assert pharos("signals", "action", "list", "--json").json == []
    assert [each for each in logged(id) if "action" in each] == ["action added", "action reassigned", "action finished"]


@given(day=st.dates(date(2020, 1, 1), date(2040, 1, 1)))
def test_three_working_days_are_those_of_numpy(day):
    assert working_days_after(day, 3) == busday_offset(day, 3, roll="backward").item()
    assert working_days_after(day, 3) - day <= timedelta(days=5)


def test_an_emerging_issue_waits_for_all_who_see_its_product_until_the_authorities_are_told(home, clock, logged):
    clock.advance(days=2)
    create_account(home, "colleague", Role.REVIEWER, None, actor="test")
    create_account(home, "other", Role.REVIEWER, None, actor="test", products=["Neurozan"])
    api, id = Pharos(), page(home)
    signal = api.declare_emerging(id, "Three deaths in a week.")
    assert (f"{clock():%A}", f"{signal.emerging.due:%A %d}") == ("Thursday", "Tuesday 11")
    assert [task.kind for task in api.waiting("colleague")] == ["emerging issue", "page"]
    assert api.waiting("other") == []
    with pytest.raises(Conflict, match="due on 2026-08-11"):
        api.declare_emerging(id, "Again.")
    with pytest.raises(UsageError, match="cannot be moved"):
        api.change_action(id, 1, due="2026-09-01")
    assert not api.finish_action(id, 1, "Sent.").notification_owed
    assert "emerging issue declared" in logged(id)


def test_a_file_comes_back_whole_and_the_log_does_not_name_it(engine, home, tmp_path, logged):
    id, content = page(home), os.urandom(1_300_000)
    (path := tmp_path / "Discharge letter of Müller.pdf").write_bytes(content)
    added = pharos("signals", "attachment", "add", id, path, "--json").json
    pharos("signals", "attachment", "save", id.lower(), added["id"], "--out", tmp_path / "back.pdf")
    assert (tmp_path / "back.pdf").read_bytes() == content
    with pytest.raises(NotFound):
        Pharos().read_attachment(page(home, "NEUROZAN"), added["id"])
    pharos("signals", "attachment", "remove", id, added["id"], "--reason", "Müller is another patient.")
    assert not list(home.records.scan(AttachmentPart))
    assert logged(id)[-3:] == ["attachment added", "attachment read", "attachment removed"]
    assert not any("ller" in entry.model_dump_json() for entry in home.records.scan(AuditEntry))


def test_a_damaged_file_is_not_given_out(home):
    added = attachments.attach_file(home, page(home), "a.txt", b"text", "a")
    home.records.delete(home.records.last(AttachmentPart))
    with pytest.raises(EngineError, match="damaged"):
        attachments.read_file(home, added, "a")


@pytest.mark.parametrize(
    ("what", "cause"),
    [("big", "over the limit of 20 MB"), ("empty", "is empty"), ("missing", "no such file")]
    + [(link, "begins with https://") for link in ("javascript://x/%0Aalert(1)", "file:///etc/hosts", "http://[")],
)
def test_what_cannot_be_attached(home, tmp_path, monkeypatch, what, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").touch()
    with (tmp_path / "big").open("wb") as big:
        big.truncate(attachments.MAX_BYTES + 1)
    id = page(home)
    assert cause in pharos("signals", "attachment", "add", id, what, expect=2).err
    assert Pharos().attachments(id) == []


def test_a_disabled_persons_signals_and_actions_and_new_articles_wait_for_everyone(home):
    api, id = Pharos(), page(home)
    create_account(home, "ann", Role.REVIEWER, None, actor="admin")
    api.decide(id, "under review")
    api.assign(id, "ann")
    api.add_action(id, "Ask.", owner="ann", due="2026-09-01")
    assert api.waiting("bob") == []
    change_account(home, "ann", actor="admin", disabled=True)
    add_articles(home, "CARDIVEX", [Article(pmid="1", title="")])
    assert [(task.kind, "ann can no longer" in task.note) for task in api.waiting("bob")] == [
        ("signal", True),
        ("action", True),
        ("articles", False),
    ]
