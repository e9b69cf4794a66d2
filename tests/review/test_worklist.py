"""A noticed case waits until someone deals with it."""

from datetime import timedelta

import pytest

from pharos import Pharos
from pharos.accounts.rights import Principal, Role
from pharos.agents.herald.tick import tick
from pharos.common.errors import Conflict
from pharos.records.notice import Handling
from pharos.review import notices
from tests.support.command import pharos
from tests.support.company import Company
from tests.support.findings import make_notice


@pytest.fixture
def company(home, make_home, monkeypatch):
    (home.path / "workflows").mkdir()
    (home.path / "workflows/handoffs.yaml").write_text("after_pages: []\nweekly_literature: false")
    people = {"safety_lead": ["lead@example.org"], "vp": ["vp@example.org"]}
    company = Company(make_home(products=[{"name": "X"}], people=people))
    monkeypatch.setattr("pharos.cli.common.Home", lambda: company.home)
    monkeypatch.setattr("pharos.api.Home", lambda _: company.home)
    company.night(company.cases(30, "Rash", "mild", over=60))
    company.death = company.cases(1, "Aphasia", "fatal")
    company.night(company.death)
    company.id, company.due = company.death[0]["case_id"], company.death[0]["date"] + timedelta(days=15)
    return company


def waiting():
    return [(task.title, task.due) for task in Pharos().waiting() if task.kind == "notice"]


def statuses(company):
    return [row["status"] for row in pharos("notices", "--case", company.id, "--json").json]


def test_it_waits_past_its_due_date_and_is_chased(company):
    def chased(days):
        before = set(company.home.path.glob("outbox/*"))
        company.home.clock.advance(days=days)
        tick(company.home)
        return "".join(path.read_text() for path in set(company.home.path.glob("outbox/*")) - before)

    assert "due case" not in chased(1)
    assert "1 due case" in chased(4)
    assert "Overdue: " not in chased(2)
    assert (company.today, statuses(company)) == (company.due, ["waiting"])
    late = chased(1)
    assert all(words in late for words in ("Overdue: 1 noticed case", "vp@example.org", "1 case, 1 overdue"))
    assert company.id not in late.split()
    later = chased(60)
    assert "1 due case" in later and "Overdue: " not in later
    assert (waiting(), statuses(company)) == ([(f"Case {company.id} of X", company.due)], ["overdue"])
    Pharos().mark_case(company.id, "read")
    assert "due case" not in chased(1)


def test_each_way_of_dealing_with_it_is_logged_and_can_be_corrected(engine, company, logged):
    mark = ("notices", "--case", company.id)
    assert "in the future" in pharos(*mark, "--reported", "2099-01-01", expect=2).err
    assert "cannot cover" in pharos(*mark, "--reported", "2020-01-01", expect=2).err
    assert "Say why" in pharos(*mark, "--not-reportable", " ", expect=2).err
    notice = notices.overviews(company.home, lambda _: True)[0].id
    assert "on its own" in pharos("notices", notice, "--read", expect=2).err
    assert [row["case_id"] for row in pharos("notices", "--waiting", "--json").json] == [company.id]
    for options, status in [
        (["--read"], "read"),
        (["--not-reportable", "Not our product."], "not reportable"),
        (["--reported", company.today], f"reported on {company.today}"),
    ]:
        pharos(*mark, *options)
        assert (statuses(company), waiting()) == ([status], [])
    assert logged(notice).count("noticed case handled") == 3
    assert "Not our product" not in pharos("audit", "export").out


def test_judging_counts_as_reading_and_a_signal_raised_since_is_linked(company):
    api = Pharos()
    other = api.open_signal("X", "Rash", origin="case", reason="Another reaction.")
    signal = api.open_signal("X", "Aphasia", origin="case", reason="A death.", cases=[company.id])
    (row,) = api.noticed_cases().to_pylist()
    assert signal.id in row["signals"] and other.id not in row["signals"]
    api.judge(signal.id, company.id, "possible")
    assert (statuses(company), waiting()) == (["read"], [])


def test_a_follow_up_that_is_news_opens_it_again(company):
    home, reported = company.home, company.today - timedelta(days=5)
    Pharos().mark_case(company.id, "reported", on=reported)
    seen = notices.history_stamp(notices.history(home, "own", company.id, lambda _: True))
    (follow_up,) = company.followed_up(company.death, reaction="Aphasia; Hepatic failure")
    company.night([follow_up])
    assert statuses(company) == [f"reported on {reported}", "waiting"]
    assert waiting() == [(f"Case {company.id} of X", follow_up["latest_date"] + timedelta(days=15))]
    with pytest.raises(Conflict, match="a follow-up has come"):
        notices.MarkCase(company.id, Handling.READ, seen=seen).record(home, Principal("ann", Role.REVIEWER))
    assert "cannot cover" in pharos("notices", "--case", company.id, "--reported", reported, expect=2).err


def test_a_public_notice_waits_until_each_product_is_marked_as_read(home, clock):
    home.records.save(notice := make_notice(home, {"drug": "A"}, {"drug": "B"}, source="fda"))
    clock.advance(days=90)
    notices.mark_read(home, Principal("ann", Role.REVIEWER, ("A",)), notice.id)
    assert [each.status for each in notices.overviews(home, "A".__eq__)] == ["read"]
    assert waiting() == [("2 cases of A, B", None)]
    pharos("notices", notice.id, "--read")
    assert waiting() == []
