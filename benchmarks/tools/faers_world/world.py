"""Invented cases, at the real frequencies of drugs and reactions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

PAIRS = "tables/faers_2025q4_2026q1_pairs.csv.gz"
PRODUCTS = "vocab/drugsatfda_products.txt"
QUERIES = "vocab/fda_medical_queries.csv"
LAST_QUARTER = pd.Period("2026Q2")
COUNTRIES = {
    "US": 62,
    "EU": 10,
    "CA": 7,
    "JP": 4,
    "GB": 4,
    "CN": 3,
    "FR": 2,
    "DE": 2,
    "BR": 1.5,
    "AU": 1.5,
    "IN": 1,
    "KR": 1,
    "CO": 1,
}
REPORTERS = {"MD": 20.7, "PH": 5.3, "LW": 0.6, "CN": 38.9, "HP": 24.3, "": 10.2}
OUTCOMES = {"DE": 0.071, "LT": 0.034, "HO": 0.207, "DS": 0.016, "CA": 0.004, "OT": 0.417}
GRAVE_GROUPS = [
    "Hepatic Failure",
    "Pancreatitis",
    "Myocardial Infarction",
    "Stroke and TIA",
    "Rhabdomyolysis",
    "Seizure",
    "Acute Kidney Injury",
    "Thrombocytopenia",
    "Heart Failure",
    "Angioedema",
    "Respiratory Failure",
    "Thrombosis Venous",
]
SUSPECT = ["PS", "SS", "I"]


@dataclass
class Cases:
    """One row per case version in `demo`; `drug` and `reac` point to it by `case`."""

    demo: pd.DataFrame
    drug: pd.DataFrame
    reac: pd.DataFrame

    def tables(self) -> list[pd.DataFrame]:
        return [self.demo, self.drug, self.reac]

    def select(self, ids: np.ndarray, keep: bool = True) -> "Cases":
        return Cases(*(t[t["case"].isin(ids) == keep].copy() for t in self.tables()))


def join(parts: list[Cases]) -> Cases:
    return Cases(*(pd.concat(t, ignore_index=True) for t in zip(*(p.tables() for p in parts), strict=True)))


class World:
    """The drugs, the terms, and what is usually reported with each drug."""

    def __init__(self, seed: int, data: Path) -> None:
        self.rng = rng = np.random.default_rng(seed)
        self.next_case = 20_000_000
        pairs = pd.read_csv(data / PAIRS, keep_default_na=False)
        products = pd.read_csv(
            data / PRODUCTS, sep="\t", on_bad_lines="skip", encoding="latin-1", usecols=["DrugName", "ActiveIngredient"]
        ).dropna()
        # PHAROS reads a name in any letter case as one drug, so the right answers must too.
        pairs["ingredient"] = pairs["ingredient"].str.upper()
        products = products.apply(lambda names: names.str.upper())
        products = products[~products["ActiveIngredient"].str.contains('[;"$]')]
        products = products[~products["DrugName"].str.contains('["$]')]
        queries = pd.read_csv(data / QUERIES, encoding="latin-1")
        queries["PT"] = queries["PT"].str.strip().str.upper()
        queries = queries[queries["PT"].map(str.isascii)]

        drugs = with_tail(pairs.groupby("ingredient")["drug_total"].first(), products["ActiveIngredient"], 2)
        terms = with_tail(pairs.groupby("reaction_pt")["reaction_total"].first(), queries["PT"], 1.5)
        self.drugs, self.terms = drugs.index.to_numpy(object), terms.index.to_numpy(object)
        self.term_text = np.array([t.capitalize() for t in self.terms], object)
        self.drug_p = (drugs / drugs.sum()).to_numpy()
        self.co_drug_p = self.drug_p**0.6 / (self.drug_p**0.6).sum()
        self.term_p = (terms / terms.sum()).to_numpy()
        brand = products.groupby("ActiveIngredient")["DrugName"].first()
        self.brands = np.array([brand.get(d, d) for d in self.drugs], object)
        self.female = rng.beta(6, 4, len(self.drugs))
        self.mean_age = rng.normal(56, 12, len(self.drugs)).clip(8, 80)

        narrow = queries[queries["Final Classification"] == "Narrow"]
        self.groups = {
            g: np.unique(terms.index.get_indexer(narrow.loc[narrow["FMQ"] == g, "PT"])) for g in GRAVE_GROUPS
        }
        self.grave = np.unique(np.concatenate(list(self.groups.values())))
        ordinary = np.setdiff1d(np.argsort(-self.term_p)[60:1500], self.grave)
        self.indication = rng.choice(ordinary, len(self.drugs))

        pairs["drug"] = drugs.index.get_indexer(pairs["ingredient"])
        pairs["term"] = terms.index.get_indexer(pairs["reaction_pt"])
        pairs["excess"] = (pairs["case_count"] - pairs["expected_count"]).clip(lower=0.1)
        self.profile = pairs.sort_values(["drug", "term"])[["drug", "term", "excess"]]
        by_drug = self.profile.groupby("drug")["excess"]
        self.profile_share = np.zeros(len(self.drugs))
        self.profile_share[by_drug.sum().index] = by_drug.sum()
        self.profile_share = (self.profile_share / (3.4 * drugs.to_numpy())).clip(0, 0.7)

    def drift(self) -> np.ndarray:
        """Start a quarter: standing associations and drug volumes wander. Returns the drug shares."""
        by_drug = (self.profile["excess"] * self.rng.lognormal(0, 0.25, len(self.profile))).groupby(
            self.profile["drug"]
        )
        self.profile_edge = (self.profile["drug"] + by_drug.cumsum() / by_drug.transform("sum")).to_numpy()
        shares = self.drug_p * self.rng.lognormal(0, 0.2, len(self.drugs))
        return shares / shares.sum()

    def pick(self, weights: dict[str, float], n: int) -> np.ndarray:
        p = np.array(list(weights.values()))
        return self.rng.choice(np.array(list(weights), object), n, p=p / p.sum())

    def days(self, first: pd.Timestamp, last: pd.Timestamp, n: int) -> np.ndarray:
        days = pd.date_range(first, last)
        weight = np.where(days.day_of_week < 5, 1.0, 0.15)
        return self.rng.choice(days.to_numpy(), n, p=weight / weight.sum())

    def usual_terms(self, drug: np.ndarray) -> np.ndarray:
        terms = self.rng.choice(len(self.terms), len(drug), p=self.term_p)
        own = self.rng.random(len(drug)) < self.profile_share[drug]
        at = np.searchsorted(self.profile_edge, drug[own] + self.rng.uniform(1e-9, 1 - 1e-9, own.sum()))
        terms[own] = self.profile["term"].to_numpy()[at]
        return terms

    def cases(self, primary: np.ndarray, received: np.ndarray) -> Cases:
        rng, n = self.rng, len(primary)
        ids = np.arange(self.next_case, self.next_case + n)
        self.next_case += n
        sex = np.where(rng.random(n) < self.female[primary], "F", "M").astype(object)
        sex[rng.random(n) < 0.21] = ""
        onset = received - (rng.geometric(1 / 60, n)).astype("timedelta64[D]")
        demo = pd.DataFrame(
            {
                "case": ids,
                "version": 1,
                "first": received,
                "latest": received,
                "sex": sex,
                "onset": np.where(rng.random(n) < 0.56, np.datetime64("NaT"), onset),
                "age": np.where(
                    rng.random(n) < 0.40, np.nan, rng.normal(self.mean_age[primary], 15).clip(1, 99).round()
                ),
                "country": self.pick(COUNTRIES, n),
                "reporter": self.pick(REPORTERS, n),
                "sender": np.where(rng.random(n) < 0.8, primary % 400, rng.integers(0, 400, n)),
                **{code: rng.random(n) < p for code, p in OUTCOMES.items()},
            }
        )
        per_case = 1 + rng.negative_binomial(0.4, 0.4 / (0.4 + 3.2), n)
        row = np.repeat(np.arange(n), per_case)
        seq = np.arange(len(row)) - np.repeat(per_case.cumsum() - per_case, per_case) + 1
        role = self.pick({"SS": 30, "C": 69, "I": 1}, len(row))
        role[seq == 1] = "PS"
        name = np.where(seq == 1, primary[row], rng.choice(len(self.drugs), len(row), p=self.co_drug_p))
        drug = pd.DataFrame({"case": ids[row], "seq": seq, "role": role, "drug": name})
        dose_rows = drug[(role != "C") & (rng.random(len(drug)) < 0.2)]
        row = np.repeat(np.arange(n), 1 + rng.negative_binomial(0.7, 0.7 / (0.7 + 2.4), n))
        reac = pd.DataFrame({"case": ids[row], "term": self.usual_terms(primary[row])})
        return Cases(demo, pd.concat([drug, dose_rows], ignore_index=True), reac)

    def follow_ups(self, earlier: Cases, n: int, quarter: pd.Period) -> Cases:
        chosen = earlier.select(self.rng.choice(earlier.demo["case"], n, replace=False))
        chosen.demo["version"] += self.rng.choice([1, 1, 1, 2, 9], n)
        chosen.demo["latest"] = self.days(quarter.start_time, quarter.end_time.normalize(), n)
        recoded = self.rng.random(len(chosen.reac)) < 0.1
        chosen.reac.loc[recoded, "term"] = self.rng.choice(len(self.terms), recoded.sum(), p=self.term_p)
        return chosen


def with_tail(known: pd.Series, more: pd.Series, weight: float) -> pd.Series:
    tail = sorted(set(more) - set(known.index))
    return pd.concat([known.astype(float), pd.Series(weight, index=tail, dtype=float)])
