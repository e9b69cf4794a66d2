"""`pharos backup`, `restore` and `migrate`."""

from pathlib import Path
from typing import Annotated

import typer

from pharos.cli.common import Json, actor, open_home, print_json, progress_bars, warn
from pharos.common.errors import UsageError
from pharos.operations.backup import transfer
from pharos.operations.backup.archive import BackupContents
from pharos.operations.backup.recovery import recover_cases


def backup(
    path: Annotated[Path | None, typer.Argument(help="The zip to write, or a folder for a dated one.")] = None,
    as_json: Json = False,
) -> None:
    home = open_home()
    path = path or home.path
    if path.is_dir():
        path /= f"pharos-backup-{home.clock():%Y%m%dT%H%M%SZ}.zip"
    with progress_bars() as progress:
        contents = transfer.backup(home, path, actor(), progress)
    _print_contents("Backed up", contents, f"to {path}", as_json, path=path)


def restore(
    path: Annotated[Path | None, typer.Argument(help="A backup of either engine.")] = None,
    cases: Annotated[
        bool, typer.Option("--cases", help="Replace only this home's damaged cases, and keep all its records.")
    ] = False,
    as_json: Json = False,
) -> None:
    if cases:
        _recover(path, as_json)
        return
    if not path:
        raise UsageError("Name the backup to restore.")
    home = open_home()
    with progress_bars() as progress:
        contents = transfer.restore(home, path, actor(), progress)
    _print_contents("Restored", contents, f"({home.engine.description})", as_json)
    warn("Any messages that were owed at the backup are held. Unless this is a trial, run `pharos tick --release`.")
    if (saved := home.path / "pharos.toml.restored").exists():
        warn(f"The saved settings name a cluster, so they are in {saved}. Check them, then rename it pharos.toml.")


def migrate(as_json: Json = False) -> None:
    home = open_home()
    with progress_bars() as progress:
        contents = transfer.migrate(home, actor(), progress)
    _print_contents(
        "Copied", contents, f"to {home.engine.description}. The embedded store is kept, and no longer used", as_json
    )


def _recover(path: Path | None, as_json: bool) -> None:
    home = open_home()
    with progress_bars() as progress:
        sources = recover_cases(home, path, actor(), progress)
    found = {each.id: {"cases": each.cases, "ingest_again": [e.name for e in each.unfinished]} for each in sources}
    if as_json:
        print_json(found)
        return
    for source in sources:
        print(
            f"Source {source.id} now holds {source.cases:,} cases. What was left is in {home.data_folder / 'damaged'}."
        )
        if source.unfinished:
            print("Runs wait until these are ingested again, or given up with `pharos ingest --abandon`:")
            print(*(f"  {extract.name}" for extract in source.unfinished), sep="\n")


def _print_contents(verb: str, contents: BackupContents, place: str, as_json: bool, **more: object) -> None:
    if as_json:
        print_json(contents.model_dump() | more)
        return
    signals, reports, entries = (contents.records.get(kind, 0) for kind in ("signal", "report", "audit"))
    cases = sum(contents.cases.values())
    print(
        f"{verb} {cases:,} cases (deleted ones included), {signals:,} signals, {reports:,} reports "
        f"and {entries:,} audit entries {place}."
    )
