#!/usr/bin/env python3
"""Plant a grave reaction inside each wave of reports in an export of FDA's dashboard, such as lawsuits bring.

    plant_waves.py EXPORT.csv[.gz] PHAROS.toml OUT_FOLDER --seed 1 --first 2004 --last 2018

It writes export.csv with some cases added, and events.csv for score_history.py. A wave is a watched product's busiest
120 days, if they hold at least 300 cases and five times its average. Seven doctors then report one grave reaction that
the product never had, a week apart. The seed picks the reaction and the first day. A story is due seven days after its
last case.
"""

import argparse
import csv
import gzip
import itertools
import random
import time
import tomllib
from bisect import bisect_left
from datetime import date, timedelta
from pathlib import Path

RECEIVED, DRUGS = "Initial FDA Received Date", "Suspect Product Active Ingredients"
SPELL, WEEK = timedelta(days=120), timedelta(days=7)
LEAST_CASES, LEAST_RATIO, PLANTED = 300, 5, 7
GRAVE_TERMS = (
    *("Agranulocytosis", "Aplastic Anaemia", "Hepatic Failure", "Hepatic Necrosis", "Myocardial Infarction"),
    *("Myocarditis", "Pancreatitis Acute", "Rhabdomyolysis", "Toxic Epidermal Necrolysis"),
)


def rows(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def receipts(cases: list[dict]) -> list[date]:
    return sorted(date(*time.strptime(case[RECEIVED], "%d-%b-%Y")[:3]) for case in cases if case[RECEIVED] != "-")


def wave(days: list[date], first: int, last: int) -> list[date]:
    """The receipts in the busiest spell of these years, or none if that is no wave."""
    days = [day for day in days if first <= day.year <= last]
    spans = ((n, bisect_left(days, day + SPELL)) for n, day in enumerate(days))
    start, end = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    average = len(days) * SPELL.days / (365 * (last - first + 1))
    return days[start:end] if end - start >= max(LEAST_CASES, LEAST_RATIO * average) else []


def invented(product: str, term: str, day: date, case_id: int, rng: random.Random) -> dict:
    received = f"{day:%d-%b-%Y}".upper()
    return {
        "Case ID": case_id,
        DRUGS: product,
        "Reactions": term,
        "Serious": "Serious",
        "Outcomes": "Hospitalized",
        "Sex": rng.choice(["Male", "Female"]),
        "Patient Age": f"{rng.randrange(25, 80)} YR",
        RECEIVED: received,
        "Latest FDA Received Date": received,
        "Case Priority": "Expedited",
        "Sender": f"Sender {case_id}",
        "Reporter Type": "Healthcare Professional",
        "Country where Event occurred": rng.choice(["US", "FR", "DE"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("export", "settings", "out"):
        parser.add_argument(name, type=Path)
    for name, default in {"seed": 1, "first": 2004, "last": 2018}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    cases, rng, ids, added, events = rows(args.export), random.Random(args.seed), itertools.count(99_000_000), [], []
    for product in (each["name"] for each in tomllib.loads(args.settings.read_text("utf-8"))["products"]):
        own = [case for case in cases if product.lower() in case[DRUGS].lower()]
        had = {term.lower() for case in own for term in case["Reactions"].split(";")}
        terms = [term for term in GRAVE_TERMS if term.lower() not in had]
        if not (terms and (days := wave(receipts(own), args.first, args.last))):
            continue
        # It starts with one of the wave's own cases, and ends within the wave and the years that are scored.
        latest = min(days[0] + SPELL + WEEK, date(args.last, 12, 31)) - PLANTED * WEEK
        start, term = rng.choice([day for day in days if day <= latest] or [latest]), rng.choice(terms)
        added += [invented(product, term, start + n * WEEK, next(ids), rng) for n in range(PLANTED)]
        events.append(["alert", f"wave {product} {term}", product, term, start, start + PLANTED * WEEK])
    args.out.mkdir(parents=True, exist_ok=True)
    with (args.out / "export.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(cases[0]), restval="-")
        writer.writeheader()
        writer.writerows(cases + added)
    with (args.out / "events.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["kind", "event", "products", "terms", "since", "due"], *events])
    print(f"{len(events)} stories planted")


if __name__ == "__main__":
    main()
