"""What PHAROS would have paged in real history, and how many planted stories it finds there.

    python -m benchmarks.history FOLDER [--from YEAR] [--seeds N ...] [--out PAGES.csv]

FOLDER holds VAERS's yearly zips. Its pharos.toml is used; without one, the 40 commonest vaccine types are watched.
The years before --from are the baseline. Each seed replays the history again, with invented stories planted in it.
"""

import argparse
import csv
import io
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

from benchmarks.timing import pharos
from benchmarks.tools.score_history import rows, score

_HERE = Path(__file__).parent
_PRODUCTS = 40
_BASELINE_YEARS = 2


def yearly_zips(folder: Path) -> list[Path]:
    return sorted(folder.absolute().glob("[0-9][0-9][0-9][0-9]VAERSData.zip"))


def portfolio(folder: Path) -> str:
    if (own := folder / "pharos.toml").exists():
        return own.read_text("utf-8")
    given = Counter[str]()
    for path in yearly_zips(folder):
        with zipfile.ZipFile(path) as archive, archive.open(f"{path.name[:4]}VAERSVAX.csv") as table:
            given.update(row["VAX_TYPE"] for row in csv.DictReader(io.TextIOWrapper(table, "latin-1", newline="")))
    names = [name for name, _ in given.most_common() if name != "UNK"][:_PRODUCTS]
    return "".join(f'[[products]]\nname = "{name}"\n' for name in sorted(names))


def replay(home: Path, folder: Path, events: Path, first: int, last: int) -> dict:
    pharos(home, "backtest", *yearly_zips(folder), "--from", f"{first}-01-01", "--out", "pages.csv")
    return score(rows(home / "pages.csv"), rows(events), first, last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--from", dest="first", type=int, help="default: the third year")
    parser.add_argument("--seeds", type=int, nargs="+", default=[])
    parser.add_argument("--out", type=Path, help="keep the pages of the real history")
    given = parser.parse_args()
    years = [int(path.name[:4]) for path in yearly_zips(given.folder)]
    if len(years) <= (0 if given.first else _BASELINE_YEARS):
        parser.error(f"{given.folder} needs at least three zips named like 1999VAERSData.zip")
    first, last = given.first or years[_BASELINE_YEARS], years[-1]
    with tempfile.TemporaryDirectory() as scratch:
        home, planted = Path(scratch), Path(scratch, "planted")
        (home / "pharos.toml").write_text(portfolio(given.folder), "utf-8")
        found = replay(home, given.folder, _HERE / "vaers_events.csv", first, last)
        for event, lead in found["leads"].items():
            print(f"{event}:", "never paged" if lead is None else f"{abs(lead)} days {'late' if lead < 0 else 'early'}")
        print(f"{first}-{last}: {found['line']}", flush=True)
        if given.out:
            shutil.copy(home / "pages.csv", given.out)
        for seed in given.seeds:
            words = (given.folder, planted, "--seed", seed, "--first", first, "--last", last)
            planter = [sys.executable, _HERE / "tools/plant_history.py", *map(str, words)]
            subprocess.run(planter, check=True, stdout=subprocess.DEVNULL)
            leads = replay(home, planted, planted / "events.csv", first, last)["leads"]
            missed = [story for story, lead in leads.items() if lead is None or lead < 0]
            print(f"Seed {seed}: {len(leads) - len(missed)} of {len(leads)} in time.", *missed, sep="\n  missed: ")


if __name__ == "__main__":
    main()
