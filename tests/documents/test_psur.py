from collections import Counter
from datetime import date

import pytest

from pharos.agents import scribe
from pharos.common.errors import NotFound, UsageError
from pharos.documents.periodic import entries
from pharos.documents.tabulation import tabulate, uncovered
from pharos.records.signal import Signal
from pharos.records.source import Period
from pharos.review import decisions
from pharos.screen import screen
from pharos.screen.request import Request
from pharos.settings import Product
from pharos.sources.ingest import ingest
from pharos.vocabulary.reactions import Vocabulary
from tests.support.cases import case, load
from tests.support.documents import blocks, story

YEAR = Period(start="2026-01-01", end="2026-12-31")


def gaps(report):
    return " ".join(block.text for block in blocks(report, "paragraph") if block.style == "gap")


def test_the_tabulation_parts_interval_from_cumulative_and_serious_from_not(home, engine):
    story(home)
    report = scribe.psur(home, "cardivex", "writer")
    assert report.title == "PSUR/PBRER: CARDIVEX, 2025-07-01 to 2026-06-30"
    assert blocks(report, "table")[-1].rows[1:] == [
        ["BLINDNESS", "5", "0", "7", "5", "0", "7", "12"],
        ["HEADACHE", "1", "0", "0", "1", "0", "0", "1"],
        ["NAUSEA", "0", "0", "0", "0", "8", "0", "8"],
    ]
    earlier = scribe.psur(home, "cardivex", "writer", end=date(2025, 12, 31))
    assert [row[0] for row in blocks(earlier, "table")[-1].rows] == ["All reactions", "NAUSEA"]
    assert not report.patient_level


def test_real_counts_equal_screen(home, data):
    ingest(home, [data / "faers" / "2025q4_1000"])
    dataset, start = home.dataset(), date(2025, 11, 1)
    rows = blocks(scribe.psur(home, "prednisone", "writer", start=start), "table")[-1].rows[1:]
    for filters, columns in (({}, slice(4, 7)), ({"since": start}, slice(1, 4))):
        table = screen(dataset, home.settings, Request(drugs="prednisone", min_cases=1, **filters))
        assert len(table) > 20
        counted = +Counter({row[0]: sum(map(int, row[columns])) for row in rows})
        assert counted == {row["reaction"]: row["cases"] for row in table.to_pylist()}


def test_terms_go_under_their_class_and_two_spellings_count_once(home):
    home.vocabulary = Vocabulary(synonyms={"SIGHTLESS": "BLINDNESS"}, organ_classes={"BLINDNESS": "EYE"})
    dataset = load(home, [case(1, "A", "Blindness, Sightless, Ache"), case(2, "A", "Sightless", serious=True)])
    classes = tabulate(dataset, dataset.product(Product(name="A")), YEAR).classes
    assert [(total.name, total.cumulative, [term.name for term in terms]) for total, terms in classes] == [
        ("EYE", [1, 0, 1], ["BLINDNESS"]),
        ("", [0, 0, 1], ["ACHE"]),
    ]


def test_missing_data_and_missing_screening_never_read_as_all_clear(home):
    load(home, [case(1, "A", "Rash", "2026-02-01")], covers=("2026-01-01", "2026-03-31"))
    dataset = load(home, [case(2, "A", "Rash", "2026-08-01")], covers=("2026-07-01", "2026-09-30"))
    assert [(str(days.start), str(days.end)) for days in uncovered(dataset.source, YEAR)] == [
        ("2026-04-01", "2026-06-30"),
        ("2026-10-01", "2026-12-31"),
    ]
    marked = gaps(scribe.psur(home, "a", "writer", start=YEAR.start, end=YEAR.end))
    assert "no data from 01-Apr-2026 to 30-Jun-2026" in marked
    assert "say nothing about its safety" in marked
    assert blocks(scribe.psur(home, "a", "writer", end=date(2020, 2, 29)), "table")[-1].rows == []


def test_a_signal_stands_as_it_did_at_the_lock_point(home, clock):
    signal = story(home)
    for state in ("validated", "refuted"):
        clock.advance(days=30)
        decisions.decide(home, signal.id, state, "reviewer", f"Reason for {state}.")

    def places(start, end):
        found = entries([home.records.require(Signal, signal.id)], Period(start=start, end=end), date(2030, 1, 1))
        return [(entry.place, entry.new) for entry in found]

    assert places("2026-01-01", "2026-07-31") == [("late", False)]
    assert places("2026-01-01", "2026-08-31") == [("candidate", False)]
    assert places("2026-01-01", "2026-09-30") == [("ongoing", True)]
    assert places("2026-10-01", "2026-12-31") == [("closed", False)]
    assert places("2027-01-01", "2027-12-31") == []

    report = scribe.psur(home, "cardivex", "writer")
    assert blocks(report, "table")[-1].rows[0][:4] == ["BLINDNESS", "Aug-2026", "Closed, new, refuted", "Oct-2026"]
    assert "Reason for refuted." in report.content
    assert report.patient_level


def test_a_candidate_is_shown_but_not_as_a_validated_signal(home):
    story(home)
    report = scribe.psur(home, "cardivex", "writer")
    assert "no validated signal for this product" in report.content
    assert "Appendix 2" not in report.content
    assert blocks(report, "table")[1].rows[0][:3] == ["BLINDNESS", "Aug-2026", "new"]


def test_a_wrong_request_names_its_cause(home):
    story(home)
    with pytest.raises(NotFound, match="nearest names: CARDIVEX"):
        scribe.psur(home, "cardivax", "writer")
    with pytest.raises(UsageError, match="after its end"):
        scribe.psur(home, "cardivex", "writer", start=date(2027, 1, 1))
