import csv
import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from prometheus_client.parser import text_string_to_metric_families

from pharos import screen
from pharos.accounts.rights import Principal, Role
from pharos.api import DataWarning, Pharos
from pharos.ask import ask
from pharos.common.errors import EngineError
from pharos.console.exploring import CaseQuestion
from pharos.records.delivery import DeliveryState
from pharos.records.draft import Draft
from pharos.records.figures import Tier
from pharos.records.review import State
from pharos.records.run import Run
from pharos.records.signal import Signal
from pharos.review import decisions
from pharos.screen import priors
from tests.support.cases import case, load, tombstone
from tests.support.console import CASE_ID, DRUG, OTHER_CASE_ID, OTHER_DRUG, PASSWORD, Person
from tests.support.findings import make_signal
from tests.support.forms import cause, filled, forms_on, send


@pytest.fixture
def person(app):
    return Person(app, "person", "approver")


def text_of(reply):
    return " ".join(html.fromstring(reply.text).find(".//main").text_content().split())


def listed(reply):
    return [link.text.partition(" · ")[2] for link in html.fromstring(reply.text).xpath("//tbody//th/a")]


def test_the_queue_ranks_filters_and_pages_without_asking_for_a_case(engine, home, person, monkeypatch):
    signals = [make_signal(home, "A", f"TERM {n}", Tier.HIGH, priority=n) for n in range(30)]
    signals[0].unanswered_since, signals[1].owner, signals[2].state = home.clock(), "person", State.CLOSED
    home.records.save_all(signals)
    home.records.save(Run(id="1", started_at=home.clock(), outcome="done", opened=[signals[3].id]))
    for question in ("count", "find"):
        monkeypatch.setattr(home.engine.cases, question, lambda *_: pytest.fail("the queue asked for cases"))
    assert listed(person.get("/"))[:3] == ["TERM 0", "TERM 29", "TERM 28"]
    assert listed(person.get("/?page=2")) == listed(person.get("/?page=9")) == ["TERM 5", "TERM 4", "TERM 3", "TERM 1"]
    for query, found in {"view=mine": [1], "view=ended": [2], "view=changed": [3], "q=term+17&tier=": [17]}.items():
        assert listed(person.get(f"/?{query}")) == [f"TERM {n}" for n in found]
    assert "opened 1, changed 0" in text_of(person.get("/"))
    assert "No signal fits" in text_of(person.get("/?tier=CRITICAL"))


def test_the_queue_follows_changes_from_elsewhere(engine, home, person, clock):
    def counts():
        return [person.get(f"/api/v1/signals?view={view}").json()["total"] for view in ("open", "ended")]

    signals = [make_signal(home, "A", name) for name in "XYZ"]
    home.records.save(signals[0])
    assert counts() == [1, 0]
    decisions.decide(home, signals[0].id, State.CLOSED, "colleague", "Known.")
    assert counts() == [0, 1]
    home.records.save(signals[1])
    home.records.save(Run(id="1", started_at=clock()))
    assert counts() == [1, 1]
    home.records.save(signals[2])
    clock.advance(minutes=1)
    assert counts() == [2, 1]


def test_an_empty_home_is_no_all_clear_and_no_page_of_it_fails(person):
    assert "That is no all-clear" in text_of(person.get("/"))
    assert [person.get(path).status_code for path in ("/explore", "/explore/cases", "/ask", "/reports")] == [200] * 4
    assert "No cases are stored yet" in text_of(person.get("/explore?drug=x"))


def test_old_data_and_a_failed_delivery_head_the_queue(home, scene, person, clock):
    def fail(signal):
        signal.deliveries[0].state, signal.deliveries[0].error = DeliveryState.FAILED, "channel_is_archived"

    home.records.update(Signal, scene.signal, fail)
    text = text_of(person.get("/"))
    assert "92 days old" in text
    assert text.index("channel_is_archived") < text.index("BLINDNESS")


def test_whoever_comes_second_is_told_and_keeps_their_words(home, scene, person):
    seen = home.records.require(Signal, scene.signal).revision
    decisions.decide(home, scene.signal, State.CLOSED, "colleague", "Known.")
    reply = person.submit(f"/signals/{scene.signal}/decision", state="validated", reason="My long reason", seen=seen)
    assert reply.status_code == 409
    assert "it is closed, by colleague" in text_of(reply) and "My long reason" in text_of(reply)
    assert home.records.require(Signal, scene.signal).state == State.CLOSED


def test_a_bulk_decision_names_every_conflict_and_claims_only_what_it_recorded(home, person):
    home.records.save_all(signals := [make_signal(home, "A", name) for name in ("COUGH", "RASH", "ITCH")])
    ids = [signal.id for signal in signals]
    stale = filled(forms_on(person.get("/"), "/decisions")[0], signal=ids, state="validated", reason="All real.")
    for id in ids[:2]:
        decisions.decide(home, id, State.NON_VALIDATED, "colleague", "Noise.")
    reply = person.post("/decisions", data=stale)
    assert reply.status_code == 409 and "COUGH: it is non-validated" in cause(reply) and "RASH: it is" in cause(reply)
    assert "Nothing was recorded" in cause(
        send(person, "/?view=all", "/decisions", signal=ids[:2], state="acknowledged")
    )
    send(person, "/?view=all", "/decisions", signal=ids, state="acknowledged")
    assert "recorded for 1 signal. The other 2 needed no" in text_of(person.get("/"))
    reply = send(person, f"/signals/{ids[0]}", f"/signals/{ids[0]}/decision", owner="person")
    assert "on nobody's list" in cause(reply)
    send(
        person, f"/signals/{ids[0]}", f"/signals/{ids[0]}/decision", owner="person", state="under review", reason="No."
    )
    assert listed(person.get("/?view=mine&q=cough")) == ["COUGH"]


def test_the_queue_finds_a_signal_by_its_printed_name_and_by_an_ended_state(home, person):
    home.records.save_all(signals := [make_signal(home, "A/B", name) for name in ("DRY COUGH", "RASH")])
    decisions.decide(home, signals[1].id, State.CLOSED, "colleague", "Known.")
    for name in (signals[0].name, "A/B · Dry cough", "a/b - dry cough"):
        assert listed(person.get("/", params={"q": name})) == ["DRY COUGH"]
    assert listed(person.get("/?view=open&state=closed")) == ["RASH"]


def test_a_signature_needs_the_password_and_the_content_that_was_read(app, home, scene):
    signer = Person(app, "signer", "approver", password=PASSWORD)
    path, digest = f"/reports/{scene.assessment}/sign", home.records.require(Draft, scene.assessment).content_hash
    assert signer.submit(path, meaning="approval", content_hash=digest, password="wrong").status_code == 403
    assert signer.submit(path, meaning="approval", content_hash="0" * 64, password=PASSWORD).status_code == 409
    assert not home.records.require(Draft, scene.assessment).signatures
    signer.submit(path, meaning="review", content_hash=digest, password=PASSWORD)
    (signature,) = home.records.require(Draft, scene.assessment).signatures
    assert (signature.name, signature.meaning, signature.content_hash) == ("signer", "review", digest)


def test_a_withdrawn_case_is_gone_at_once(home, scene, person):
    assert person.get("/case", params={"id": CASE_ID}).status_code == 200
    load(home, [tombstone(CASE_ID)])
    assert CASE_ID not in text_of(person.get(f"/signals/{scene.signal}/cases"))
    assert person.get("/case", params={"id": CASE_ID}).status_code == 404


def test_explore_gives_the_figures_of_screen(engine, home, scene, person):
    wanted = screen.screen(home.dataset(), home.settings, screen.Request.of(drugs=[DRUG, OTHER_DRUG], min_cases=2))
    query = {"drug": [DRUG, "neurozan", ""], "min_cases": 2, "since": "", "sex": ""}
    assert person.get("/api/v1/screen", params=query).json()["items"] == [
        row | {"counted_as": None} for row in wanted.to_pylist()
    ]
    exported = csv.DictReader(io.StringIO(person.get("/explore/pairs.csv", params=query).text))
    assert [float(row["prr"]) for row in exported] == wanted["prr"].to_pylist()
    assert person.get("/api/v1/cases?drug=neurozan&sex=M").json()["total"] == 5
    assert person.get("/api/v1/cases?text=lighthouse+KEEPER").json()["total"] == 2
    assert "nearest names are NEUROZAN" in text_of(person.get("/explore?drug=neurosan"))


def test_people_who_explore_together_fit_the_prior_once(home, person, monkeypatch):
    load(home, [case(n, f"FILLER {n % 5}", f"Ailment {n % 7}") for n in range(3000)])
    fits, fit = [], priors.fit
    monkeypatch.setattr(priors, "fit", lambda cells: (fits.append(cells), time.sleep(0.2), fit(cells))[-1])
    with person, ThreadPoolExecutor(3) as pool:
        replies = pool.map(person.get, [f"/explore?drug=filler+{n}" for n in range(3)])
        assert [reply.status_code for reply in replies] == [200] * 3
    assert len(fits) == 1


def test_a_limited_role_explores_only_its_products(app, scene):
    person = Person(app, "limited", "reviewer", [OTHER_DRUG])
    for query in ("reaction=blindness", ""):
        assert {row["drug"] for row in person.get(f"/api/v1/screen?{query}").json()["items"]} == {OTHER_DRUG}
    for query in ("text=keeper", "reaction=blindness", "drug=neurozan&role=any"):
        assert person.get(f"/api/v1/cases?{query}").status_code == 403
    assert person.get("/api/v1/case", params={"id": OTHER_CASE_ID}).status_code == 200
    assert "CARDIVEX" not in person.get(f"/signals/{scene.other_signal}/similar").text
    drafted = person.submit("/case/drafts", source="fda", id=OTHER_CASE_ID, form="medwatch")
    assert person.get(drafted.headers["Location"]).status_code == 200


def test_whatever_is_typed_into_explore_gets_an_answer_or_a_reason(scene, person):
    values = st.text(max_size=12) | st.sampled_from(["", "0", "-1", "9" * 30, "0001-01-01", "9999-12-31", "group"])

    @given(st.dictionaries(st.sampled_from(list(CaseQuestion.model_fields)), values, max_size=2))
    def check(query):
        for path in ("/explore", "/explore/cases"):
            assert person.get(path, params={"drug": OTHER_DRUG} | query).status_code in (200, 400, 404, 422)

    check()


def test_health_and_metrics(home, scene, person, monkeypatch):
    person.get("/api/v1/case", params={"id": CASE_ID})
    families = text_string_to_metric_families(person.get("/metrics", headers=person.bearer).text)
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["pharos_signals", "validated", "CRITICAL"] == samples["pharos_pages_unanswered",] == 1
    assert samples["pharos_http_request_seconds_count", "read_case", "200"] == 1

    def down():
        raise EngineError("The engine at a private address is down.")

    monkeypatch.setattr(home, "sources", down)
    reply = person.get("/healthz")
    assert (reply.status_code, reply.json()) == (503, {"status": "engine unavailable"})
    assert person.get("/").status_code == 503


def test_an_unforeseen_error_quotes_no_case(home, person, monkeypatch, caplog):
    monkeypatch.setattr(home, "sources", lambda: int(CASE_ID))
    reply = person.get("/")
    assert reply.status_code == 500 and "ValueError" in caplog.text
    assert CASE_ID not in reply.text + caplog.text


def test_too_large_a_form_is_refused(person):
    reply = person.submit("/ask", question="x" * 2_000_000)
    assert reply.status_code == 413 and "over the limit of 1 MB" in text_of(reply)
    reply = person.submit("/signals/S-1/attachments", files={"file": ("scan.pdf", bytes(26 << 20))})
    assert reply.status_code == 413 and "over the limit of 20 MB" in text_of(reply)


def test_errors_are_in_the_words_of_the_console(home, person):
    for source in ("fda", "own"):
        load(home, [case(1, "AVAX", "Nausea")], source)
    assert "20222-01-01 is no date" in text_of(person.get("/explore?drug=avax&since=20222-01-01"))
    assert "Pick one: fda, own." in (text := text_of(person.get("/explore?drug=avax"))) and "--" not in text


def test_a_search_marks_its_match_and_its_cases_lead_on_and_back(engine, home, person):
    told = "Chest films were clear. " * 20 + "Then came severe chest pains <b>at rest</b>."
    load(home, [*(case(n, "AVAX", "Nausea", narrative=told) for n in range(10, 37)), case(9, "AVAX", "Nausea")])
    listing = html.fromstring(person.get("/explore/cases", params={"drug": "avax", "text": '"chest pain"'}).text)
    assert {mark.text for mark in listing.iter("mark")} == {"chest pains"}
    assert "Left out: 1 case of source fda that gives no narrative." in listing.text_content()
    assert "<b>at rest</b>" in listing.find(".//blockquote").text_content()
    last = html.fromstring(person.get(listing.xpath("//tbody//th/a/@href")[-1]).text)
    following = html.fromstring(person.get(last.xpath("//a[@rel='next']/@href")[0]).text)
    assert following.findtext(".//h1") == "Case 35" and following.xpath("//mark[@class='found']/text()") == [
        "chest pains"
    ]
    assert html.fromstring(person.get(following.xpath("//a[@rel='up']/@href")[0]).text).xpath("//th/a/text()") == [
        "35",
        "36",
    ]


def test_a_case_marks_its_primary_suspect_and_gives_a_course_once(home, person):
    dose, age = {"name": "AVAX", "dose_text": "5 mg"}, {"age_years": 80, "age_in_decades": True}
    drugs = [
        dose | {"seq": 1, "role": "PS"},
        dose | {"seq": 2, "role": "SS"},
        {"seq": 3, "role": "SS", "name": "BEVAX"},
    ]
    load(home, [case(1, drugs, "Nausea", therapies=[{"drug_seq": 1, "start": "2026-01-02"}], **age)])
    assert all("8 decades" in text_of(person.get(path)) for path in ("/case?id=1", "/explore/cases?drug=avax"))
    assert "AVAX Primary suspect 5 mg, from 02-Jan-2026 BEVAX Suspect" in text_of(person.get("/case?id=1"))


def test_the_audit_filter_minds_neither_letter_case_nor_a_reports_version(app, home, scene):
    admin = Person(app, "admin", "admin")

    def found(**query):
        return admin.get("/api/v1/audit", params=query).json()["total"]

    assert found(subject=scene.signal.lower()) == found(subject=scene.signal) > 0
    assert found(subject=scene.summary.lower().removesuffix("-v1")) == found(subject=scene.summary) > 0
    assert found(actor="REVIEWER") == found(actor="reviewer") > 0


def test_no_warning_names_another_product_to_a_limited_account(app, home):
    drugs = [[{"seq": 1, "role": "PS", "name": name}] for name in (OTHER_DRUG, "SECRETEX", "NEUROZON")]
    load(home, [case(n, drugs[n % 3], "Blindness") for n in range(9)])
    home.records.save(signal := make_signal(home, OTHER_DRUG, "BLINDNESS"))
    limited, other = Person(app, "partner", "reviewer", [OTHER_DRUG]), Person(app, "other", "reviewer")
    for path in ("/", f"/signals/{signal.id}", "/explore?drug=neurozan", "/explore/pairs.csv?drug=neurozan"):
        assert "SECRETEX" in other.get(path).text and "SECRETEX" not in limited.get(path).text, path
    assert "SECRETEX" not in limited.submit("/ask", question="neurozan cases").text


def test_every_list_of_signals_says_that_the_data_is_overdue(home, app, scene, clock):
    clock.advance(days=400)
    viewer = Person(app, "late", "viewer")
    assert "overdue" in text_of(viewer.get("/"))
    assert "overdue" in " ".join(viewer.get("/api/v1/signals").json()["notes"])
    assert "overdue" in ask(home, Principal("late", Role.VIEWER), "Which signals are open?").text
    with pytest.warns(DataWarning) as warned:
        Pharos(home.path).signals()
    assert any("no run has looked" in str(each.message) for each in warned)
