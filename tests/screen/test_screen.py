"""Each figure is worked out again from the cases, one by one."""

from collections import defaultdict
from datetime import date

import numpy as np
import pytest

from pharos.common.errors import NotFound, UsageError
from pharos.screen import Request, notes, screen
from pharos.screen.adjusted import adjusted_odds
from pharos.screen.scores import prior_used
from pharos.settings import Product
from pharos.statistics.adjusted import adjusted_odds_ratio
from pharos.statistics.interaction import omega
from pharos.statistics.prior import fit, squash, with_empty_cells
from tests.support.cases import case, load
from tests.support.oracles import incidence

COUNTS = ("cases", "drug_cases", "reaction_cases", "total_cases")
COLUMNS = """drug reaction cases drug_cases reaction_cases total_cases expected prr prr_low prr_high ror ror_low
ror_high chi2 ic ic025 ic975 ebgm eb05 eb95 tier source"""


def takes(report, drug, roles=("PS", "SS", "C")):
    return any(each["name"] == drug and each["role"] in roles for each in report["drugs"])


def has(report, *terms):
    return any(each["term"].upper() in terms for each in report["reactions"])


def tally(reports, drug, *terms):
    exposed = [report for report in reports if takes(report, drug)]
    return sum(has(r, *terms) for r in exposed), len(exposed), sum(has(r, *terms) for r in reports), len(reports)


def strata(reports, key):
    found = defaultdict(list)
    for report in reports:
        found[report["age_group"], report["sex"], key(report)].append(report)
    return found.values()


def ask(home, **request):
    return screen(home.dataset(), home.settings, Request.of(**request))


def one(home, **request):
    (row,) = ask(home, **request).to_pylist()
    return row


def counts(row):
    return tuple(row[name] for name in COUNTS)


def test_all_pairs_and_their_prior(engine, home, reports):
    load(home, reports)
    table = ask(home, all_drugs=True, min_cases=1)
    rows = table.to_pylist()
    assert table.column_names == COLUMNS.split() and notes(table) == []
    assert (pairs := [(row["drug"], row["reaction"]) for row in rows]) == sorted(pairs)
    assert all(counts(row) == tally(reports, row["drug"], row["reaction"]) for row in rows[::9])
    assert rows[pairs.index(("AVAX", "BLINDNESS"))]["tier"] == "CRITICAL"

    def cases_by(column, name):
        pairs = [(r["case_id"], each[name]) for r in reports for each in r[column] if each.get("role") != "C"]
        return incidence(*map(np.array, zip(*pairs, strict=True)))

    drugs, terms = cases_by("drugs", "name"), cases_by("reactions", "term")
    shares, margin, n = drugs.mean(axis=0)[:, None], terms.sum(axis=0)[:, None], (drugs.T @ terms).toarray()
    assert prior_used(table) == fit(with_empty_cells(squash(n[n > 0], (shares @ margin.T)[n > 0]), shares, margin))


def test_strata_adjustment_comparator_and_omega(engine, home, reports):
    dataset = load(home, reports)
    row = one(home, drugs="avax", reactions="blindness", stratify=True)
    parts = [tally(part, "AVAX", "BLINDNESS") for part in strata(reports, lambda report: report["report_date"].year)]
    assert row["expected_stratified"] == pytest.approx(sum(drug * term / total for _, drug, term, total in parts))
    assert row["eb05"] > 2

    layers = strata(reports, lambda report: takes(report, "STEROID") or 2 * takes(report, "DEVAX"))
    wanted = tuple(map(float, adjusted_odds_ratio(*np.transpose([tally(part, "BEVAX", "ULCER") for part in layers]))))
    row = one(home, drugs="bevax", reactions="ulcer", adjust_for=["steroid", "devax"])
    bevax, *others = (dataset.product(Product(name=name), "all_drugs") for name in ("BEVAX", "STEROID", "DEVAX"))
    assert (row["aror"], row["aror_low"], row["aror_high"]) == pytest.approx(wanted)
    assert next(adjusted_odds(dataset, [(bevax, dataset.reaction("ulcer"), *others)])) == pytest.approx(wanted)
    assert row["ror_low"] > 5 and row["aror_low"] < 1 < row["aror_high"]
    assert next(adjusted_odds(dataset, [(bevax, dataset.reaction("ulcer"))])).low > 5

    row = one(home, drugs="cevax", reactions="bleeding", together_with="devax")
    first, second = ([report for report in reports if takes(report, drug)] for drug in ("CEVAX", "DEVAX"))
    groups = [[report for report in first if takes(report, "DEVAX")], first, second, reports]
    wanted = omega([sum(has(report, "BLEEDING") for report in group) for group in groups], [*map(len, groups)])
    assert row["omega025"] == pytest.approx(wanted["omega025"][0]) and row["omega025"] > 1

    others = ["DEVAX", "DRUG A", "DRUG B", "DRUG C"]
    row = one(home, drugs="cevax", reactions="bleeding", comparators=others, fisher=True, adjust=True)
    compared = [report for report in reports if any(takes(report, drug) for drug in ("CEVAX", *others))]
    assert counts(row) == tally(compared, "CEVAX", "BLEEDING")
    assert row["q_value"] < 1e-6 and row["aror_low"] > 1 and row["ebgm"] is None


def test_filters_groups_and_roles(make_home, reports):
    load(home := make_home(vocabulary={"groups": {"Sight": ["Blindness", "Vision blurred"]}}), reports)
    for filters, passes in [
        ({"countries": "japan", "sexes": "Female"}, lambda r: (r["country"], r["sex"]) == ("JP", "F")),
        (
            {"since": "2025-09-01", "until": "2025-12-31"},
            lambda r: date(2025, 9, 1) <= r["report_date"] < date(2026, 1, 1),
        ),
        ({"min_age": 18, "reporters": "md,hp"}, lambda r: (r["age_years"] or 0) >= 18 and r["reporter"] == "MD"),
        ({"age_groups": "Child"}, lambda r: r["age_group"] == "child"),
    ]:
        row = one(home, drugs="avax", reactions="sight", groups=True, **filters)
        assert counts(row) == tally(list(filter(passes, reports)), "AVAX", "BLINDNESS", "VISION BLURRED")
    assert counts(one(home, drugs="steroid", reactions="ulcer", role="any")) == tally(reports, "STEROID", "ULCER")
    assert one(home, drugs="devax", reactions="ulcer", role="primary")["drug_cases"] == sum(
        takes(report, "DEVAX", ["PS"]) for report in reports
    )
    empty = ask(home, drugs="avax", countries="FR", stratify=True, fisher=True, adjust=True)
    assert not len(empty) and notes(empty) == ["No case passes the filters."]


def test_q_values_do_not_depend_on_which_rows_are_listed(home, reports):
    load(home, reports)
    few, many = (ask(home, drugs="avax", fisher=True, min_cases=least).to_pylist() for least in (20, 1))
    assert few and len(few) < len(many) and all(row in many for row in few)


def test_the_prior_is_fitted_once_for_each_data_cut(home, reports, monkeypatch):
    load(home, reports[:2000])
    before = prior_used(ask(home, drugs="avax"))
    with monkeypatch.context() as patched:
        patched.delattr("pharos.screen.priors.fit")
        assert prior_used(ask(home, drugs="bevax")) == before
    load(home, reports[2000:])
    assert prior_used(ask(home, drugs="avax")) != before


def test_a_source_too_small_for_a_prior_says_so_unless_one_is_given(make_home):
    load(
        home := make_home(),
        [case(n, "AVAX" if n < 6 else "BEVAX", "Blindness" if n < 6 else "Rash") for n in range(600)],
    )
    table = ask(home, all_drugs=True)
    avax, bevax = table.to_pylist()
    assert avax["tier"] == "CRITICAL" and avax["prr"] > 1000 and avax["ebgm"] is None
    assert bevax["cases"] == 594 and bevax["prr"] is None and bevax["tier"] == "NONE"
    assert "Fewer than 500 cases to compare with lack BEVAX" in notes(table)[0] and "no EBGM" in notes(table)[1]
    fixed = make_home(statistics={"prior": [0.2, 0.1, 2, 4, 0.33]})
    assert one(fixed, drugs="avax")["eb05"] > 2
    assert counts(row := one(fixed, drugs="avax", reactions="rash")) == (0, 6, 594, 600) and row["prr"] == 0


def test_a_source_without_background_has_counts_only(home, reports):
    load(home, reports, "own", background=False)
    table = ask(home, drugs="avax", reactions="blindness", fisher=True, adjust=True, stratify=True)
    given = {name for name, value in table.to_pylist()[0].items() if value is not None}
    assert given == {"drug", "reaction", *COUNTS, "tier", "source"} and "no background" in notes(table)[0]


def test_unknown_names(make_home, reports):
    load(home := make_home(products=[{"name": "avax"}, {"name": "bevaxx"}]), reports)
    table = ask(home)
    assert set(table["drug"].to_pylist()) == {"AVAX"} and "BEVAXX. The nearest names are BEVAX" in notes(table)[0]
    assert not len(ask(make_home(products=[{"name": "nothing"}])))
    for request in ({"drugs": "bevaxx"}, {"reactions": "blindnes"}, {"adjust_for": ["steroid", "bevaxx"]}):
        with pytest.raises(NotFound, match=r"nearest (names|terms) are B"):
            ask(home, **request)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"sexes": "w"}, "F .female."),
        ({"countries": "Narnia"}, "Narnia"),
        ({"since": "2026-02-01", "until": "2026-01-01"}, "before it begins"),
        ({"since": "01/02/2026"}, "since"),
        ({"since": "20260101"}, "since"),
        ({"until": "0"}, "until"),
        ({"all_drugs": True, "comparators": "x"}, "all drugs"),
        ({"drug": "x"}, "drug"),
    ],
)
def test_a_wrong_request_names_its_cause(values, cause):
    with pytest.raises(UsageError, match=cause):
        Request.of(**values)
