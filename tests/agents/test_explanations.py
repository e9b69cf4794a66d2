from pharos.agents.analyst.explanations import COLUMNS, explain
from tests.support.cases import case, load


def test_each_case_is_under_the_first_explanation_that_fits_it(home):
    def given_for(term):
        return {"indications": [{"drug_seq": 1, "term": term}]}

    cases = {
        "lawyer": {"reporter": "LW", "event_date": "2020"},
        "late": {"event_date": "2025-03", **given_for("Depression")},
        "stopped long ago": {"therapies": [{"drug_seq": 1, "end": "2024-01-01"}]},
        "still treated": {"therapies": [{"drug_seq": 1, "end": "2024-01-01"}, {"drug_seq": 1, "start": "2025"}]},
        "timely": {"event_date": "2025"},
        "treated for it": given_for("Depression"),
        "treated for another": given_for("Pain"),
    }
    dataset = load(home, [case(name, "X", "Depression", "2026-05-04", **columns) for name, columns in cases.items()])
    table, product = (
        dataset.find(dataset.everything, ["case_id", *COLUMNS]),
        dataset.product(home.settings.product("X")),
    )
    found = explain(table, product, ["DEPRESSION"], home.vocabulary)
    assert {name: table.filter(rows)["case_id"].to_pylist() for name, rows in found.items()} == {
        "lawyers": ["lawyer"],
        "late": ["late", "stopped long ago"],
        "indication": ["treated for it"],
    }
    assert explain(table[:0], product, ["DEPRESSION"], home.vocabulary) == {}
