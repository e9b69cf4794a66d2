import random

import pytest

from pharos.screen import priors
from pharos.screen.counts import Crossing
from tests.support.cases import case, load


@pytest.mark.parametrize(("large", "fits"), [(True, [1, 1, 2]), (False, [1, 2, 3])])
def test_a_large_source_s_prior_is_fitted_again_only_once_it_has_grown(home, monkeypatch, large, fits):
    fitted, pick = [], random.Random(1)
    monkeypatch.setattr(priors, "LARGE_SOURCE", 0 if large else 10_000)
    monkeypatch.setattr(priors, "fit", lambda cells: fitted.append(cells) or priors.Prior(1, 1, 2, 2, 0.5))
    seen = []
    for night, size in enumerate((1000, 3, 10)):
        cases = [case(f"{night}-{n}", f"D{pick.randrange(30)}", f"T{pick.randrange(30)}") for n in range(size)]
        dataset = load(home, cases)
        priors.prior_of(Crossing(dataset, dataset.everything), home.settings.statistics)
        seen.append(len(fitted))
    assert seen == fits
