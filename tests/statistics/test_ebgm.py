import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import gammainc

from pharos.statistics.ebgm import Prior, first_weight, shrink
from pharos.statistics.prior import Cells, FitFailed, fit, negative_log_likelihood, squash, with_empty_cells
from tests.support.oracles import columns, incidence

SCORES = ("ebgm", "eb05", "eb95")


def prior_in(oracle, row):
    return Prior(*(float(oracle[name][row]) for name in Prior._fields))


def exact(n, e):
    return Cells(n.astype(float), e, np.ones(len(n)))


def whole_table(case_ids, drugs, reactions):
    """Dense counts and expected counts, and the margins."""
    by_drug, by_reaction = incidence(case_ids, drugs), incidence(case_ids, reactions)
    shares, margin = by_drug.mean(axis=0)[:, None], by_reaction.sum(axis=0)[:, None]
    return (by_drug.T @ by_reaction).toarray().ravel(), (shares @ margin.T).ravel(), (shares, margin)


@pytest.fixture(scope="module")
def caers(data):
    return columns(data / "oracles/caers_scores.csv.gz")


@pytest.fixture(scope="module")
def faers(data):
    return whole_table(*columns(data / "tables/faers_2022q3_cases.csv.gz").values())


def test_scores_equal_openebgm_on_a_grid(data):
    grid = columns(data / "oracles/ebgm_grid.csv")
    for row, (n, e) in enumerate(zip(grid["n"], grid["e"], strict=True)):
        found = shrink(n, e, prior_in(grid, row))
        assert_allclose([found[s][0] for s in SCORES], [grid[s][row] for s in SCORES], rtol=1e-8, atol=1e-9)


def test_scores_equal_openebgm_on_real_reports(caers):
    found = shrink(caers["n"], caers["e_stratified"], Prior(3.25, 0.4, 2.02, 1.91, 0.065))
    for name in SCORES:
        assert_allclose(found[name], caers[name], rtol=1e-8, atol=1e-9)


shapes, rates = st.floats(0.05, 100), st.floats(0.005, 100)


@given(st.builds(Prior, shapes, rates, shapes, rates, st.floats(1e-4, 1 - 1e-4)), st.integers(1, 300))
def test_limits_cut_the_posterior_at_5_and_95_percent_for_crowded_counts(prior, count):
    e = np.exp(np.random.default_rng(count).uniform(-6, 6, 2000))
    n = np.full(len(e), float(count))
    found, weight = shrink(n, e, prior), first_weight(n, e, prior)
    for name, level in (("eb05", 0.05), ("eb95", 0.95)):
        first = gammainc(prior.alpha1 + n, (prior.beta1 + e) * found[name])
        second = gammainc(prior.alpha2 + n, (prior.beta2 + e) * found[name])
        assert_allclose(weight * first + (1 - weight) * second, level, atol=1e-8)


def test_truncated_likelihood_equals_openebgm(data, caers):
    oracle = columns(data / "oracles/caers_negll.csv")
    rows = np.flatnonzero(oracle["n_star"] == 1)
    found = [
        negative_log_likelihood(prior_in(oracle, row), exact(caers["n"], caers[f"e_{oracle['expected'][row]}"]))
        for row in rows
    ]
    assert len(rows) == 10
    assert_allclose(found, oracle["negll"][rows], rtol=1e-9)


@pytest.mark.parametrize("row", [0, 2])
def test_truncated_fit_equals_openebgm(data, caers, row):
    oracle = columns(data / "oracles/caers_hyperparameters.csv")
    cells = exact(caers["n"], caers[f"e_{oracle['expected'][row]}"])
    prior = fit(squash(cells.n, cells.e))
    assert negative_log_likelihood(prior, cells) <= oracle["negll_full_data"][row] + 0.01
    assert_allclose(prior, prior_in(oracle, row), rtol=0.02)


def test_fit_with_empty_cells_is_at_least_as_likely_as_openebgm_on_real_faers(data, faers):
    n, e, margins = faers
    oracle = columns(data / "oracles/faers_2022q3_hyperparameters.csv")
    cells = with_empty_cells(squash(n[n > 0], e[n > 0]), *margins)
    assert cells.weight.sum() == oracle["n_pairs"][0]
    assert negative_log_likelihood(prior_in(oracle, 0), exact(n, e)) == pytest.approx(oracle["negll"][0], rel=1e-9)
    assert negative_log_likelihood(fit(cells), exact(n, e)) <= oracle["negll"][0]


def test_a_likelihood_without_a_maximum_is_refused(faers):
    n, e, _ = faers
    with pytest.raises(FitFailed, match="no maximum"):
        fit(squash(n[n > 0], e[n > 0]))


def test_too_few_pairs_are_refused():
    with pytest.raises(FitFailed, match="there are 3"):
        fit(squash(np.array([1.0, 2, 3]), np.array([1.0, 1, 1])))


def test_fit_recovers_the_prior_that_made_the_counts_in_any_order():
    random, truth = np.random.default_rng(5), Prior(1.5, 0.2, 6, 7, 0.08)
    e = np.exp(random.uniform(-3, 4, 200_000))
    ratios = np.where(random.random(len(e)) < truth.p, random.gamma(1.5, 5, len(e)), random.gamma(6, 1 / 7, len(e)))
    n = random.poisson(ratios * e).astype(float)
    prior = fit(squash(n, e))
    assert_allclose(prior, truth, rtol=0.08)
    assert fit(squash(n[::-1], e[::-1])) == prior
