"""`pharos backup`, `restore` and `migrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli.common import Json, actor, open_home, print_json, progress_bars, warn

if TYPE_CHECKING:
    from pharos.operations.backup.archive import Contents

app = typer.Typer()


@app.command()
def backup(
    path: Annotated[Path | None, typer.Argument(help="The zip to write, or a folder for a dated one.")] = None,
    as_json: Json = False,
) -> None:
    """Copy all cases, signals, reports, accounts and the audit log into one file."""
    from pharos.operations.backup import transfer

    home = open_home()
    path = path or home.path
    if path.is_dir():
        path /= f"pharos-backup-{home.clock():%Y%m%dT%H%M%SZ}.zip"
    with progress_bars() as progress:
        contents = transfer.backup(home, path, actor(), progress)
    _tell("Backed up", contents, f"to {path}", as_json, path=path)


@app.command()
def restore(path: Annotated[Path, typer.Argument(help="A backup of either engine.")], as_json: Json = False) -> None:
    """Fill an empty home from a backup."""
    from pharos.operations.backup import transfer

    home = open_home()
    with progress_bars() as progress:
        contents = transfer.restore(home, path, actor(), progress)
    _tell("Restored", contents, f"({home.engine.description})", as_json)
    if (saved := home.path / "pharos.toml.restored").exists():
        warn(f"The saved settings name a cluster, so they are in {saved}. Check them, then rename it pharos.toml.")


@app.command()
def migrate(as_json: Json = False) -> None:
    """Copy this home's embedded store into the Elasticsearch cluster that the settings name."""
    from pharos.operations.backup import transfer

    home = open_home()
    with progress_bars() as progress:
        contents = transfer.migrate(home, actor(), progress)
    _tell("Copied", contents, f"to {home.engine.description}. The embedded store is as it was", as_json)


def _tell(verb: str, contents: "Contents", place: str, as_json: bool, **more: object) -> None:
    if as_json:
        print_json(contents.model_dump() | more)
        return
    signals, reports, entries = (contents.records.get(kind, 0) for kind in ("signal", "report", "audit"))
    cases = sum(contents.cases.values())
    print(
        f"{verb} {cases:,} cases (deleted ones included), {signals:,} signals, {reports:,} reports "
        f"and {entries:,} audit entries {place}."
    )
