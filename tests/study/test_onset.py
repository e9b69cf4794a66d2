"""Times to onset, and their Weibull fit."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import weibull_min

from pharos.records.cases import profile
from pharos.records.cases.schema import CASE
from pharos.records.cases.selection import AnyOf
from pharos.records.source import Ingested, Period, Source
from pharos.sources.ingest import ingest
from pharos.statistics.weibull import fit_weibull
from tests.support.cases import case


@pytest.mark.parametrize(
    ("format", "up_to", "starts", "event", "days"),
    [
        ("FAERS ASCII", "2021-12-31", ["2003-02-20"], "2003-03-01", None),
        ("FAERS ASCII", "2021-12-31", ["2003-02-01"], "2003-03-02", 29),
        ("FAERS ASCII", "2021-09-30", ["2003-02-20"], "2003-03-01", 9),
        ("FAERS ASCII", "2012-12-31", ["2003-02-01"], "2003-03-01", 28),
        ("FAERS ASCII", "2012-09-30", ["2003-02-20"], "2003-03-01", None),
        ("FAERS ASCII", "2012-09-30", ["2003-02-01", "2003-02-20"], "2003-03-02", None),
        ("VAERS", "2021-12-31", ["2003-02-20"], "2003-03-01", 9),
        ("table", "2004-12-31", ["2003-02-01"], "2003-03-01", 28),
        # The first start is unknown if a partial one may be earlier.
        ("table", "2025-12-31", ["2002", "2003-02-20"], "2003-03-02", None),
        ("table", "2025-12-31", ["2003-03", None, "2003-02-20"], "2003-03-02", 10),
    ],
)
def test_a_date_is_doubted_only_where_it_may_be_partial(clock, format, up_to, starts, event, days):
    about = {"fingerprint": "f", "name": "f", "reports": 1, "set_aside": 0, "at": clock()}
    source = Source(id="fda", extracts=[Ingested(format=format, periods=[Period(start=up_to, end=up_to)], **about)])
    therapies = [{"drug_seq": 1, "start": start} for start in starts]
    cases = pa.Table.from_pylist([case(1, "X", event_date=event, therapies=therapies, extract="f")], CASE)
    assert profile.profile(cases, AnyOf("suspect_drugs", ["X"]), source)["onset_days"].to_pylist() == [days]


def test_the_padded_dates_of_a_real_quarter(engine, home, data):
    ingest(home, [data / "faers" / "2025q4_1000"])
    dataset = home.dataset()
    assert profile.may_be_padded(dataset.find(dataset.everything, profile.COLUMNS), dataset.source).sum() == 200


@pytest.mark.parametrize(("shape", "scale"), [(0.5, 40), (1, 5), (8, 3000)])
def test_the_fit_is_scipys(shape, scale):
    days = (scale * np.random.default_rng(1).weibull(shape, 200)).astype(int).tolist()
    theirs, fit = weibull_min.fit([day or 0.5 for day in days], floc=0), fit_weibull(days)
    assert (fit.shape, fit.scale) == pytest.approx(theirs[::2], rel=1e-4)
    assert fit.share_by(scale) == pytest.approx(weibull_min.cdf(scale, *theirs), rel=1e-3)


def test_the_intervals_hold_the_truth_95_times_in_100():
    samples = (1000 * np.random.default_rng(2).weibull(1.5, (400, 100))).astype(int).tolist()
    fits = list(map(fit_weibull, samples))
    assert np.mean([fit.shape_low < 1.5 < fit.shape_high for fit in fits]) == pytest.approx(0.95, abs=0.03)
    assert np.mean([fit.scale_low < 1000 < fit.scale_high for fit in fits]) == pytest.approx(0.95, abs=0.03)


def test_too_few_times_have_no_fit():
    assert fit_weibull(range(9)) is None
    assert fit_weibull([0, 1] * 50) is None
