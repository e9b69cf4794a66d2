import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from pharos.settings.statistics import TierSettings
from pharos.statistics.adjusted import adjusted_odds_ratio
from pharos.statistics.disproportion import measures
from pharos.statistics.exact import fisher, q_values
from pharos.statistics.interaction import omega
from pharos.statistics.tiers import tiers
from tests.support.oracles import columns

cell = st.integers(0, 3) | st.integers(0, 20_000_000)


def margins(a, b, c, d):
    return a, a + b, a + c, a + b + c + d


@pytest.fixture(scope="module")
def oracle(data):
    return columns(data / "oracles/two_by_two.csv")


def test_measures_equal_pvda_and_r(oracle):
    a, b, c, d = (oracle[name] for name in "abcd")
    found = measures(*margins(a, b, c, d))

    def agree(ours, theirs, rows=slice(None)):
        assert_allclose(found[ours][rows], oracle[theirs][rows], rtol=1e-9, atol=1e-9, err_msg=ours)

    for name in ("expected", "ic", "ic025", "ic975"):
        agree(name, name)
    agree("chi2", "chi2_yates")
    full = (a > 0) & (b > 0) & (c > 0) & (d > 0)
    for ours, theirs in (("", ""), ("_low", "_lo"), ("_high", "_hi")):
        agree(f"prr{ours}", f"prr{theirs}", (a > 0) & (c > 0))
        agree(f"ror{ours}", f"ror{theirs}", full)
        agree(f"ror{ours}", f"ror_haldane{theirs}", ~full & (a > 0) & (c + d > 0) & (b + d > 0))


def test_fisher_equals_r(oracle):
    found = fisher(*margins(*(oracle[name] for name in "abcd")))
    assert_allclose(found, oracle["fisher_p_greater"], rtol=1e-6, atol=1e-300)


def test_omega_equals_pvomega(data):
    oracle = columns(data / "oracles/omega.csv")
    found = omega(*([oracle[name] for name in names.split()] for names in ("n_xyz n_xz n_yz n_z", "n_xy n_x n_y n")))
    for row, kind in enumerate(oracle["kind"]):
        tolerance = 1e-3 if kind in ("synthetic", "paper") else 1e-9
        for name in ("omega",) if kind == "zero_expected" else ("omega", "omega025"):
            assert_allclose(found[name][row], oracle[name][row], atol=tolerance, rtol=0, err_msg=kind)


@given(cell, cell, cell, cell)
def test_nothing_is_infinite_and_limits_enclose_their_estimate(a, b, c, d):
    found = {name: values[0] for name, values in measures(*margins(a, b, c, d)).items()}
    assert not np.isinf(list(found.values())).any()
    if a and c + d:
        assert found["prr_low"] <= found["prr"] <= found["prr_high"]


def test_a_reaction_reported_only_with_the_drug_is_critical():
    prr = measures(*margins(6, 94, 0, 9_900))["prr"]
    assert prr[0] == pytest.approx((6.5 / 101) / (0.5 / 9_901))
    assert list(tiers(prr, [6], TierSettings())) == ["CRITICAL"]


def test_no_case_is_no_signal_however_rare_the_drug():
    found = measures(*margins(0, 1, 1, 1_000_000))
    assert (found["prr"][0], found["ror_low"][0]) == (0, 0)


def test_tiers_at_their_edges():
    found = tiers([5, 5, 4.99, 2, 2, 1.51, 1.5, np.nan], [5, 4, 9, 3, 2, 1, 9, 9], TierSettings())
    assert list(found) == ["CRITICAL", "HIGH", "HIGH", "HIGH", "MONITORING", "MONITORING", "NONE", "NONE"]
    assert tiers(measures(*margins(5, 10, 10, 140))["prr"], 5, TierSettings())[0] == "CRITICAL"


@given(*[st.integers(0, 60)] * 4)
def test_fisher_equals_scipy(a, b, c, d):
    wanted = stats.fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert fisher(*margins(a, b, c, d))[0] == pytest.approx(wanted, rel=1e-9)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20), st.integers(0, 30))
def test_q_values_equal_scipy_with_the_other_tests_as_ones(p, others):
    wanted = stats.false_discovery_control(p + [1.0] * others)[: len(p)]
    assert_allclose(q_values(np.array(p), len(p) + others), wanted, atol=1e-300)


def test_adjusted_odds_ratio_of_the_berkeley_admissions():
    """Bickel et al. 1975, by department. R's `mantelhaen.test(UCBAdmissions)` gives these figures."""
    a, b = np.array([512, 353, 120, 138, 53, 22]), np.array([313, 207, 205, 279, 138, 351])
    c, d = np.array([89, 17, 202, 131, 94, 24]), np.array([19, 8, 391, 244, 299, 317])
    assert_allclose(adjusted_odds_ratio(*margins(a, b, c, d)), [0.9046968, 0.7719074, 1.0603298], rtol=1e-6)


def test_strata_without_a_comparison_give_no_adjusted_ratio():
    assert np.isnan(adjusted_odds_ratio([5, 0], [9, 0], [5, 3], [9, 50])).all()
