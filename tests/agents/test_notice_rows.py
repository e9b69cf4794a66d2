"""Each event that needs a notice is in exactly one, with a due date that is never later than the law's."""

import shutil
from collections import Counter
from contextlib import suppress
from datetime import date, timedelta
from itertools import count
from pathlib import Path

import pyarrow as pa
import pytest

from pharos.agents import pipeline
from pharos.agents.analyst.notices import write_notice
from pharos.records.evidence import Label, Passage
from pharos.records.notice import Covered, Notice, NoticedCase
from pharos.review import notices
from pharos.sources.ingest import ingest, undo
from tests.support.cases import case, load
from tests.support.company import Company
from tests.support.world import watching

pytestmark = pytest.mark.usefixtures("no_drafts")
PEOPLE = {"safety_lead": ["lead@example.org"]}
DAYS = timedelta(days=1)
_RUNS = count()


def write(home, *events, source="own", baseline=()):
    """Each event is a case's id, a term and a gravity, and then perhaps the case's earlier gravity."""
    rows = [(id, "X", term, gravity, *(earlier or [-1]), bool(earlier)) for id, term, gravity, *earlier in events]
    names = ("case_id", "drug", "term", "gravity", "earlier_gravity", "follow_up")
    news = pa.table({name: [row[n] for row in rows] for n, name in enumerate(names)})
    return write_notice(home, home.dataset(source), news, list(baseline), f"run-{next(_RUNS):04}")


def told(home):
    """How often each event is in a stored notice."""
    entries = [e for each in home.records.scan(Notice) for e in notices.cases_of(home, each, lambda _: True)]
    assert len(entries) == sum(t.cases for each in home.records.scan(Notice) for t in each.tallies)
    return Counter((e.case.case_id, *event[:2]) for e in entries if not e.taken_back for event in e.case.events)


@pytest.fixture
def company(make_home):
    company = Company(watching(make_home, people=PEOPLE))
    company.night(company.usual(40))
    return company


@pytest.mark.parametrize("more_ingests", [False, True])
def test_after_a_crash_at_any_write_each_event_is_in_one_notice(make_home, monkeypatch, more_ingests):
    class Killed(BaseException):
        pass

    home, wanted = watching(make_home), Counter()
    for last in count():
        a, b, writes = f"a{last}", f"b{last}", count()
        load(home, [case(a, "X", "Coma", outcomes=["DE"]), case(b, "X", "Fall")], "own")
        news = [(a, "COMA", 2), (b, "FALL", 1)]
        baseline = [Covered(drug="X", cases=last, serious=0, fatal=0, designated=0)]

        def dying(kind, rows, real=home.records.store.write, last=last, writes=writes):
            # One row at a time, since a cluster may store only a part of a request.
            tokens = []
            for row in rows:
                if next(writes) >= last:
                    raise Killed
                tokens += real(kind, [row])
            return tokens

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(home.records.store, "write", dying)
            write(home, *news, baseline=baseline)
        if more_ingests:
            load(home, [case(a, "X", "Coma, Stroke", version=2, outcomes=["DE"])], "own")
            news.append((a, "STROKE", 2))
        write(home, *news, baseline=baseline)
        assert told(home) == (wanted := wanted + Counter(news))
        assert sum(each.baseline == baseline for each in home.records.scan(Notice)) == 1
        if next(writes) <= last:
            break
    assert last > 4


def test_an_undone_ingest_takes_its_cases_back_and_leaves_their_ids_free(engine, make_home):
    company = Company(watching(make_home))
    home, (real,) = company.home, company.cases(1, "Fall")
    company.load(company.usual(5))
    write(home)
    company.load([real])
    company.load([*company.followed_up([real]), mistake := company.cases(1, "Coma", "fatal")[0]])
    ours, theirs = real["case_id"], mistake["case_id"]
    first = write(home, (ours, "FALL", 2), (theirs, "COMA", 2))
    undo(home, Path("export-2.csv"))
    statuses = {e.case.case_id: e.status for e in notices.cases_of(home, first, lambda _: True)}
    assert statuses == {ours: "waiting", theirs: "taken back"}
    assert [each.case.case_id for each in notices.worklist(home)] == [ours]

    company.load([*company.followed_up([real], lot="A"), mistake | {"lot": "B"}])
    assert write(home, (ours, "FALL", 2, 1), (theirs, "COMA", 2)).overview().grounds["fatal"] == 2
    assert write(home, (ours, "FALL", 2, 1), (theirs, "COMA", 2)) is None


def test_a_death_is_due_15_days_from_the_version_that_first_had_it(company):
    first = company.cases(1, "Aphasia", "fatal", ago=15)
    company.load(first)
    (noticed,) = company.night(company.followed_up(first)).noticed.values()
    assert (noticed.due, noticed.follow_up) == (first[0]["date"] + 15 * DAYS, False)


def test_a_serious_case_keeps_its_date_when_a_follow_up_of_the_same_night_makes_it_fatal(company):
    first = company.cases(1, "Aphasia", ago=6)
    company.load(first)
    (noticed,) = company.night(company.followed_up(first)).noticed.values()
    assert (noticed.grounds[0], noticed.due) == ("fatal", first[0]["date"] + 15 * DAYS)


@pytest.mark.parametrize(
    ("columns", "dated"), [({}, True), ({"latest_date": None}, False), ({"version": 3}, False)], ids=str
)
def test_a_follow_up_counts_from_its_own_date_or_else_from_the_earliest_possible(make_home, columns, dated):
    company = Company(watching(make_home))
    old, last_covered = company.cases(1, "Aphasia", "mild", ago=700), company.today - DAYS
    company.night(company.usual(40) + old)
    received = company.today - DAYS
    # The new cases of the same night come in a file of their own, and say nothing of when the follow-up came.
    company.load(company.cases(1, "Rash", "mild"))
    (noticed,) = company.night(company.followed_up(old, **columns)).noticed.values()
    start = received if dated else last_covered
    assert (noticed.follow_up, noticed.deadline) == (True, (start + 15 * DAYS, start, not dated))


def test_a_follow_up_to_a_case_from_before_the_first_run_counts_from_its_own_date(home_of_x):
    load(home_of_x, [case(1, "X", "Coma", "2024-01-01", 3, latest_date=date(2026, 8, 1), outcomes=["DE"])], "own")
    write(home_of_x, ("1", "COMA", 2))
    (row,) = home_of_x.records.scan(NoticedCase)
    assert (row.follow_up, row.due) == (True, date(2026, 8, 16))


@pytest.fixture
def home_of_x(make_home):
    home = watching(make_home)
    home.records.save(Label(id="X", title="X", terms={"Sepsis": True, "Pneumonia": False, "Anaphylactic shock": False}))
    return home


@pytest.mark.parametrize(
    ("term", "outcome", "kind", "days"),
    [
        ("COMA", "DE", "trial", 7),
        ("COMA", "LT", "trial", 7),
        ("COMA", "HO", "trial", 15),
        ("COMA", "DE", "solicited", 15),
        ("PNEUMONIA", "DE", "trial", 7),
        ("SEPSIS", "DE", "trial", 15),
        ("ANAPHYLACTIC SHOCK", "LT", "trial", 15),
    ],
)
def test_a_grave_unexpected_case_in_a_trial_has_seven_days(home_of_x, term, outcome, kind, days):
    load(home_of_x, [case(1, "X", term, "2026-08-01", outcomes=[outcome], report_kind=kind)], "own")
    assert write(home_of_x, ("1", term, 1 + (outcome == "DE"))).overview().due == date(2026, 8, 1 + days)


def test_a_case_without_any_date_is_due_at_once(home_of_x):
    load(home_of_x, [case(1, "X", "Coma", None)], "own")
    assert write(home_of_x, ("1", "COMA", 1)).overview().due == home_of_x.clock().date()


def test_news_of_a_noticed_case_is_noticed_even_if_it_is_listed(home_of_x):
    load(home_of_x, [case(1, "X", "Coma"), case(2, "X", "Sepsis")], "own")
    write(home_of_x, ("1", "COMA", 1), ("2", "SEPSIS", 1))
    load(home_of_x, [case(n, "X", f"{t}, Pneumonia", version=2) for n, t in ((1, "Coma"), (2, "Sepsis"))], "own")
    assert write(home_of_x, ("1", "PNEUMONIA", 1, 1), ("2", "PNEUMONIA", 1, 1)).overview().grounds == {"followed up": 1}


@pytest.mark.parametrize(
    ("term", "before", "after", "days"),
    [
        ("Sepsis", {"listed": True}, {"listed": False}, 15),
        ("Coma", {"serious": False}, {"serious": True}, 15),
        ("Coma", {}, {"outcomes": ["LT"]}, 7),
        ("Sepsis", {}, {"listed": False}, None),
    ],
)
def test_a_follow_up_that_reassesses_an_event_starts_its_clock(home_of_x, term, before, after, days):
    def version(number, outcomes=("HO",), **stated):
        reactions = [{"term": "Pneumonia", "serious": True}, {"term": term, **stated}]
        columns = {"reactions": reactions, "outcomes": outcomes, "report_kind": "trial"}
        load(home_of_x, [case(1, "X", version=number, latest_date=date(2026, 8, number), **columns)], "own")

    version(1, **before)
    write(home_of_x, ("1", term.upper(), 1), ("1", "PNEUMONIA", 1))
    version(2, **after)
    notice = write(home_of_x)
    assert (notice and notice.overview().due) == (days and date(2026, 8, 2 + days))
    assert write(home_of_x) is None


@pytest.mark.parametrize("term", ["Death", "Completed suicide"])
def test_a_death_by_its_term_alone_is_fatal_and_never_listed(company, term):
    text = f"The most common adverse reactions reported were nausea, {term.lower()}, and rash."
    company.home.records.save(Label(id="X", title="X", passages=[Passage(section="Adverse reactions", text=text)]))
    cases = [each | {"serious": None, "outcome": None} for each in company.cases(1, term)]
    (noticed,) = company.night(cases).noticed.values()
    assert noticed.grounds == ["fatal", "unlisted"]
    assert company.home.dataset().case(noticed.case_id)["outcomes"] == ["DE"]


def test_a_label_that_leaves_one_term_in_doubt_is_not_called_missing(company):
    text = "Adverse reactions include pulmonary hypertension."
    company.home.records.save(Label(id="X", title="X", passages=[Passage(section="Adverse reactions", text=text)]))
    heard = company.night(company.cases(1, "Hypertension"))
    assert [each.grounds for each in heard.noticed.values()] == [["listedness unknown"]]
    assert any("listedness unknown" in text for text in heard.messages)
    assert not any("no label" in text for text in heard.messages)


def test_the_due_dates_of_the_company_table(engine, make_home, data, clock):
    clock.now = clock.now.replace(year=2027, month=1, day=2)
    shutil.copy(data / "company/ccds.csv", make_home().path)
    home = make_home(products=[{"name": "Humira", "label": "ccds.csv"}], people=PEOPLE)
    for name in ("own_export.csv", "due_dates.csv"):
        covered = home.sources() and home.sources()[0].cutoff
        ingest(home, [data / "company" / name])
        run = pipeline.run(home)
    rows = home.records.scan(NoticedCase, notice_id=f"{run.id}-own")
    assert {row.case_id: (row.grounds[0], row.due, row.follow_up) for row in rows} == {
        "ACM-00701": ("fatal", date(2027, 1, 6), False),
        "ACM-00703": ("unlisted", date(2027, 1, 14), False),
        "ACM-00704": ("unlisted", date(2027, 1, 15), False),
        "ACM-00705": ("fatal", date(2027, 1, 15), False),
        "ACM-00706": ("unlisted", date(2027, 1, 15), False),
        "ACM-00002": ("fatal", covered + 15 * DAYS, True),
    }
