#!/usr/bin/env python3
"""Plant invented stories in real VAERS years, to measure what a detector finds amid real noise.

    plant_history.py VAERS_FOLDER OUT_FOLDER --seed 1 --first 1992 --last 2002 [--half]

It copies each <year>VAERSData.zip with some reports added, and writes events.csv for score_history.py. An added
report has the patient and vaccines of a real one, a hospital stay, and a rare, mostly serious term.
  launch    6 cases, spread over the first 300 reports of a product that has them in its first two years
  rise      8 cases in 90 days, in a product with at least three years of reports
  deaths    5 deaths in 30 days, in such a product
With --half they have 3 cases, 4 cases and 3 deaths. A story is due seven days after its last case.
"""

import argparse
import csv
import io
import random
import time
import zipfile
from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path

TABLES = ("DATA", "VAX", "SYMPTOMS")
SERIOUS = ("DIED", "L_THREAT", "HOSPITAL", "X_STAY", "DISABLE")
COMMON = ("Pyrexia", "Vomiting", "Malaise", "Pain", "Asthenia")
NOT_PRODUCTS = {"UNK", "FLUX"}
# Findings and procedures are not conditions.
NOT_CONDITIONS = ("normal", "creased", "positive", "negative", "present", "ectomy", "ostomy", "scan", "gram", "Autopsy")


class History:
    def __init__(self, folder: Path) -> None:
        self.years, self.headers, self.reports = {}, {}, {}
        self.vaccines, self.terms = defaultdict(list), defaultdict(set)
        for path in sorted(folder.glob("*VAERSData.zip")):
            year = int(path.name[:4])
            with zipfile.ZipFile(path) as archive:
                self.years[year] = {table: archive.read(f"{year}VAERS{table}.csv") for table in TABLES}
            for table, content in self.years[year].items():
                reader = csv.DictReader(io.StringIO(content.decode("latin-1"), newline=""))
                self.headers[table] = reader.fieldnames
                for row in reader:
                    self._keep(table, row)
        self.by_product = defaultdict(list)
        for key in sorted(self.reports, key=self.day):
            for product in sorted({row["VAX_TYPE"] for row in self.vaccines[key]} - NOT_PRODUCTS):
                self.by_product[product].append(key)

    def _keep(self, table: str, row: dict) -> None:
        key = row["VAERS_ID"]
        if table == "DATA":
            self.reports[key] = row | {"day": date(*time.strptime(row["RECVDATE"], "%m/%d/%Y")[:3])}
        elif table == "VAX":
            self.vaccines[key].append(row)
        else:
            self.terms[key] |= {row[f"SYMPTOM{n}"] for n in range(1, 6)} - {"", None}

    def day(self, key: str) -> date:
        return self.reports[key]["day"]

    def rare_serious_terms(self) -> list[str]:
        cases, serious = Counter(), Counter()
        for key, row in self.reports.items():
            cases.update(self.terms[key])
            serious.update(self.terms[key] if any(row[column] == "Y" for column in SERIOUS) else ())
        fitting = (term for term, n in cases.items() if 10 <= n <= 80 and serious[term] >= 0.7 * n)
        return sorted(term for term in fitting if not any(word in term for word in NOT_CONDITIONS))


def stories(history: History, first: int, last: int, half: bool, rng: random.Random):
    """Each story's kind, product, and the real reports that its cases are modelled on."""
    established, (launch, rise, deaths) = [], (3, 4, 3) if half else (6, 8, 5)
    for product, keys in sorted(history.by_product.items()):
        # Stray reports precede many a launch by years.
        start = next(
            (n for n in range(len(keys) - 300) if (history.day(keys[n + 20]) - history.day(keys[n])).days < 120), None
        )
        if start is None:
            continue
        begun = history.day(keys[start])
        latest = min(date(last, 12, 20), begun + timedelta(days=730))
        if first <= begun.year and start < 100 and history.day(keys[start + 300]) < latest:
            yield (
                "launch",
                product,
                [rng.choice(keys[start + n : start + n + 50]) for n in range(0, 300, 300 // launch)],
            )
        established.append((product, [key for key in keys if (history.day(key) - begun).days > 3 * 365]))
    for kind, count, days in [("rise", rise, 90)] * 10 + [("deaths", deaths, 30)] * 4:
        for _ in range(1000):
            product, keys = rng.choice(established)
            start = date(first, 1, 1) + timedelta(days=rng.randrange((last - first + 1) * 365 - days - 14))
            within = [key for key in keys if 0 <= (history.day(key) - start).days < days]
            if len(within) >= 3 * count:
                yield kind, product, rng.sample(within, count)
                break


def lines(header: list[str], rows: list[dict]) -> bytes:
    text = io.StringIO()
    csv.DictWriter(text, header, extrasaction="ignore", lineterminator="\r\n").writerows(rows)
    return text.getvalue().encode("latin-1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    for name, default in {"seed": 1, "first": 1992, "last": 2002}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--half", action="store_true", help="stories of half the size")
    args = parser.parse_args()
    history, rng = History(args.source), random.Random(args.seed)
    terms, added, events = history.rare_serious_terms(), defaultdict(list), []
    rng.shuffle(terms)
    ids = iter(rng.sample(range(900_000, 1_000_000), 2000))
    for kind, product, models in stories(history, args.first, args.last, args.half, rng):
        term = terms.pop()
        for model in models:
            key, day, other = {"VAERS_ID": next(ids)}, history.day(model), rng.choice(COMMON)
            given, onset = (day - timedelta(days=n) for n in (rng.randint(20, 60), rng.randint(3, 19)))
            added[day.year, "DATA"].append(
                {column: history.reports[model][column] for column in ("RECVDATE", "STATE", "AGE_YRS", "SEX")}
                | key
                | {"VAX_DATE": f"{given:%m/%d/%Y}", "ONSET_DATE": f"{onset:%m/%d/%Y}", "HOSPITAL": "Y"}
                | {"DIED": "Y" * (kind == "deaths"), "SYMPTOM_TEXT": f"{other}; admitted with {term.lower()}."}
            )
            added[day.year, "VAX"] += [row | key for row in history.vaccines[model]]
            added[day.year, "SYMPTOMS"].append(key | {"SYMPTOM1": term, "SYMPTOM2": other})
        days = sorted(map(history.day, models))
        events.append(["alert", f"{kind} {product} {term}", product, term, days[0], days[-1] + timedelta(days=7)])
    args.out.mkdir(parents=True, exist_ok=True)
    for year, tables in history.years.items():
        with zipfile.ZipFile(args.out / f"{year}VAERSData.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for table, content in tables.items():
                header, _, body = content.partition(b"\n")
                archive.writestr(
                    f"{year}VAERS{table}.csv", header + b"\n" + lines(history.headers[table], added[year, table]) + body
                )
    with (args.out / "events.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["kind", "event", "products", "terms", "since", "due"], *events])
    print(f"{len(events)} stories planted")


if __name__ == "__main__":
    main()
