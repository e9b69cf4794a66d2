"""Reading the cases behind a run's pairs."""

from pharos.agents import detection, pipeline, renewal
from tests.support.cases import case, load


def test_reading_a_few_cases_at_a_time_changes_nothing(make_home, monkeypatch):
    home = make_home(products=[{"name": "A"}, {"name": "B"}])
    background = [case(n, f"D{n % 7}", f"Term {n % 11}") for n in range(100, 1500)]
    grave = [
        case(n, ("A", "B", "A,B")[n % 3], "Hepatic failure", outcomes=["HO"], age_years=n % 4, event_date="2026-01-02")
        for n in range(40)
    ]
    load(home, background + grave)

    def found():
        return [(f.signal.id, f.signal.explained_cases, f.signal.reasons) for f in pipeline.look(home).outcomes]

    at_once = found()
    monkeypatch.setattr(detection, "_AT_ONCE", 7)
    monkeypatch.setattr(renewal, "_CASES_AT_ONCE", 7)
    assert found() == at_once
    assert len(at_once) >= 2
    assert all(explained for _, explained, _ in at_once)
