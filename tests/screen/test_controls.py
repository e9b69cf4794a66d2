import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_allclose
from pyarrow import csv

from pharos.common.errors import InputError, UsageError
from pharos.screen import notes
from pharos.screen.controls import evaluate, performance, read_controls, score_controls
from pharos.sources.ingest import ingest
from tests.support.cases import load

OURS = {"prr": "prr", "ror_lo": "ror_low", "ic025": "ic025", "eb05": "eb05", "a": "cases", "n_drug": "drug_cases"}


def test_the_omop_aucs_of_proc_are_reproduced_on_a_real_quarter(make_home, data, tmp_path):
    home = make_home(statistics={"prior": [0.1606, 0.02291, 0.6878, 0.9247, 0.06193]})
    rows = csv.read_csv(data / "tables/faers_2022q3_cases.csv.gz").rename_columns(["case_id", "drug", "reaction"])
    csv.write_csv(rows.append_column("report_date", pa.repeat("2022-08-15", len(rows))), tmp_path / "cases.csv")
    ingest(home, [tmp_path / "cases.csv"])
    sets = data / "reference_sets"
    controls = read_controls(
        sets / "omopReferenceSet.csv",
        sets / "omop_outcome_to_meddra_pt_map.csv",
        data / "oracles/omop_2022q3_drug_map.csv",
    )
    scored = score_controls(home.dataset(), home.settings, [control for control in controls if control.names])
    subsets = {"evaluable": scored, "a_ge_1": scored.filter(pc.field("cases") > 0)}
    for row in csv.read_csv(sets / "omopReferenceSet.csv").to_pylist():
        subsets[str(row["outcomeId"])] = scored.filter(pc.field("reaction") == row["outcomeName"].upper())
    for wanted in csv.read_csv(data / "oracles/omop_2022q3_auc.csv").to_pylist():
        found = {row["measure"]: row for row in performance(subsets[wanted["subset"]]).to_pylist()}[
            OURS[wanted["score"]]
        ]
        assert (found["positives"], found["negatives"]) == (wanted["n_pos"], wanted["n_neg"])
        figures = [found["auc"], found["auc_low"], found["auc_high"]]
        assert_allclose(figures, [wanted["auc"], wanted["lo"], wanted["hi"]], atol=1e-3, err_msg=str(wanted))


def test_a_teams_own_controls(home, reports, tmp_path):
    dataset, file = load(home, reports), tmp_path / "controls.csv"
    lines = ["Drug;Event;Truth", "avax;Blindness;yes", "avax;Vision blurred;1", "cevax;Ulcer;no", "bevax;Ulcer;0"]
    file.write_text("\n".join([*lines, "zevax;Ulcer;0"]))
    table = evaluate(dataset, home.settings, file)
    prr = table.to_pylist()[0]
    assert (prr["measure"], prr["sensitivity"], prr["specificity"], prr["precision"]) == ("prr", 1, 0.5, 2 / 3)
    assert "1 of 5 controls are left out" in notes(table)[0]
    for body, error, cause in [
        ([*lines, "avax;Ulcer;perhaps"], InputError, "line 6"),
        ([*lines, "AVAX;blindness;no"], InputError, "both"),
        (lines[:3], UsageError, "0 negative"),
        ([lines[0], "zevax;Gout;1"], UsageError, "0 positive"),
    ]:
        file.write_text("\n".join(body))
        with pytest.raises(error, match=cause):
            evaluate(dataset, home.settings, file)
