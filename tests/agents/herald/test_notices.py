"""Each notice reaches its people once, as a few lines of counts."""

import json
import re
from contextlib import suppress
from datetime import date
from itertools import count

import pytest

from pharos.agents import herald
from pharos.agents.herald.tick import tick
from pharos.records.message import Bulletin
from pharos.records.notice import Covered, Notice, NoticedCase
from pharos.review.notices import overviews
from tests.support.findings import make_notice, make_signal
from tests.support.services import LEAD, VP

OTHER = "other@example.org"
PRODUCTS = [{"name": "cardivex"}, {"name": "other", "safety_lead": OTHER}]


def test_each_lead_gets_one_message_a_run_with_their_own_products(engine, team, services, clock):
    home = team(products=PRODUCTS)
    grave = {"grounds": ["fatal", "designated", "unlisted"], "terms": ["Toxic epidermal necrolysis"]}
    own = make_notice(home, grave | {"due": date(2026, 8, 17)}, {"due": date(2026, 8, 12), "follow_up": True})
    fda = make_notice(home, {}, {"drug": "OTHER", "grounds": ["listedness unknown"], "terms": ["Fall"]}, source="fda")
    fda.tallies[1].no_label = True
    home.records.save_all([own, fda])
    assert not herald.deliver(home).failed
    clock.advance(hours=30)
    tick(home)
    assert services.mail.subjects == [
        (LEAD, "Notice: 3 cases of CARDIVEX, 3 fatal"),
        (OTHER, "Notice: 1 case of OTHER"),
    ]
    assert services.slack.texts == ["Notice: 4 cases of CARDIVEX and OTHER, 3 fatal"]
    text = services.mail.text(LEAD)
    for said in (
        "2 cases in own: 2 fatal; 1 with a designated event; 1 serious and not listed",
        "Coma (1 fatal), Toxic epidermal necrolysis (1 fatal)",
        "1 case in fda: 1 fatal",
        "is due on 2026-08-12",
        "http://localhost:8000/notices/run-1-own?product=CARDIVEX",
    ):
        assert said in text
    assert not re.search("OTHER|Fall|unknown", text)
    assert "no label for OTHER, so listedness is unknown" in services.mail.text(OTHER)
    assert "900000000" not in json.dumps([services.slack.posts, [str(mail) for mail in services.mail.mails]])
    assert not services.jira.issues


def test_a_quarter_of_faers_is_one_short_message_with_the_deaths_first(home, services):
    cases = [
        {"drug": f"DRUG {n % 300}", "grounds": ["unlisted"], "terms": [f"A fairly long preferred term {n % 997}"]}
        for n in range(2_999)
    ]
    home.records.save(make_notice(home, *cases, {"drug": "DRUG 299"}, source="fda"))
    herald.deliver(home)
    assert services.slack.texts == ["Notice: 3,000 cases of 300 products, 1 fatal"]
    text = services.mail.text(LEAD)
    assert re.search(
        r"By product and term\s+- DRUG 299: 10 cases in fda: 1 fatal; 9 serious .*?\. Coma \(1 fatal\)", text
    )
    assert "and 290 more, with 2,900 cases, 0 fatal" in text
    assert len(text) < 4000


def test_a_case_of_two_products_counts_once_in_the_mail_and_in_the_list(team, services):
    home = team(products=PRODUCTS)
    both = [{"case_id": "1"}, {"case_id": "1", "drug": "OTHER", "grounds": ["fatal", "unlisted"]}]
    home.records.save(make_notice(home, *both, {"drug": "OTHER", "grounds": ["unlisted"]}, source="fda"))
    herald.deliver(home)
    assert services.slack.texts == ["Notice: 2 cases of CARDIVEX and OTHER, 1 fatal"]
    assert (LEAD, "Notice: 1 case of CARDIVEX, 1 fatal") in services.mail.subjects
    (listed,) = overviews(home, lambda _: True)
    assert (listed.cases, listed.grounds) == (2, {"fatal": 1, "unlisted": 2})


def test_it_leads_with_deaths_and_designated_events(home):
    leaking = [{"terms": ["DEVICE LEAKAGE"]}] * 3 + [{"terms": ["FALL"], "grounds": ["unlisted"]}] * 9
    marked = {"terms": ["FALL", "ANGIOEDEMA"], "marked": ["ANGIOEDEMA"], "grounds": ["designated"]}
    notice = make_notice(home, *leaking, marked, {"terms": ["DEVICE LEAKAGE", "COMA"]})
    notice.count(home.records.scan(NoticedCase), home.vocabulary.is_non_medical)
    assert list(notice.tallies[0].terms) == ["ANGIOEDEMA", "COMA", "FALL", "DEVICE LEAKAGE"]


def test_a_public_source_can_have_its_own_route(home, services):
    (home.path / "workflows").mkdir()
    (home.path / "workflows/routing.yaml").write_text("public_notice: [vp]")
    home.records.save_all([make_notice(home, {}), make_notice(home, {}, {}, source="fda")])
    herald.deliver(home)
    assert dict(services.mail.subjects) == {
        LEAD: "Notice: 1 case of CARDIVEX, 1 fatal",
        VP: "Notice: 2 cases of CARDIVEX, 2 fatal",
    }


def test_a_crash_at_any_write_loses_no_notice_and_repeats_none_unmarked(team, services, monkeypatch):
    class Killed(BaseException):
        pass

    for last in count():
        home, writes = team(products=PRODUCTS), count()
        home.records.save_all([make_notice(home, {}, {"drug": "OTHER"}, source=s, run=f"r{last}") for s in "ab"])

        def write(*arguments, real=home.records.store.write, last=last, writes=writes):
            if next(writes) >= last:
                raise Killed
            return real(*arguments)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(home.records.store, "write", write)
            herald.deliver(home)
        assert not herald.deliver(team(products=PRODUCTS)).failed
        assert [to for to, subject in services.mail.subjects if "repeat" not in subject] in (
            [LEAD, OTHER],
            *([to] for to in (LEAD, OTHER)),
        )
        assert {to for to, _ in services.mail.subjects} == {LEAD, OTHER}
        assert not list(home.records.scan(Notice, announced=False))
        services.forget()
        if next(writes) <= last:
            break
    assert last > 5


def test_a_tick_leaves_a_run_at_work_to_announce_its_sources_together(home, services):
    with home.lease("cases", "run"):
        home.records.save(make_notice(home, {}))
        assert not tick(home).delivered
        home.records.save(make_notice(home, {}, source="fda"))
        herald.deliver(home)
    assert services.mail.subjects == [(LEAD, "Notice: 2 cases of CARDIVEX, 2 fatal")]


def test_the_notice_of_a_run_that_died_is_shown_as_owed_and_sent_by_the_tick(home, services, clock):
    home.records.save(make_notice(home, {}))
    clock.advance(hours=1)
    assert [problem.subject for problem in herald.problems(home)] == ["notices"]
    assert len(tick(home).delivered) == 2


def test_a_notice_is_never_given_up_but_a_stored_digest_still_is(home, services, clock):
    services.mail.refusing = {LEAD: "450 Later"}
    home.records.save(make_notice(home, {}, baseline=[Covered(drug="B", cases=1, serious=1, fatal=1, designated=0)]))
    released = {"purpose": "notice", "channel": "email", "recipient": LEAD, "planned_at": clock()}
    home.records.save(Bulletin(id="d", topic="digest", message={"subject": "Old"}, deliveries=[released]))
    for _ in range(3):
        assert herald.deliver(home).failed
        clock.advance(days=30)
    services.mail.refusing = {}
    assert not herald.deliver(home).failed
    assert [subject.partition(":")[0] for to, subject in services.mail.subjects if to == LEAD] == ["Baseline", "Notice"]


@pytest.mark.parametrize(("vp", "reached"), [([VP], VP), ([], OTHER)])
@pytest.mark.parametrize("drug", ["CARDIVEX", "NO LONGER WATCHED"])
def test_a_product_with_no_lead_reaches_someone(team, services, vp, reached, drug):
    home = team(products=PRODUCTS, people={"safety_lead": [], "vp": vp, "operator": []})
    home.records.save(make_notice(home, {"drug": drug}))
    assert not herald.deliver(home).failed
    assert [to for to, _ in services.mail.subjects] == [reached]


@pytest.mark.parametrize("signals", [0, 300])
def test_a_baseline_is_one_short_summary_that_counts_its_deaths(home, services, signals):
    home.records.save_all([make_signal(home, f"DRUG {n % 3}", f"Reaction {n}", priority=n) for n in range(signals)])
    covered = [Covered(drug=f"DRUG {n}", cases=100, serious=40, fatal=5 * n, designated=1) for n in range(3)]
    home.records.save(make_notice(home, source="fda", baseline=covered))
    herald.deliver(home)
    assert services.mail.subjects == [(LEAD, f"Baseline: {signals} open signals for 3 products, 15 deaths")]
    text = services.mail.text(LEAD)
    assert re.search(r"300 cases, 15 fatal, 120 serious.*deaths first\s+- DRUG 2: fda: 100 cases, 10 fatal", text, re.S)
    assert re.findall(r"Reaction (\d+)", text) == [str(n) for n in range(signals)[:-11:-1]]


def test_a_preview_shows_notices_and_stores_nothing(home):
    previews = herald.preview(home, [], [make_notice(home, {})])
    assert sorted(each.recipient for each in previews) == ["#safety", LEAD]
    assert "Coma (1 fatal)" in previews[0].text
    assert not list(home.records.scan(Bulletin))
