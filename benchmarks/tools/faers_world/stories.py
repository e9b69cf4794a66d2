"""The watched products, and the signals and decoys that are planted in them."""

import numpy as np
import pandas as pd

from faers_world.world import LAST_QUARTER, OUTCOMES, Cases, World


def choose_portfolio(world: World) -> np.ndarray:
    """Sixty drugs, busiest first, whose one-word names no salt or combination name repeats."""
    words = pd.Series(world.drugs).str.findall("[A-Z]+").explode().value_counts()
    plain = [
        i
        for i in np.argsort(-world.drug_p, kind="stable")
        if world.drugs[i].isalpha() and words.get(world.drugs[i]) == 1
    ][2:302]
    return np.array(plain)[np.sort(world.rng.choice(len(plain), 60, replace=False))]


def scenario(world: World, portfolio: np.ndarray, reports: int) -> tuple[list[Cases], list[dict]]:
    """One story per drug: thirty that a safety officer must hear of, twenty that must wake nobody."""
    rng, end = world.rng, LAST_QUARTER.end_time.normalize()
    parts, stories = [], []

    def rare(drug: int, terms: np.ndarray, at_most: float = 0.5) -> np.ndarray:
        usual = world.profile.loc[world.profile["drug"] == drug, "term"]
        expected = reports * world.drug_p[drug] * 3.4 * world.term_p[terms]
        return terms[(expected < at_most) & ~np.isin(terms, usual)]

    def grave_term(drug: int, at_most: float = 0.5) -> np.ndarray:
        terms = rare(drug, world.grave, at_most)
        return rng.choice(terms, 1, p=world.term_p[terms] / world.term_p[terms].sum())

    def add(kind: str, real: bool, drug: int, terms: np.ndarray, n: int, days: int, **extra: str) -> Cases:
        first = end - pd.Timedelta(days=days - 1)
        made = world.cases(np.full(n, drug), world.days(first, end, n))
        if len(terms):
            lead = made.reac.index[~made.reac["case"].duplicated()]
            made.reac.loc[lead, "term"] = np.resize(terms, n)
            made.demo["HO"] = rng.random(n) < 0.8
            made.demo["OT"] = True
            made.demo["reporter"] = world.pick({"MD": 5, "PH": 1, "HP": 2, "CN": 2}, n)
        parts.append(made)
        stories.append(
            {
                "kind": kind,
                "real": real,
                "drug": world.drugs[drug],
                "cases": n,
                "reactions": list(world.terms[terms]),
                "from": str(first.date()),
                **extra,
            }
        )
        return made

    busy, others = list(portfolio[:12]), list(rng.permutation(portfolio[12:]))
    for drug in busy:
        add("buried", True, drug, grave_term(drug, 1.5), int(rng.integers(10, 21)), 60)
    for _ in range(8):
        drug = others.pop()
        made = add("surge", True, drug, grave_term(drug), int(rng.integers(20, 51)), 7)
        made.demo["country"] = world.pick({"JP": 5, "KR": 3, "IN": 2}, len(made.demo))
    for _ in range(5):
        drug = others.pop()
        add("faint", True, drug, grave_term(drug, 0.2), int(rng.integers(5, 8)), 90)
    for _ in range(5):
        drug = others.pop()
        group = str(rng.choice([g for g, t in world.groups.items() if len(rare(drug, t)) >= 8]))
        terms = rare(drug, world.groups[group])
        add("spread", True, drug, terms[np.argsort(-world.term_p[terms], kind="stable")[:8]], 16, 60, group=group)
    for _ in range(5):
        drug = others.pop()
        made = add("lawsuit", False, drug, grave_term(drug), int(rng.integers(20, 80)), 14)
        made.demo[["reporter", "country", "sender"]] = ["LW", "US", drug % 400]
        drug = others.pop()
        add("indication", False, drug, world.indication[[drug]], int(rng.integers(15, 40)), 60)
        drug = others.pop()
        add("batch", False, drug, np.array([], int), max(15, int(reports * world.drug_p[drug] * 0.5)), 3)
        drug = others.pop()
        made = add("copies", False, drug, grave_term(drug), int(rng.integers(6, 12)), 30)
        ids = made.demo["case"].to_numpy()
        for column in ["country", *OUTCOMES]:
            made.demo[column] = made.demo[column].iloc[0]
        made.demo[["age", "sex", "onset"]] = [
            float(rng.integers(20, 80)),
            "F",
            end - pd.Timedelta(days=int(rng.integers(40, 90))),
        ]
        made.demo["sender"] = rng.choice(400, len(ids), replace=False)
        made.drug, made.reac = (
            pd.concat([t[t["case"] == ids[0]].assign(case=i) for i in ids]) for t in (made.drug, made.reac)
        )
    return parts, stories
