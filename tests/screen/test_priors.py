import random

import pytest

from pharos.screen import Request, priors, screen
from pharos.screen.scores import prior_used
from tests.support.cases import case, load


@pytest.fixture
def fits(monkeypatch):
    """The number of cases behind each fit, which is also the first parameter of its prior."""
    sizes = []

    def fit(cells):
        sizes.append(float((cells.n * cells.weight).sum()))
        return priors.Prior(sizes[-1], 1, 2, 2, 0.5)

    monkeypatch.setattr(priors, "fit", fit)
    return sizes


def night(home, name, size):
    pick = random.Random(size)
    return load(home, [case(f"{name}{n}", f"D{pick.randrange(30)}", f"T{pick.randrange(30)}") for n in range(size)])


def test_a_page_uses_the_prior_of_the_last_run_and_a_screen_that_of_the_cases(home, fits):
    def used(dataset, **options):
        return prior_used(screen(dataset, home.settings, Request.of(drugs=["D1"]), **options))[0]

    priors.refit_prior(home.records, night(home, "a", 1000), home.settings.statistics)
    dataset = night(home, "b", 3)
    assert (used(dataset, prior_of_last_run=True), fits) == (1000, [1000])
    assert used(dataset) == 1003
    priors.refit_prior(home.records, dataset, home.settings.statistics)
    assert (used(dataset, prior_of_last_run=True), fits) == (1003, [1000, 1003])
