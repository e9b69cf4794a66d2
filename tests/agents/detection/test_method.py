"""docs/methods.md says what the code does."""

import re
from pathlib import Path

import numpy as np
import pytest

from pharos.agents.sentinel import constants
from tests.support.company import Company
from tests.support.world import planted, run_on, signal, story, watching

pytestmark = pytest.mark.usefixtures("no_drafts")
PAGE = (Path(__file__).parents[3] / "docs/methods.md").read_text("utf-8")


def test_the_manual_gives_every_constant():
    given = {
        name: list(map(float, values.split(","))) for name, values in re.findall(r"\| `([A-Z_]+)` \| (.*?) \|", PAGE)
    }
    used = {
        name: np.round(np.atleast_1d(value), 2).tolist() for name, value in vars(constants).items() if name.isupper()
    }
    assert given == used


def test_the_worked_example(make_home):
    home, own = watching(make_home), {"source": "own", "background": False}
    history, window = ("2024-06-05", "2026-06-02"), ("2026-06-03", "2026-06-30")
    run_on(
        home,
        planted(200, "Rash", ("2024-06-12", history[1])) + planted(2, "Hepatic failure", ("2025-01-01", history[1])),
        history,
        **own,
    )
    news = planted(8, "Rash", window) + planted(6, "Hepatic failure", ("2026-06-03", "2026-07-03"))
    assert run_on(home, news, window, **own) == ["HEPATIC FAILURE"]
    rise = signal(home, "Hepatic failure").rise
    assert (rise.cases, rise.expected, rise.p_value) == (6, pytest.approx(0.1), pytest.approx(9.6e-8, rel=0.01))


def test_after_several_pages_in_a_year_a_weak_excess_is_held_back(make_home):
    company = Company(watching(make_home))
    company.night(company.usual())
    terms = ("Aphasia", "Tinnitus", "Ataxia", "Diplopia", "Paresis", "Dysphagia")
    heard = [company.night(company.usual(7) + company.cases(3, term, over=7)).paged for term in terms]
    assert heard == [[term.upper()] for term in terms[:-1]] + [[]]
    assert "several times within a year" in signal(company.home, "Dysphagia").held_back


def test_a_reading_that_a_reviewer_rejected_is_no_evidence(make_home, monkeypatch):
    home, told = (
        watching(make_home),
        [planted(1, f"Ailment {n}", narrative="Admitted with hepatic failure.")[0] for n in range(4)],
    )
    rejected = {(case["case_id"], "HEPATIC FAILURE") for case in told}
    monkeypatch.setattr("pharos.evidence.narratives.rejected_terms", lambda *_: rejected)
    assert story(home, planted(2, "Hepatic failure") + told) == []
