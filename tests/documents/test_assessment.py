import re
from datetime import date
from unittest.mock import patch

import pytest

from pharos import Pharos
from pharos.accounts.rights import Principal, Role
from pharos.agents import pipeline, scribe
from pharos.common.errors import Busy
from pharos.documents.render import render
from pharos.documents.store import reports
from pharos.evidence import narratives
from pharos.llm.prose import Prose
from pharos.operations.current import current_signal
from pharos.operations.reports import Reports
from pharos.records.audit import AuditEntry
from pharos.records.case_review import Causality
from pharos.records.literature import Article, Search
from pharos.records.review import Conclusion, Origin, State
from pharos.records.signal import Signal
from pharos.records.source import Source
from pharos.review import actions, decisions
from pharos.review.causality import Judge
from pharos.review.raising import Raise
from pharos.screen import screen
from pharos.screen.request import Request
from pharos.sources.ingest import ingest
from tests.support.cases import case, load, tombstone
from tests.support.documents import blocks, pdf_pages, story, table, under, word_text


def text(report):
    return " ".join(block.text for block in blocks(report, "paragraph"))


def test_the_figures_equal_screen(home, engine):
    report = scribe.assessment(home, story(home), "writer")
    (row,) = screen(home.dataset(), home.settings, Request(drugs="cardivex", reactions="blindness")).to_pylist()
    counts, measures = (table.rows for table in blocks(report, "table")[:2])
    assert [counts[0][1], counts[0][3], counts[2][1], counts[2][3]] == [
        str(row[name]) for name in ("cases", "drug_cases", "reaction_cases", "total_cases")
    ]
    names = ["prr prr_low prr_high", "ror ror_low ror_high", "ic ic025 ic975"]
    for (_, value, interval), columns in zip(measures, names, strict=False):
        assert [value, *interval.split(" to ")] == [f"{row[name]:.2f}" for name in columns.split()]


def test_the_case_series_counts_all_cases_and_tells_each(home):
    report = scribe.assessment(home, story(home), "writer")
    for words in (
        "has 12 patients: 1 female and 11 of unreported sex",
        "serious in 5 of them; seriousness was not stated in 7. Death was reported in 1 patient.",
        "The time to onset was 8 days in the 1 patient in whom it is known.",
        "The event began 8 days after the first reported dose of CARDIVEX. It abated when CARDIVEX was stopped.",
    ):
        assert words in text(report)
    assert sum(heading.text.startswith("Case ") for heading in blocks(report, "heading")) == 12
    assert [bool(figure.weekly) for figure in blocks(report, "figure")] == [True]
    assert report.patient_level


def test_it_is_in_a_readers_words_and_names_each_source(make_home, data):
    home = make_home(products=[{"name": "Humira"}], documents={"source_names": {"FDA": "FDA's database"}})
    ingest(home, [data / "company" / "own_baseline.csv"], source="own")
    pipeline.run(home)
    ingest(home, [data / "company" / "own_export.csv"], source="own")
    ingest(home, [data / "company" / "returned_by_faers"])
    pipeline.run(home)
    (signal,) = home.records.scan(Signal, reaction="MYOCARDITIS")
    decisions.decide(home, signal.id, State.VALIDATED, "ann", "Plausible.")
    work = Reports(home, "root")
    for form, until in (("summary", None), ("assessment", None), ("psur", "2026-12-28")):
        report = work.draft(form, signal=signal.id, until=until)
        printed = word_text(render(home, report, "docx"))
        assert "company's safety database" in printed and "FDA's database" in printed
        assert not re.search(r"(?i:source (own|fda)|\btier\b|\broot\b)|PHAROS|\bpaged?\b|\de-\d|For:|Against:", printed)
        assert "headache" not in " ".join(under(report, number) for number in ("1.", "5.", "16.2")).lower()
        assert not any(figure.countries for figure in blocks(report, "figure"))


def test_a_source_without_seriousness_or_outcomes_is_not_given_as_having_no_deaths(home):
    load(home, [case(n, "CARDIVEX", "Rash") for n in range(3)])
    signal = Pharos().open_signal("cardivex", "Rash", origin="study", reason="Seen.")
    said = under(Reports(home, "ann").draft("assessment", signal=signal.id), "1.")
    assert said.count("(seriousness not recorded, outcome not recorded)") == 2 and "0 fatal" not in said


def test_the_literature_is_quoted_or_marked_as_not_searched(home):
    signal = story(home)
    assert "No automatic search has been made" in text(scribe.assessment(home, signal, "writer"))
    article = Article(pmid="1", title="A case", sentence="Sight was lost.", retracted=True)
    now = home.clock()
    home.records.save(
        Search(id=signal.id, scope="signal", drug=signal.drug, tried_at=now, searched_at=now, articles=[article])
    )
    quoted = [block for block in blocks(scribe.assessment(home, signal, "writer"), "paragraph") if block.label]
    assert (quoted[0].text, quoted[0].label) == ("“Sight was lost.”", "RETRACTED. A case. PMID 1")


def test_a_summary_holds_no_case_and_gets_a_version_only_when_it_changes(home, engine):
    signal = story(home)
    for _ in range(2):
        assert scribe.summarise(home, [signal]) == []
    signal.deaths = 2
    scribe.summarise(home, [signal])
    assert [(r.version, r.patient_level) for r in reports(home, signal_id=signal.id)] == [(2, False), (1, False)]
    assert [entry.action for entry in home.records.scan(AuditEntry)] == [
        "report drafted",
        "report superseded",
        "report drafted",
    ]
    assert "FULL" not in scribe.summary(home, signal, "writer").content


def test_a_run_s_assessments_are_audited(home):
    signal = story(home)
    signals = [signal.model_copy(update={"id": f"S-{n}"}) for n in range(3)]
    assert scribe.draft_assessments(home, signals) == []
    assert len(reports(home, form="assessment")) == 3
    read = [entry for entry in home.records.scan(AuditEntry) if entry.action == "cases read"]
    assert [(entry.subject, entry.new["cases"]) for entry in read] == [(each.id, 12) for each in signals]


def test_a_failure_is_reported_and_spares_the_other_drafts(home):
    signal = story(home)
    own = home.path / "templates" / "documents"
    own.mkdir(parents=True)
    (own / "summary.j2").write_text('{{ part("Ours", "") }}\n{{ 1 / signal.deaths }}')
    (own / "assessment.j2").write_text('{{ part("Ours", "") }}\n\n{{ nonsense }}')
    (failure,) = scribe.summarise(home, [signal.model_copy(update={"id": "S-0", "deaths": 0}), signal])
    assert "S-0" in failure
    assert [report.signal_id for report in reports(home)] == [signal.id]
    (failure,) = scribe.draft_assessments(home, [signal])
    assert "assessment.j2, line 3: 'nonsense' is undefined" in failure


def test_no_cases_are_drafted_from_during_an_ingest(home):
    signal = story(home)
    home.records.update(Source, "fda", lambda source: source.unfinished.append(source.extracts[0]))
    with pytest.raises(Busy):
        scribe.assessment(home, signal, "writer")


def test_a_models_text_is_labelled_and_replaces_nothing(home):
    signal = story(home)
    plain = scribe.assessment(home, signal, "writer")
    with patch("pharos.llm.prose.write", return_value=Prose("A short account.", "tiny")) as write:
        written = scribe.assessment(home, signal, "writer")
    (added,) = [block for block in blocks(written, "paragraph") if block not in blocks(plain, "paragraph")]
    assert (added.text, "language model (tiny)" in added.label) == ("A short account.", True)
    assert blocks(written, "table") == blocks(plain, "table")
    assert "FULL" not in str(write.call_args)


def test_reviewers_words_are_kept_from_viewers_even_with_every_case_withdrawn(home):
    signal = story(home)
    load(home, [tombstone(case_id) for case_id in signal.case_ids])
    decisions.decide(home, signal.id, State.CLOSED, "reviewer", "Case 77001 was a duplicate.")
    report = scribe.assessment(home, current_signal(home, signal.id), "writer")
    assert "77001" in report.content and report.patient_level


def test_the_case_review_adds_and_excludes_cases(home, engine):
    signal = story(home)
    dataset = load(home, [case("TOLD", "CARDIVEX", "Rash", narrative="She developed blindness.")])
    (finding,) = narratives.read(home, dataset, dataset.case("TOLD")).findings
    narratives.decide(home, Principal("ann", Role.REVIEWER), "fda", "TOLD", finding.id, "accepted")
    for case_id in ("FULL", "P1", "TOLD"):
        Judge(case_id, category=Causality.PROBABLE, comment=f"About {case_id}.").record(home, signal, "ann")
    Judge("LAW", excluded="Duplicate of FULL").record(home, signal, "ann")
    load(home, [case("P1", "CARDIVEX", "Blindness", version=2, outcomes=["DE"])])
    report = scribe.assessment(home, signal, "writer")
    assert "2 probable, 1 to be reassessed after follow-up and 9 not assessed" in text(report)
    assert table(report, "Excluded case") == [["LAW", "Duplicate of FULL", "ann"]]
    assert "total of 13 cases, this review covers 12 patients" in text(report) and "About TOLD." in text(report)
    listing = {row["case_id"]: row["review"] for row in scribe.line_listing(home, signal, "writer").to_pylist()}
    assert (listing["FULL"], listing["LAW"]) == ("probable", "excluded")


def test_a_raised_signal_needs_no_source_and_keeps_its_text_when_it_gets_one(home):
    signal = Raise("cardivex", "Hiccups", Origin.REGULATOR, "PRAC asks.", reference="EPITT 1").record(home, "ann")
    actions.AddAction("Answer PRAC.", owner="ann", due=date(2026, 9, 1)).record(home, signal.id, "ann")
    ruling = decisions.Ruling(State.CLOSED, "Weighed.", Conclusion.POTENTIAL_RISK, important=False)
    decisions.decide_all(home, {signal.id: None}, ruling, "ann")
    work = Reports(home, "ann")
    report = work.write(work.draft("assessment", signal=signal.id).id, {"conclusion": "It may be so."})
    assert "PRAC asks." in under(report, "1.") and "authority, reference EPITT 1" in report.content
    assert "closed as a potential risk" in under(report, "6.") and "Answer PRAC." in under(report, "6.")
    for each in (report, work.draft("summary", signal=signal.id)):
        assert "No database of case reports was available" in pdf_pages(render(home, each, "pdf"))[0]
    story(home)
    assert current_signal(home, signal.id).source == "fda"
    again = work.draft("assessment", signal=signal.id)
    assert (again.series, again.edits) == (report.series, report.edits)
