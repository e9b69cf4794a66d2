#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["numpy", "pandas", "pyarrow"]
# ///
"""Write synthetic FAERS quarterly zips, with the right answers beside them.

    make_faers.py OUT [--quarters 4] [--reports 400000] [--seed 1] [--data FOLDER]

Drug and reaction frequencies, and each drug's standing associations, come from real 2025Q4-2026Q1
counts; table sizes and missing values follow FDA's own 2025Q2 figures. Every patient is invented.
The last quarter (2026Q2) also holds planted signals and decoys for a 60-product portfolio.

OUT/truth.json    cases, portfolio, planted signals, decoys, standing associations of the portfolio
OUT/counts.csv    exact case counts for every portfolio pair: latest version of each case, deleted
                  cases gone, suspect drugs only (PS, SS, I), suspected duplicates still counted
OUT/pharos.toml   the portfolio

The frequencies are in three public files, which must be in the data folder:

tables/faers_2025q4_2026q1_pairs.csv.gz   pair counts from github.com/Machine-Geist/faers-signal-detection (MIT)
vocab/drugsatfda_products.txt             Products.txt of FDA's Drugs@FDA data files
vocab/fda_medical_queries.csv             FDA's Medical Queries, as in github.com/yh202109/mtbp3
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from faers_world.stories import choose_portfolio, scenario
from faers_world.world import LAST_QUARTER, PAIRS, PRODUCTS, QUERIES, World, join
from faers_world.writing import tally, write_quarter, write_truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--quarters", type=int, default=4, choices=range(1, 51), metavar="1-50")
    parser.add_argument("--reports", type=int, default=400_000, help="rows in each quarter's DEMO file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[3] / "shared/data")
    args = parser.parse_args()
    if absent := [name for name in (PAIRS, PRODUCTS, QUERIES) if not (args.data / name).exists()]:
        parser.error(f"{args.data} lacks {', '.join(absent)}. --help says where each comes from")
    args.out.mkdir(parents=True, exist_ok=True)
    world = World(args.seed, args.data)
    portfolio = choose_portfolio(world)
    tallies, stories, earlier = [], [], None
    for quarter in pd.period_range(end=LAST_QUARTER, periods=args.quarters):
        updates = int(args.reports * 0.17) if earlier else 0
        n = args.reports - updates
        parts = [
            world.cases(
                world.rng.choice(len(world.drugs), n, p=world.drift()),
                world.days(quarter.start_time, quarter.end_time.normalize(), n),
            )
        ]
        deleted = np.array([], int)
        if earlier:
            parts.append(world.follow_ups(earlier, updates, quarter))
            untouched = earlier.select(parts[-1].demo["case"].to_numpy(), keep=False)
            deleted = np.sort(world.rng.choice(untouched.demo["case"], args.reports // 100, replace=False))
            tallies.append(tally(world, untouched.select(deleted, keep=False), portfolio))
        if quarter == LAST_QUARTER:
            planted, stories = scenario(world, portfolio, args.reports)
            parts += planted
        earlier = join(parts)
        write_quarter(world, quarter, earlier, deleted, args.out)
    write_truth(world, [*tallies, tally(world, earlier, portfolio)], portfolio, stories, args.out)


if __name__ == "__main__":
    main()
