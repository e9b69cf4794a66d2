"""Runs on cases that come twice: a patient pages once, and a death is never lost."""

from datetime import date, timedelta

import pytest

from pharos.agents import pipeline
from pharos.documents import approval
from pharos.operations.current import current_signal
from pharos.operations.reports import Reports
from pharos.records.notice import NoticedCase
from pharos.records.review import State
from pharos.records.signal import Signal
from pharos.review import decisions
from pharos.review.series import reviewed_series
from pharos.sources.ingest import ingest
from tests.support.cases import case, load
from tests.support.documents import complete, under


def background(home):
    """A FAERS in which Humira has had no myocarditis."""
    days = [date(2026, 9, 30) - timedelta(days=n % 600) for n in range(1500)]
    cases = [case(n, f"DRUG{n % 9}" if n % 5 else "ADALIMUMAB", f"Term {n % 7}", day) for n, day in enumerate(days)]
    cases[0]["drugs"][0]["name"] = "HUMIRA"
    load(home, [each | {"serious": True} for each in cases])


def outbox(home):
    return [path.read_text() for path in sorted(home.path.glob("outbox/*"))]


@pytest.fixture
def paged(watching, data):
    """The company's own myocarditis signal, after its page."""
    background(watching)
    for name in ("own_baseline.csv", "own_export.csv"):
        ingest(watching, [data / "company" / name])
        pipeline.run(watching)
    (signal,) = watching.records.scan(Signal, reaction="MYOCARDITIS")
    return signal


def test_patients_that_faers_returns_neither_page_again_nor_agree_with_themselves(engine, watching, paged, data):
    assert any("Patients: 3, without duplicates" in text for text in outbox(watching))
    decisions.decide(watching, paged.id, State.CLOSED, "ann", "Assessed.")
    ingest(watching, [data / "company/returned_by_faers"])
    assert pipeline.run(watching).paged == []
    (signal,) = watching.records.scan(Signal, reaction="MYOCARDITIS")
    assert (signal.id, signal.state, signal.pages) == (paged.id, State.CLOSED, paged.pages)
    signal = current_signal(watching, signal.id)
    assert reviewed_series(watching, signal).flow == "7 cases, less 4 duplicates (1 unconfirmed), are 3 patients"
    assert not any(reason.code == "other_source" and reason.bearing == "for" for reason in signal.reasons)
    assert "covers 3 patients" in under(Reports(watching, "ann").draft("assessment", signal=signal.id), "1.")


@pytest.mark.parametrize(("ages", "pages"), [([54] * 8, 0), (range(30, 70, 5), 1)])
def test_one_published_case_from_eight_companies_does_not_page_but_eight_patients_do(engine, watching, ages, pages):
    background(watching)
    pipeline.run(watching)
    about = {"received": "2026-10-05", "sex": "F", "country": "JP", "serious": True, "outcomes": ["DE"]}
    drugs, terms = "ADALIMUMAB, C:RARIN", "Acute hepatic failure, Jaundice"
    load(watching, [case(f"L{n}", drugs, terms, sender=f"S{n}", age_years=age, **about) for n, age in enumerate(ages)])
    assert len(pipeline.run(watching).paged) == pages
    assert len({each.case_id for each in watching.records.scan(NoticedCase, source="fda")}) == 8


def test_the_owner_is_told_once_of_a_death_after_the_signature(watching, paged):
    watching.records.update(Signal, paged.id, lambda signal: setattr(signal, "owner", "bea@example.org"))
    work = Reports(watching, "ann")
    report = complete(work, work.draft("assessment", signal=paged.id))
    approval.approve(watching, report.id, "lead", report.content_hash)

    def told(cases, source):
        load(watching, cases, source)
        pipeline.run(watching)
        return [text for text in outbox(watching) if "since the signed assessment" in text]

    assert told([case("ACM-00801", "HUMIRA", "Myocarditis", "2027-01-01")], "own") == []
    death = case("ACM-00802", "HUMIRA", "Myocarditis", "2027-01-01", outcomes=["DE"])
    (message,) = told([death], "own")
    assert "bea@example.org" in message and "ACM-00802" not in message
    assert told([death | {"case_id": "29000009", "sender": "ACME", "sender_case_id": "ACM-00802"}], "fda") == [message]
