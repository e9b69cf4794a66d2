"""Which days a source covers, and what it says of the others."""

from datetime import UTC, date, datetime, timedelta

import pytest

from pharos.records.source import Ingested, Period, Source
from pharos.sources.faers.quarters import FORMAT, Quarter, whole_quarters
from pharos.sources.ingest import ingest
from tests.support.cases import case
from tests.support.faers import quarter, stored

TODAY = date(2026, 8, 4)


@pytest.fixture
def receive(home, tmp_path):
    """`receive(3, 0)` ingests cases that came so many days ago, and gives the covered periods in days ago."""

    def run(*ages):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        rows = (f"{path.stem}-{n},A,Rash,{TODAY - timedelta(age)}" for n, age in enumerate(ages))
        path.write_text("\n".join(["case_id,drug,reaction,date", *rows]))
        run.funnel = ingest(home, [path])
        return [((TODAY - p.start).days, (TODAY - p.end).days) for p in home.sources()[0].coverage]

    return run


@pytest.mark.parametrize("night", [[260, 0], [260, 1, 0], [260, *[0] * 9], [300, 200, 130, *[0] * 30], [260, 259, 0]])
def test_old_cases_in_a_nightly_file_cover_no_history(receive, night):
    receive(*range(1, 101))
    assert receive(*night) == [(100, 0)]


def test_an_old_case_does_not_close_a_gap(receive):
    receive(*range(70, 100))
    assert receive(35, 0, 0, 0) == [(99, 70), (0, 0)]


@pytest.mark.parametrize("ages", [range(0, 730, 48), [700, 690, 500, 420, 400, 200, 90, 0], [0, 90, 180, 270] * 12])
def test_a_sparse_history_is_covered_whole(receive, ages):
    assert receive(*ages) == [(max(ages), 0)]


def test_a_date_in_the_future_is_reported_and_moves_no_cutoff(home, receive):
    receive(*range(1, 30))
    assert receive(*[-40] * 9) == [(29, 1)]
    assert "in the future in 9 cases, as late as 2026-09-13" in receive.funnel.lines_set_aside[0].why
    assert home.sources()[0].cases == 38


def test_nor_does_it_in_a_quarter(home, tmp_path):
    ingest(home, [quarter(tmp_path, "2026Q3", [case(n, "A", "Rash", "2026-09-13") for n in range(9)])])
    assert (home.sources()[0].cutoff, len(stored(home))) == (None, 9)


@pytest.mark.parametrize(
    ("days", "covered"),
    [(range(31), ("01-01", "01-31")), (range(59, 90), ("03-01", "03-31")), (range(2, 87), ("01-01", "03-31"))],
)
def test_part_of_a_past_quarter_covers_only_that_part(home, tmp_path, days, covered):
    cases = [case(n, "A", "Rash", str(date(2026, 1, 1) + timedelta(n))) for n in days]
    ingest(home, [quarter(tmp_path, "2026Q1", cases)])
    assert [(f"{p.start:%m-%d}", f"{p.end:%m-%d}") for p in home.sources()[0].coverage] == [covered]


def entry(start, end, **more):
    period = Period(start=date.fromisoformat(start), end=date.fromisoformat(end))
    values = {"fingerprint": start, "name": start, "format": FORMAT, "reports": 1, "set_aside": 0} | more
    return Ingested(periods=[period], at=datetime(2026, 8, 4, tzinfo=UTC), **values)


def test_a_sample_is_not_its_quarter():
    extracts = [entry("2026-01-01", "2026-03-31", reports=1000), entry("2026-04-01", "2026-06-30", reports=400_000)]
    assert whole_quarters(Source(id="fda", extracts=extracts)) == {Quarter(2026, 2)}


def test_a_share_of_the_reports_covers_no_day_beside_whole_extracts():
    abroad, year = entry("1990-07-01", "2026-06-30", partial=True), entry("2020-01-01", "2020-12-31")
    assert Source(id="vaers", extracts=[abroad, year]).coverage == year.periods
    assert Source(id="vaers", extracts=[abroad]).coverage == abroad.periods


def test_the_silence_after_a_restore_is_a_gap():
    extracts = [entry("2026-01-01", "2026-03-01", inferred=True), entry("2026-03-25", "2026-03-25", inferred=True)]
    assert Source(id="own", extracts=extracts).gaps == []
    (gap,) = Source(id="own", extracts=extracts, breaks=[date(2026, 3, 1)]).gaps
    assert (gap.start, gap.end) == (date(2026, 3, 2), date(2026, 3, 24))


@pytest.mark.parametrize(
    ("since", "until", "lacking"),
    [
        (None, None, ["2023-01-01 to 2025-09-30"]),
        ("2025-10-01", None, []),
        (None, "2022-12-31", []),
        ("2022-01-01", "2023-01-01", ["the days before 2022-10-01", "2023-01-01 to 2025-09-30"]),
        ("2026-01-01", None, ["the days after 2025-12-31"]),
    ],
)
def test_only_the_caveats_that_touch_the_days_asked_about(since, until, lacking):
    source = Source(id="fda", extracts=[entry("2022-10-01", "2022-12-31"), entry("2025-10-01", "2025-12-31")])
    assert source.caveats_between(*(day and date.fromisoformat(day) for day in (since, until))) == [
        f"Source fda does not cover {days}, so cases first received then may be missing." for days in lacking
    ]
