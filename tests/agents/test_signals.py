"""One signal for a product and a reaction: facts are stored, and figures are computed."""

import json
from datetime import date

import pytest

from pharos.agents import herald, pipeline
from pharos.agents.analyst import queue_figures
from pharos.agents.analyst.queue_figures import update_queue
from pharos.agents.analyst.signals import paged_cases, publish
from pharos.console.app import create_app
from pharos.operations.current import caveats, current_signal, published
from pharos.operations.periodic_review import start_review
from pharos.operations.reports import Reports
from pharos.operations.sweep import swept
from pharos.records.figures import Rise, Tier
from pharos.records.finding import Finding, PagedCase
from pharos.records.notice import Notice
from pharos.records.review import Conclusion, Origin, State
from pharos.records.signal import Signal, signal_id
from pharos.review import decisions, queue
from pharos.review.decisions import Ruling
from pharos.review.periodic.schedule import standing_of
from pharos.review.raising import Raise
from pharos.review.renaming import follow_renames
from pharos.sources.ingest import ingest
from tests.support.cases import case, load, tombstone
from tests.support.command import pharos
from tests.support.console import Person

pytestmark = pytest.mark.usefixtures("no_drafts")
OTHERS = [case(n, "OTHER", "Aphasia" if n < 6 else "Rash", serious=n % 2 == 0) for n in range(600)]
ID = signal_id("X", "term", "APHASIA", "fda")


def of(drug, number, term="Aphasia", prefix=None, **columns):
    return [case(f"{prefix or drug + term}{n}", drug, term, **{"serious": True} | columns) for n in range(number)]


def finding(cases, reaction="APHASIA", source="fda", **fields):
    fatal = {each["case_id"]: "DE" in each.get("outcomes", ()) for each in cases}
    rise = Rise(start=date(2026, 5, 1), end=date(2026, 5, 4), cases=len(cases), expected=0.1, p_value=1e-9)
    about = {"drug": "X", "level": "term", "pages": True, "why_now": f"{len(cases)} new serious cases."} | fields
    return Finding(
        source=source, reaction=reaction, rise=rise, cases=fatal, deaths=sum(fatal.values()), terms=[reaction], **about
    )


def stored(home):
    records = home.engine.records
    return {kind: list(records.scan(kind, {})) for kind in records.kinds() if kind not in ("audit", "account")}


def sent(home):
    before = set(home.path.glob("outbox/*"))
    herald.deliver(home)
    return [path.read_text() for path in set(home.path.glob("outbox/*")) - before]


@pytest.fixture
def home(request, make_home):
    if "engine" in request.fixturenames:
        request.getfixturevalue("engine")
    return make_home(products=[{"name": "X"}])


def test_a_page_keeps_its_figures_while_the_signal_follows_the_cases(engine, home):
    cases = of("X", 8)
    dataset = load(home, [*OTHERS, *cases, *of("X", 20, "Rash")])
    (outcome,) = publish(home, dataset, [finding(cases)])
    assert (outcome.opened, outcome.page.tier, outcome.page.position) == (True, Tier.CRITICAL, 1)
    assert publish(home, dataset, [finding(cases)]) == []
    orphan = PagedCase(id="x", source="fda", drug="X", case_id="9", fatal=False, signal_id=ID, page="never stored")
    home.records.save(orphan)
    assert {row.case_id for row in paged_cases(home, "fda")} == {each["case_id"] for each in cases}

    dataset = load(home, [tombstone(each["case_id"]) for each in cases[:3]])
    signal = current_signal(home, ID)
    assert (signal.measures.cases, signal.pages[0].figures.measures.cases) == (5, 8)
    assert [each.figures["cases"] for each in signal.reasons if each.code == "withdrawn"] == [3]
    assert any("8 cases against" in text for text in sent(home))
    update_queue(home, dataset, {"X": ["APHASIA"]})
    assert any("3 of its 8 cases were withdrawn" in text for text in sent(home))
    (listed,) = queue.signals(home)
    assert (listed.measures, listed.priority, listed.tier) == (signal.measures, signal.priority, signal.tier)


def test_a_rise_in_another_source_pages_under_the_same_signal(engine, home):
    own = of("X", 3, prefix="own")
    (first,) = publish(home, load(home, own, "own", background=False), [finding(own, source="own")])
    id = first.signal.id
    decisions.decide_all(home, {id: None}, Ruling(State.CLOSED, "Case own1.", Conclusion.POTENTIAL_RISK, False), "ann")
    sent(home)
    public = of("X", 9)
    dataset = load(home, [*OTHERS, *public])
    assert [(each.source, each.measures.cases) for each in current_signal(home, id).by_source] == [
        ("own", 3),
        ("fda", 9),
    ]
    publish(home, dataset, [finding(public)])
    (signal,) = home.records.scan(Signal)
    assert (signal.state, signal.source, [page.source for page in signal.pages]) == ("new", "fda", ["own", "fda"])
    messages = sent(home)
    assert all("Earlier it was closed as a potential risk by ann" in text and "own1" not in text for text in messages)
    shown = pharos("signals", "show", id, "--json", "--source", "own").json
    assert (shown["source"], shown["cases"], [each["cases"] for each in shown["by_source"]]) == ("own", 3, [3, 9])
    assert [row["cases"] for row in pharos("signals", "list", "--source", "own", "--json").json] == [3]
    page = Person(create_app(home), "reader", "reviewer").get(f"/signals/{id}").text
    assert messages
    assert "In each source" in page
    assert "Rise, serious cases only" in page


def test_the_same_patients_in_two_sources_are_one_signal_and_no_agreement(engine, make_home, data):
    home = make_home(products=[{"name": "Humira"}])
    ingest(home, [data / "company/own_export.csv"])
    raised = Raise("Humira", "Myocarditis", Origin.REGULATOR, "Asked.").record(home, "ann")
    ingest(home, [data / "company/returned_by_faers"])
    pipeline.run(home)
    (signal,) = home.records.scan(Signal, reaction="MYOCARDITIS")
    signal = current_signal(home, signal.id)
    assert (signal.id, {each.source for each in signal.by_source if each.case_ids}) == (raised.id, {"own", "fda"})
    (reason,) = (each for each in signal.reasons if each.code == "other_source")
    assert (reason.bearing, reason.figures["shared"]) == ("context", 3)


def test_a_raised_signal_and_its_assessment_gain_every_sources_cases(engine, home):
    load(home, [*OTHERS, *of("X", 1), *of("X", 160, "Rash")])
    signal = published(home, Raise("X", "Aphasia", Origin.REGULATOR, "Asked.").record(home, "ann"))
    id, work = signal.id, Reports(home, "ann")
    first = work.draft("assessment", signal=id)
    assert [(each.measures.cases, round(each.measures.prr, 1)) for each in queue.signals(home)] == [(1, 0.6)]
    load(home, of("X", 3, prefix="later"))
    load(home, of("X", 5, prefix="own", outcomes=["DE"]), "own", background=False)
    signal = current_signal(home, id)
    assert {each.source: each.measures.cases for each in signal.by_source} == {"fda": 4, "own": 5}
    assert round(signal.seen_in("fda").measures.prr, 1) == 2.4
    second = work.draft("assessment", signal=id)
    assert (second.series, second.version) == (first.series, 2)


def test_a_synonym_counts_at_once(engine, make_home):
    home = make_home(products=[{"name": "X"}])
    load(home, [*OTHERS, *of("X", 1, "Hepatic failure"), *of("XENOL", 12, "Hepatic failure")])
    pipeline.run(home)
    (signal,) = home.records.scan(Signal, level="term")
    wider = make_home(products=[{"name": "X", "synonyms": ["Xenol"]}])
    assert (signal.measures.cases, current_signal(wider, signal.id).measures.cases) == (1, 13)


@pytest.mark.parametrize("after", [{"name": "Xenol", "synonyms": ["X"]}, {"name": "Y", "synonyms": ["Xenol"]}])
def test_a_product_keeps_everything_through_a_rename(engine, make_home, after):
    home = make_home(products=[{"name": "X", "synonyms": ["Xenol"]}])
    load(home, [*OTHERS, *of("XENOL", 12)])
    pipeline.run(home)
    decisions.decide_all(home, {ID: None}, Ruling(State.CLOSED, "Real.", Conclusion.IDENTIFIED_RISK, True), "ann")
    psur = Reports(home, "ann").draft("psur", product="X")
    review = start_review(home, "X", "ann")
    Person(create_app(home), "limited", "reviewer", products=["X"])

    home, name = make_home(products=[after]), after["name"].upper()
    before = stored(home)
    for run in (False, True):
        signal = current_signal(home, ID)
        assert (signal.drug, signal.state, signal.measures.cases, caveats(home, signal)) == (name, "closed", 12, [])
        assert [each.id for each in queue.signals(home, drug=name)] == [ID]
        assert [each.id for each in Reports(home, "ann").find(product=name)] == [psur.id]
        assert standing_of(home, name).open.id == review.id
        assert [each.drug for notice in home.records.scan(Notice) for each in notice.baseline][:1] == [name]
        assert json.loads(home.records.store.read("account", "limited").json)["products"] == [name]
        if not run:
            assert stored(home) == before
            done = pipeline.run(home)
            assert (done.opened, done.paged) == ([], [])
            home = make_home(products=[after])
    again = Reports(home, "ann").draft("psur", product=name)
    assert again.series == psur.series
    assert "APHASIA" in again.content.upper()


def test_products_that_become_one_share_their_signals_and_a_freed_name_starts_afresh(make_home):
    home = make_home(products=[{"name": "X"}, {"name": "Y"}])
    load(home, [*OTHERS, *of("X", 6), *of("Y", 7)])
    pipeline.run(home)
    decisions.decide(home, ID, State.UNDER_REVIEW, "ann", "")
    pipeline.run(home := make_home(products=[{"name": "Y", "synonyms": ["X"]}]))
    (signal,) = home.records.scan(Signal)
    assert (signal.id, signal.drug, signal.measures.cases) == (ID, "Y", 13)
    pipeline.run(home := make_home(products=[{"name": "X"}, {"name": "Y"}]))
    found = {each.drug: (each.id == ID, each.measures.cases) for each in home.records.scan(Signal)}
    assert found == {"X": (False, 6), "Y": (True, 7)}


def test_a_removed_product_keeps_its_signals_as_they_stood(engine, make_home):
    home = make_home(products=[{"name": "X", "synonyms": ["Xenol"]}])
    cases = of("XENOL", 12)
    follow_renames(home)
    update_queue(home, load(home, [*OTHERS, *cases]), None)
    before, home = current_signal(home, ID), make_home(products=[{"name": "OTHER"}])
    load(home, [tombstone(cases[0]["case_id"]), *of("X", 5), *of("Z", 50)])
    pipeline.run(home)
    after = current_signal(home, ID)
    assert (after.measures, after.case_ids, after.weekly) == (before.measures, before.case_ids, before.weekly)
    assert home.records.require(Signal, ID).measures == before.measures
    assert "no longer watched" in caveats(home, after)[0]


def test_reading_changes_nothing_and_the_queue_dates_what_a_run_left_alone(engine, home, monkeypatch):
    monkeypatch.setattr(queue_figures, "_SMALL_SOURCE", 0)
    monkeypatch.setattr("pharos.console.pagination.Paging.size", 1)
    update_queue(home, load(home, [*OTHERS, *of("X", 6), *of("X", 5, "Ileus")]), None)
    dataset = load(home, [*of("X", 1, prefix="new"), *of("OTHER", 300, "Ileus")])
    assert [each.signal.id for each in update_queue(home, dataset, {"X": ["APHASIA"]})] == [ID]
    person, before = Person(create_app(home), "reader", "reviewer"), stored(home)
    rows = person.get("/api/v1/signals").json()["items"]
    assert {row["reaction"]: row["current"] for row in rows} == {"APHASIA": True, "ILEUS": False}
    for row in rows:
        assert person.get(f"/signals/{row['id']}").status_code == 200
    assert "before the last ingest" in person.get("/").text + person.get("/?page=2").text
    assert current_signal(home, signal_id("X", "term", "ILEUS", "fda")).measures.reaction_cases == 305
    assert (stored(home), person.get("/api/v1/signals").json()["items"]) == (before, rows)


def test_a_waves_updates_come_once_a_week_and_none_is_lost(home, clock):
    first, second, third = of("X", 8), of("X", 6, "Ileus"), of("X", 5, "Gout")
    dataset = load(home, [*OTHERS, *first, *second, *third])
    outcomes = publish(
        home, dataset, [finding(second, "ILEUS", wave=signal_id("X", "term", "APHASIA")), finding(first)]
    )
    assert [each.signal.reaction for each in outcomes if each.page] == ["APHASIA"]
    assert any("X – ILEUS: 6 new serious cases." in text for text in sent(home))
    clock.advance(days=3)
    (outcome,) = publish(home, dataset, [finding(third, "GOUT", wave=ID)])
    assert (outcome.page, sent(home)) == (None, [])
    assert "wave" in current_signal(home, outcome.signal.id).held_back
    clock.advance(days=4)
    later = sent(home)
    assert later
    assert all("Update" in text and "GOUT" in text and "ILEUS" not in text for text in later)
    assert {row.signal_id for row in paged_cases(home, "fda")} == {ID}


def test_the_page_says_what_a_rise_counts_and_a_narratives_death_keeps_it_from_select_all(home):
    mine, elsewhere = of("X", 4, "Anaphylactic reaction"), of("X", 2, "Anaphylactic reaction, Ileus")
    told = of("X", 1, "Vomiting", outcomes=["DE"], narrative="The infant developed an anaphylactic reaction and died.")
    dataset = load(home, [*of("OTHER", 600, "Anaphylactic reaction"), *mine, *elsewhere, *told])
    outcome, _ = publish(home, dataset, [finding(mine, "ANAPHYLACTIC REACTION"), finding(elsewhere, "ILEUS")])
    signal = current_signal(home, outcome.signal.id)
    assert (signal.tier, signal.badge, signal.rise_paged_elsewhere) == (Tier.NONE, Tier.HIGH, 2)
    page = Person(create_app(home), "reader", "reviewer").get(f"/signals/{signal.id}").text
    assert "Another page took 2 more cases" in page
    assert "include 1 death" in page
    assert not any(words in page for words in ("no death", "NO TIER"))
    decisions.decide(home, signal.id, State.ACKNOWLEDGED, "ann", "")
    assert not swept(home, [signal], Ruling(State.NON_VALIDATED, "Noise."))


def test_a_signal_that_a_person_raises_during_a_run_is_not_opened_twice(home, monkeypatch):
    def figures(*given, **options):
        Raise("X", "Aphasia", Origin.STUDY, "Seen.").record(home, "ann")
        return count(*given, **options)

    count = queue_figures.SourceFigures.figures
    monkeypatch.setattr(queue_figures.SourceFigures, "figures", figures)
    update_queue(home, load(home, [*OTHERS, *of("X", 8)]), None)
    assert [(each.opened_as, each.measures.cases) for each in home.records.scan(Signal)] == [("raised", 8)]
