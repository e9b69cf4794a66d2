"""How well each measure tells known adverse reactions from pairs that are believed to be none."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.errors import InputError, UsageError
from pharos.common.tables.read import LINE, read_grid
from pharos.records.cases.names import tidy
from pharos.records.cases.selection import AnyOf
from pharos.screen.caveats import noted, notes
from pharos.screen.counts import Crossing
from pharos.screen.scores import score
from pharos.screen.unresolved import name_caveats
from pharos.settings import Settings
from pharos.statistics.arrays import Floats
from pharos.statistics.ranking import auc
from pharos.store.dataset import Dataset

_DRUG = ("exposure name", "drug", "drug name", "product", "exposure")
_OUTCOME = {"outcome": ("outcome name", "outcome", "reaction", "event"), "outcome_id": ("outcome id",)}
_TRUTHS = dict.fromkeys(("1", "true", "yes", "positive"), True) | dict.fromkeys(("0", "false", "no", "negative"), False)

Scores = dict[str, Floats]
RULES: dict[str, tuple[str, Callable[[Scores], np.ndarray]]] = {
    "prr": ("PRR ≥ 2, χ² ≥ 4, 3 cases", lambda s: (s["prr"] >= 2) & (s["chi2"] >= 4) & (s["cases"] >= 3)),
    "prr_low": ("above 1, 3 cases", lambda s: (s["prr_low"] > 1) & (s["cases"] >= 3)),
    "ror_low": ("above 1, 3 cases", lambda s: (s["ror_low"] > 1) & (s["cases"] >= 3)),
    "ic025": ("above 0", lambda s: s["ic025"] > 0),
    "ebgm": ("2 or more", lambda s: s["ebgm"] >= 2),
    "eb05": ("2 or more", lambda s: s["eb05"] >= 2),
    # What a measure has to beat.
    "cases": ("3 or more", lambda s: s["cases"] >= 3),
    "drug_cases": ("any", lambda s: s["drug_cases"] > 0),
}
"""Each measure that controls are ranked by, and the customary rule by which it flags one."""


class Control(NamedTuple):
    drug: str
    outcome: str
    positive: bool
    # The preferred terms of the outcome. With none, it is itself the name of a group or a term.
    terms: tuple[str, ...] = ()
    # The names or ingredients under which the drug is reported. With none, it is looked up as any product is.
    names: tuple[str, ...] = ()


def read_controls(reference: Path, outcomes: Path | None = None, drugs: Path | None = None) -> list[Control]:
    """A reference set of drug, outcome and truth; and tables that give outcomes their terms and drugs their names."""
    wanted = {"drug": _DRUG, **_OUTCOME, "truth": ("ground truth", "truth", "positive", "control")}
    terms = _lists(outcomes, _OUTCOME, ("meddra pt", "preferred term", "pt", "term"))
    names = _lists(drugs, {"exposure": ("exposure name", "exposure", "product")}, ("drug", "reported name", "name"))
    controls: dict[tuple[str, str], Control] = {}
    for row in read_grid(reference, wanted, ("drug", "outcome", "truth")).to_pylist():
        drug, outcome = tidy(row["drug"] or ""), tidy(row["outcome"] or "")
        truth = _TRUTHS.get((row["truth"] or "").lower().removesuffix(".0").removesuffix(",0"))
        if not drug or not outcome or truth is None:
            raise InputError(reference, "a control needs a drug, an outcome, and a truth of 1 or 0", row[LINE])
        its_terms = terms.get(tidy(row["outcome_id"] or "")) or terms.get(outcome, [])
        control = Control(drug, outcome, truth, tuple(its_terms), tuple(names.get(drug, [])))
        if controls.setdefault((drug, outcome), control).positive != truth:
            raise InputError(reference, f"{drug} and {outcome} are both a positive and a negative control", row[LINE])
    return list(controls.values())


def _lists(path: Path | None, keys: dict[str, tuple[str, ...]], headers: tuple[str, ...]) -> dict[str, list[str]]:
    """The values of one column, under each of the keys in their row."""
    lists: dict[str, list[str]] = {}
    for row in read_grid(path, keys | {"value": headers}, ("value", next(iter(keys)))).to_pylist() if path else ():
        for key in keys:
            if row[key] and row["value"]:
                lists.setdefault(tidy(row[key]), []).append(tidy(row["value"]))
    return lists


def score_controls(dataset: Dataset, settings: Settings, controls: list[Control]) -> pa.Table:
    """The columns of `screen`, and `positive`, for each control whose drug and outcome both occur in the data."""
    drugs = {
        name: _reported_as(dataset, names) if names else dataset.product(settings.product(name))
        for name, names in {control.drug: control.names for control in controls}.items()
    }
    outcomes = {control.outcome: _outcome(dataset, control) for control in controls}
    drugs, outcomes = ({name: each for name, each in sets.items() if each.values} for sets in (drugs, outcomes))
    counts = Crossing(dataset, dataset.everything, drugs=drugs, reactions=outcomes).listed(0)
    truths = {(control.drug, control.outcome): control.positive for control in controls}
    positive = [
        truths.get((row["drug"], row["reaction"])) if row["drug_cases"] and row["reaction_cases"] else None
        for row in counts.to_pylist()
    ]
    table = score(dataset, settings, counts.append_column("positive", pa.array(positive, pa.bool_())).drop_null())
    left_out = len(controls) - len(table)
    why = f"{left_out:,} of {len(controls):,} controls are left out, since no case has their drug or their outcome."
    return noted(table, *dataset.source.caveats, *name_caveats(dataset), *([why] if left_out else []))


def _reported_as(dataset: Dataset, names: tuple[str, ...]) -> AnyOf:
    found = dataset.drug_names.reported.spellings.filter(pc.field("name").isin(names) | pc.field("drug").isin(names))
    return AnyOf("spellings", found["spelling"].to_pylist())


def _outcome(dataset: Dataset, control: Control) -> AnyOf:
    if not control.terms and control.outcome in dataset.vocabulary.groups:
        return dataset.reaction(control.outcome, "group")
    terms = control.terms or [control.outcome]
    return AnyOf("terms", (stored for term in terms for stored in dataset.reaction(term).values))


def performance(scored: pa.Table) -> pa.Table:
    """For each measure: the AUC with its 95% limits, and the sensitivity, specificity and precision of its rule."""
    positive = np.asarray(scored["positive"], bool)
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if min(positives, negatives) < 2:
        lack = f"Only {positives} positive and {negatives} negative controls can be scored; it takes two of each."
        raise UsageError(" ".join([lack, *notes(scored)]))
    scores = {name: np.asarray(scored[name], np.float64) for name in (*RULES, "chi2")}
    rows = []
    for name, (rule, flags) in RULES.items():
        if np.isnan(scores[name]).all():
            continue
        ranked, flagged = np.nan_to_num(scores[name], nan=-np.inf), flags(scores)
        rows.append(
            {"measure": name, "positives": positives, "negatives": negatives}
            | dict(zip(("auc", "auc_low", "auc_high"), auc(ranked[positive], ranked[~positive]), strict=True))
            | {
                "rule": rule,
                "sensitivity": float(flagged[positive].mean()),
                "specificity": float(1 - flagged[~positive].mean()),
                "precision": float(positive[flagged].mean()) if flagged.any() else None,
            }
        )
    return noted(pa.Table.from_pylist(rows), *notes(scored))


def evaluate(
    dataset: Dataset, settings: Settings, reference: Path, outcomes: Path | None = None, drugs: Path | None = None
) -> pa.Table:
    """`performance` on the controls in these files."""
    return performance(score_controls(dataset, settings, read_controls(reference, outcomes, drugs)))
