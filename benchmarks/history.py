"""What PHAROS would have paged in real history, and how many planted stories it finds there.

    python -m benchmarks.history PATH [--from YEAR] [--to YEAR] [--seeds N ...] [--half] [--out PAGES.csv]

PATH is one of two things:
  a folder of VAERS's yearly zips. Its pharos.toml is used; without one, the 40 commonest vaccine types are watched.
  an export of FDA's public dashboard, NAME.csv or NAME.csv.gz, with the settings in NAME.toml beside it.
The years before --from are the baseline. Each seed replays the history again, with invented stories planted in it:
see tools/plant_history.py for VAERS, and tools/plant_waves.py for an export.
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
from typing import NamedTuple

from benchmarks.timing import pharos
from benchmarks.tools import plant_waves
from benchmarks.tools.score_history import rows, score

_HERE = Path(__file__).parent
_PRODUCTS = 40
_BASELINE_YEARS = 2
# FDA's quarterly files begin in this year.
_FAERS_FROM = 2004


class History(NamedTuple):
    files: list[Path]
    settings: str
    events: Path
    first: int
    last: int
    # A tool and its arguments, up to the folder that it writes.
    planter: tuple[object, ...]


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


def vaers(folder: Path, first: int | None, last: int | None, half: bool) -> History:
    years = [int(path.name[:4]) for path in yearly_zips(folder)]
    if len(years) <= (0 if first else _BASELINE_YEARS):
        raise ValueError(f"{folder} needs at least three zips named like 1999VAERSData.zip")
    first, last = first or years[_BASELINE_YEARS], last or years[-1]
    planter = (_HERE / "tools/plant_history.py", *["--half"] * half, folder)
    return History(yearly_zips(folder), portfolio(folder), _HERE / "vaers_events.csv", first, last, planter)


def dashboard(export: Path, first: int | None, last: int | None, half: bool) -> History:
    if half:
        raise ValueError("--half is for VAERS")
    if not (settings := export.with_name(export.name.removesuffix(".gz")).with_suffix(".toml")).exists():
        raise ValueError(f"{export} needs {settings.name} beside it, with the products to watch")
    first, last = first or _FAERS_FROM, last or plant_waves.receipts(plant_waves.rows(export))[-1].year - 1
    planter = (_HERE / "tools/plant_waves.py", export, settings)
    return History([export], settings.read_text("utf-8"), _HERE / "faers_events.csv", first, last, planter)


def planted(history: History, seed: int, folder: Path) -> History:
    words = (*history.planter, folder, "--seed", seed, "--first", history.first, "--last", history.last)
    subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    events = folder / "events.csv"
    return history._replace(files=sorted(set(folder.iterdir()) - {events}), events=events)


def replay(home: Path, history: History) -> dict:
    (home / "pharos.toml").write_text(history.settings, "utf-8")
    pharos(home, "backtest", *history.files, "--from", f"{history.first}-01-01", "--out", "pages.csv")
    return score(rows(home / "pages.csv"), rows(history.events), history.first, history.last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--from", dest="first", type=int, help="default: VAERS's third year, or 2004 for an export")
    parser.add_argument("--to", dest="last", type=int, help="default: VAERS's last year, or an export's last but one")
    parser.add_argument("--seeds", type=int, nargs="+", default=[])
    parser.add_argument("--half", action="store_true", help="in VAERS, plant stories of half the size")
    parser.add_argument("--planted-only", action="store_true", help="skip the real history")
    parser.add_argument("--out", type=Path, help="keep the pages of the real history")
    given = parser.parse_args()
    try:
        read = dashboard if given.path.is_file() else vaers
        history = read(given.path.absolute(), given.first, given.last, given.half)
    except ValueError as error:
        parser.error(str(error))
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        if not given.planted_only:
            found = replay(home, history)
            for event, lead in found["leads"].items():
                when = "never paged" if lead is None else f"{abs(lead)} days {'late' if lead < 0 else 'early'}"
                print(f"{event}: {when}")
            print(f"{history.first}-{history.last}: {found['line']}", flush=True)
            if given.out:
                shutil.copy(home / "pages.csv", given.out)
        for seed in given.seeds:
            leads = replay(home, planted(history, seed, home / "planted"))["leads"]
            missed = [story for story, lead in leads.items() if lead is None or lead < 0]
            in_time = f"Seed {seed}: {len(leads) - len(missed)} of {len(leads)} in time."
            print(in_time, *missed, sep="\n  missed: ", flush=True)


if __name__ == "__main__":
    main()
