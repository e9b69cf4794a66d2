import re
from collections import Counter
from datetime import date

import pytest
from pydantic import ValidationError

from pharos.common.errors import NotFound, UsageError
from pharos.documents import approval
from pharos.documents.psur import overview
from pharos.documents.render import render
from pharos.documents.store import document_of
from pharos.documents.tabulation import uncovered
from pharos.evidence.literature.log import add_articles
from pharos.operations.reports import Reports
from pharos.records.literature import Article
from pharos.records.review import ActionKind, Conclusion, Origin, State
from pharos.records.signal import Signal
from pharos.records.source import Period
from pharos.review import actions, decisions
from pharos.review.raising import Raise
from pharos.screen import screen
from pharos.screen.request import Request
from pharos.sources.ingest import ingest
from pharos.vocabulary.reactions import Vocabulary
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.documents import (
    REACTIONS,
    blocks,
    company_tabulation,
    complete,
    drug,
    items,
    pdf_pages,
    psur_of,
    story,
    table,
    under,
    word_text,
)

YEAR = Period(start="2026-01-01", end="2026-12-31")


def close(home, signal, outcome, important=None):
    ruling = decisions.Ruling(State.CLOSED, "Weighed.", outcome, important)
    decisions.decide_all(home, {signal.id: None}, ruling, "reviewer")


def events(*said):
    return [dict(zip(("term", "serious", "related"), each, strict=False)) for each in said]


def test_the_tabulation_parts_interval_from_cumulative_and_serious_from_not(home, engine):
    story(home)
    report = psur_of(home, "cardivex", "writer")
    assert report.title == "PSUR/PBRER: CARDIVEX, 2025-07-01 to 2026-06-30"
    assert table(report, REACTIONS)[1:] == [
        ["BLINDNESS", "5", "5", "0", "0", "7", "7", "12", "0", "0"],
        ["HEADACHE", "1", "1", "0", "0", "0", "0", "1", "0", "0"],
        ["NAUSEA", "0", "0", "0", "8", "0", "0", "8", "0", "0"],
    ]
    earlier = psur_of(home, "cardivex", "writer", end=date(2025, 12, 31))
    assert [row[0] for row in table(earlier, REACTIONS)] == ["All reactions", "NAUSEA"]
    assert earlier.data_to == date(2025, 12, 31) and not report.patient_level


def test_each_event_counts_by_its_own_seriousness_and_its_kind_of_report(home):
    home.vocabulary = Vocabulary(synonyms={"SIGHTLESS": "BLINDNESS"}, organ_classes={"BLINDNESS": "EYE"})
    said = {
        1: ("spontaneous", events(("Blindness", False), ("Sightless", True), ("Ache", False))),
        2: (None, events(("Blindness",))),
        3: ("solicited", events(("Blindness", True), ("Rash", False), ("Fall", True, False))),
        4: ("trial", events(("Stroke", True), ("Ache", False))),
    }
    load(home, [case(n, "A", report_kind=kind, reactions=each, serious=True) for n, (kind, each) in said.items()])
    report = psur_of(home, "a", "writer")
    assert table(report, REACTIONS) == [
        ["EYE", "2", "2", "0", "0", "2", "1", "1"],
        ["BLINDNESS", "2", "2", "0", "0", "2", "1", "1"],
        ["No system organ class", "0", "0", "1", "1", "1", "0", "0"],
        ["ACHE", "0", "0", "1", "1", "1", "0", "0"],
    ]
    assert table(report, "Serious, cumulative")[1:] == [["STROKE", "1"]]
    assert "only for the whole case (1 reaction in serious cases)" in report.content


@pytest.mark.parametrize(("start", "end"), [("2026-01-01", "2026-12-31"), ("2025-10-01", "2026-03-31")])
def test_a_companys_tabulation_equals_a_count_from_its_export(make_home, engine, data, start, end):
    home, file = make_home(products=[{"name": "Humira"}]), data / "company" / "own_export.csv"
    ingest(home, [file], source="own")
    expected = company_tabulation(file, start, end)
    report = Reports(home, "writer").draft("psur", product="humira", since=start, until=end)
    assert {name: list(map(int, cells)) for name, *cells in table(report, REACTIONS)} == expected
    assert expected["NAUSEA"][:2] == [0, 0] and len(expected) > 8


def test_real_counts_equal_screen(home, data):
    ingest(home, [data / "faers" / "2025q4_1000"])
    dataset, start = home.dataset(), date(2025, 11, 1)
    rows = table(psur_of(home, "prednisone", "writer", start=start), REACTIONS)[1:]
    for filters, columns in (({}, slice(-3, -2)), ({"since": start}, slice(1, -3, 2))):
        found = screen(dataset, home.settings, Request(drugs="prednisone", min_cases=1, **filters))
        assert len(found) > 20
        counted = +Counter({row[0]: sum(map(int, row[columns])) for row in rows})
        assert counted == {row["reaction"]: row["cases"] for row in found.to_pylist()}


def test_a_rate_counts_cases_and_exposure_on_the_same_days(make_home):
    used = [{"start": "2026-01-01", "end": "2026-01-10", "amount": 500}]
    used += [{"start": "2026-01-11", "end": "2026-01-30", "amount": 2000}]
    home = make_home(products=[{"name": "A", "exposure": used}])
    days = ["2025-12-31", "2026-01-05", "2026-01-11", "2026-01-20"]
    cases = [case(day, "A", "Rash", day, serious=day == days[-1]) for day in days]
    load(home, [*cases, case(9, "A", "Rash", days[1], report_kind="trial")], covers=(days[0], days[-1]))
    report = psur_of(home, "a", "writer", start=date(2026, 1, 6), end=date(2026, 1, 31))
    assert table(report, "Patient-years") == [
        ["01-Jan-2026 to 10-Jan-2026", "500", "1", "2.00", "0", "0.00"],
        ["11-Jan-2026 to 20-Jan-2026", "1,000*", "2", "2.00", "1", "1.00"],
        ["Interval: 06-Jan-2026 to 20-Jan-2026", "1,250*", "2", "1.60", "1", "0.80"],
        ["Cumulative: 01-Jan-2026 to 20-Jan-2026", "1,500*", "3", "2.00", "1", "0.67"],
    ]
    assert table(report, "Interval rate") == [["RASH", "2", "1.60", "3", "2.00"]]
    for wrong, cause in (({"start": "2026-01-10"}, "overlap"), ({"unit": "doses"}, "one unit")):
        with pytest.raises(ValidationError, match=cause):
            make_home(products=[{"name": "A", "exposure": [used[0], used[1] | wrong]}])


def test_missing_data_and_missing_screening_never_read_as_all_clear(home):
    load(home, [case(1, "A", "Rash", "2026-02-01")], covers=("2026-01-01", "2026-03-31"))
    dataset = load(home, [case(2, "A", "Rash", "2026-08-01")], covers=("2026-07-01", "2026-09-30"))
    assert [(str(days.start), str(days.end)) for days in uncovered(dataset.source, YEAR)] == [
        ("2026-04-01", "2026-06-30"),
        ("2026-10-01", "2026-12-31"),
    ]
    report = psur_of(home, "a", "writer", start=YEAR.start, end=YEAR.end)
    # They are no gaps, and so stay whatever is written.
    said = " ".join(block.text for block in blocks(report, "paragraph") if block.style == "body")
    assert "no data from 01-Apr-2026 to 30-Jun-2026" in said
    assert "says nothing about the product's safety" in said
    assert table(psur_of(home, "a", "writer", end=date(2020, 2, 29)), REACTIONS) == []


def test_a_signal_stands_as_it_did_at_the_lock_point(home, clock):
    signal = story(home)
    for state in ("validated", "refuted"):
        clock.advance(days=30)
        decisions.decide(home, signal.id, state, "reviewer", f"Reason for {state}.")

    def places(start, end):
        found = overview([home.records.require(Signal, signal.id)], Period(start=start, end=end))
        return [name for name in ("ongoing", "closed", "new", "late") if getattr(found, name)]

    assert places("2026-01-01", "2026-07-31") == places("2026-01-01", "2026-08-31") == ["late"]
    assert places("2026-01-01", "2026-09-30") == ["ongoing", "new", "late"]
    assert places("2026-10-01", "2026-12-31") == ["closed"]
    assert places("2027-01-01", "2027-12-31") == []

    report = psur_of(home, "cardivex", "writer", end=YEAR.end)
    assert table(report, "Signal term")[0][:4] == ["BLINDNESS", "Aug-2026", "Refuted (new)", "Oct-2026"]
    assert "Reason for refuted." in under(report, "16.2") and report.patient_level


def test_what_came_after_the_lock_point_is_only_late_breaking_even_if_the_data_ends_there(home):
    load(home, [case("AFTER", "CARDIVEX", "Hiccups", "2026-07-02")], covers=("2026-06-01", "2026-06-30"))
    decisions.decide(home, story(home).id, State.VALIDATED, "reviewer", "Plausible.")
    report = psur_of(home, "cardivex", "writer")
    assert report.period.end == date(2026, 6, 30) and "HICCUPS" not in report.content
    assert ["BLINDNESS" in under(report, number) for number in ("14.", "15.", "16.2")] == [True, False, False]


def test_a_signals_figures_end_at_the_lock_point(home):
    decisions.decide(home, story(home).id, State.VALIDATED, "reviewer", "Plausible.")
    load(home, [case("LATER", "CARDIVEX", "Blindness", "2026-09-20")], covers=("2026-07-01", "2026-09-30"))
    report = psur_of(home, "cardivex", "writer", end=date(2026, 8, 31))
    assert "Up to 31-Aug-2026, FAERS held 12 cases of blindness" in under(report, "16.2")


def test_an_action_is_given_with_the_owner_and_date_that_it_had_at_the_lock_point(home, clock):
    signal = story(home)
    decisions.decide(home, signal.id, State.VALIDATED, "reviewer", "Plausible.")
    actions.AddAction("Ask.", owner="ann", due=date(2026, 9, 1)).record(home, signal.id, "reviewer")
    clock.advance(days=20)
    actions.ReassignAction(1, owner="bob", due=date(2026, 12, 1)).record(home, signal.id, "reviewer")
    assert table(psur_of(home, "cardivex", "w", end=date(2026, 8, 10)), "Responsible") == [
        ["Ask.", "ann", "Due 01-Sep-2026"]
    ]


def test_it_covers_the_products_signals_of_every_source_and_origin(home):
    found = story(home)
    load(home, [case("OWN", "CARDIVEX", "Rash")], source="own", background=False)
    asked = Raise("cardivex", "Hiccups", Origin.REGULATOR, "PRAC asks.", reference="EPITT 1").record(home, "reviewer")
    Raise("cardivex", "Gout", Origin.REGULATOR, "Monitor it.", reference="EPITT 2").record(home, "reviewer")
    decisions.decide(home, asked.id, State.VALIDATED, "reviewer", "Plausible.")
    close(home, found, Conclusion.IDENTIFIED_RISK, important=True)
    task = {"owner": "ann", "due": date(2026, 9, 1), "kind": ActionKind.LABEL_VARIATION}
    actions.AddAction("Add to 4.8.", **task).record(home, found.id, "reviewer")
    actions.FinishAction(1, "Filed.").record(home, found.id, "ann")
    report = psur_of(home, "cardivex", "writer", "own", end=YEAR.end)
    for section in ("15.", "16.2"):
        assert all(words in under(report, section) for words in ("HICCUPS", "BLINDNESS", "important identified risk"))
    assert sorted((row[4], row[7]) for row in table(report, "Signal term")) == [
        ("Case reports in FAERS", "Variation of the product information: Add to 4.8. (Done 04-Aug-2026)"),
        ("Request from a regulatory authority, reference EPITT 1", "None"),
    ]
    assert sorted((row[0], row[2], row[4]) for row in table(report, "Request")) == [
        ("EPITT 1", "HICCUPS", "Ongoing"),
        ("EPITT 2", "GOUT", "Under review"),
    ]
    assert "Filed." in under(report, "3.") and "BLINDNESS" in under(report, "16.1")


def test_an_approved_assessments_conclusion_is_not_asked_for_again(home):
    signal, work = story(home), Reports(home, "writer")
    close(home, signal, Conclusion.REFUTED)
    key = f"16.2-{signal.id.lower()}"
    psur = work.draft("psur", product="cardivex", until=YEAR.end)
    assert work.sections(psur.id, [key])[0].conclusion
    assessment = complete(work, work.draft("assessment", signal=signal.id), "Diabetes explains it.")
    approval.approve(home, assessment.id, "lead", assessment.content_hash)
    psur = work.redraft(psur.id)
    assert key not in [section.key for section in work.sections(psur.id)]
    assert "Diabetes explains it." in under(psur, "16.2")
    work.write(work.redraft(assessment.id).id, {"conclusion": "Not approved."})
    assert work.redraft(psur.id).content == psur.content


def test_the_next_psur_starts_from_the_last_ones_text(home):
    story(home)
    work = Reports(home, "writer")
    first = complete(work, work.draft("psur", product="cardivex", until="2025-12-31"))
    second = Reports(home, "next").draft("psur", product="cardivex", since="2026-01-01")
    assert work.sections(second.id, ["1"])[0].state == "moved" and work.get(first.id).state == "draft"
    assert [each.report.id for each in work.waiting()] == [first.id]
    assert [each.report.id for each in Reports(home, "next").waiting()] == [second.id]
    assert {each.key for each in work.sections(work.confirm(second.id).id) if each.moved} == {"summary", "18", "19"}


def test_a_candidate_is_a_warning_to_the_writer_and_is_not_printed(home):
    story(home)
    report = psur_of(home, "cardivex", "writer", end=YEAR.end)
    assert "No validated signal" in under(report, "15.") and "BLINDNESS" not in under(report, "15.")
    (warning,) = document_of(report).warnings
    assert "1 possible signal" in warning and "possible signal" not in word_text(render(home, report, "docx"))


def test_the_relevant_articles_of_the_interval_fill_section_11(home, clock):
    story(home)
    add_articles(home, "CARDIVEX", [Article(pmid=pmid, title=f"Title {pmid}.") for pmid in "1234"])
    for pmid, relevance in zip("123", ("relevant", "holds-a-case", "not-relevant"), strict=True):
        pharos("articles", "decide", pmid, "--as", relevance, "--comment", f"On {pmid}.")
    assert [each["pmid"] for each in pharos("articles", "list", "--json").json] == ["4"]
    report = psur_of(home, "cardivex", "writer", end=YEAR.end)
    assert table(report, "Article") == [
        ["Title 1. PMID 1", "On 1."],
        ["Title 2. PMID 2", "Describes an individual case. On 2."],
    ]
    assert (
        "1 has not yet been reviewed" in under(report, "11.") and "literature log" in document_of(report).warnings[-1]
    )
    assert "Title" not in under(psur_of(home, "cardivex", "writer"), "11.")


def test_the_contents_give_each_sections_page(home):
    story(home)
    report = psur_of(home, "cardivex", "writer")
    pages = pdf_pages(render(home, report, "pdf"))
    for title in ("16.2 Signal evaluation", "Appendix 1. Adverse reactions from post-marketing sources"):
        number = int(re.search(rf"{title}[ .]*(\d+)", pages[1])[1])
        assert number > 2 and title in pages[number - 1]
        assert word_text(render(home, report, "docx")).count(title) == 2


def test_the_substance_is_named_or_left_to_the_writer_and_the_source_is_the_one_with_cases(make_home, data):
    home = make_home(products=[{"name": "Humira"}, {"name": "Cardivex"}])
    ingest(home, [data / "company" / "own_export.csv"], source="own")
    assert items(psur_of(home, "humira", "w"))["Active substance"].gap
    load(home, [case(1, [drug("ADALIMUMAB") | {"name": "HUMIRA"}], "Rash"), case(2, "CARDIVEX", "Rash")])
    report = psur_of(home, "humira", "w")
    assert (report.source, items(report)["Active substance"].text) == ("own", "Adalimumab")
    assert psur_of(home, "cardivex", "w").source == "fda"


def test_a_wrong_request_names_its_cause(home):
    story(home)
    with pytest.raises(NotFound, match="nearest names are CARDIVEX"):
        psur_of(home, "cardivax", "writer")
    with pytest.raises(UsageError, match="after its end"):
        psur_of(home, "cardivex", "writer", start=date(2027, 1, 1))
    with pytest.raises(UsageError, match="not a likely date"):
        psur_of(home, "cardivex", "writer", end=date.max)
