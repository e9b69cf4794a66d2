"""`pharos screen`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import orjson
import pyarrow as pa
import typer

from pharos.cli.common import Json, SourceName, open_home, terminal, warn
from pharos.common.errors import UsageError
from pharos.common.files import check_ending
from pharos.common.tables.write import write_table, writer_for
from pharos.screen import Request, notes, screen_in_parts
from pharos.screen.display import forest_plot, strongest, write_picture
from pharos.screen.methods import methods as paragraph
from pharos.screen.names import BRAND_ALONE

_ROWS_AT_ONCE = 500_000
_SHOWN_ROWS = 25
_CASES, _MEASURES, _OUTPUT = "Which cases (the background too)", "Measures", "Output"


def _option(name: str, help: str, panel: str | None = None, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, rich_help_panel=panel, metavar=metavar, show_default=False)


def screen(
    context: typer.Context,
    drugs: Annotated[list[str] | None, _option("--drug", "A drug or a class; repeat for more.", None, "NAME")] = None,
    all_drugs: Annotated[bool, _option("--all", "Every ingredient.")] = False,
    brand_only: Annotated[bool, _option("--brand-only", "Count a brand alone, not as its ingredient.")] = False,
    reactions: Annotated[list[str] | None, _option("--reaction", "Only this term or group.", None, "NAME")] = None,
    groups: Annotated[bool, _option("--groups", "Reaction groups instead of terms.")] = False,
    min_cases: Annotated[
        int | None,
        _option("--min-cases", "List pairs with at least so many cases: 3, or 0 with --reaction.", None, "N"),
    ] = None,
    source: SourceName = None,
    since: Annotated[str | None, _option("--since", "First received on or after.", _CASES, "YYYY-MM-DD")] = None,
    until: Annotated[
        str | None,
        typer.Option(
            "--as-of", "--until", help="First received on or before.", rich_help_panel=_CASES, metavar="YYYY-MM-DD"
        ),
    ] = None,
    countries: Annotated[list[str] | None, _option("--country", "Codes or names.", _CASES, "JP,KR")] = None,
    sexes: Annotated[list[str] | None, _option("--sex", "F or M.", _CASES, "CODE")] = None,
    age_groups: Annotated[list[str] | None, _option("--age-group", "child, adult or elderly.", _CASES, "NAME")] = None,
    min_age: Annotated[float | None, _option("--min-age", "At least this old.", _CASES, "YEARS")] = None,
    max_age: Annotated[float | None, _option("--max-age", "At most this old.", _CASES, "YEARS")] = None,
    reporters: Annotated[list[str] | None, _option("--reporter", "MD, PH, HP, LW or CN.", _CASES, "CODE")] = None,
    outcomes: Annotated[list[str] | None, _option("--outcome", "DE, LT, HO, DS, CA, RI or OT.", _CASES, "CODE")] = None,
    indications: Annotated[
        list[str] | None, _option("--indication", "A drug was given for this term or group.", _CASES, "NAME")
    ] = None,
    serious: Annotated[bool | None, _option("--serious/--non-serious", "Only those cases.", _CASES)] = None,
    deduplicate: Annotated[bool, _option("--deduplicate", "One case for each patient.", _CASES)] = False,
    role: Annotated[str, _option("--role", "suspect (default), primary or any.", _CASES, "ROLE")] = "suspect",
    comparators: Annotated[
        list[str] | None, _option("--comparator", "Compare with this drug's cases only.", _MEASURES, "NAME")
    ] = None,
    fisher: Annotated[bool, _option("--fisher", "Add Fisher's exact test and its q-value.", _MEASURES)] = False,
    stratify: Annotated[bool, _option("--stratify", "Stratify EBGM by age, sex and year.", _MEASURES)] = False,
    adjust: Annotated[bool, _option("--adjust", "Add the ROR adjusted for age and sex.", _MEASURES)] = False,
    adjust_for: Annotated[
        list[str] | None, _option("--adjust-for", "Adjust for this co-reported drug too.", _MEASURES, "NAME")
    ] = None,
    together_with: Annotated[
        list[str] | None, _option("--with", "Omega for interaction with this drug.", _MEASURES, "NAME")
    ] = None,
    out: Annotated[Path | None, _option("--out", "Write all rows: .csv, .parquet or .xlsx.", _OUTPUT, "FILE")] = None,
    top: Annotated[int | None, _option("--top", "Only the strongest rows.", _OUTPUT, "N")] = None,
    forest: Annotated[Path | None, _option("--forest", "Draw a forest plot: .svg or .png.", _OUTPUT, "FILE")] = None,
    methods: Annotated[bool, _option("--methods", "Print a methods paragraph for a paper.", _OUTPUT)] = False,
    json: Json = False,
) -> None:
    given = {name: value for name, value in context.params.items() if name in Request.model_fields}
    request = Request.of(**{name: value for name, value in given.items() if value is not None} | {"role": role.lower()})
    _check_output(out, forest, top, omega=bool(together_with))
    home = open_home()
    dataset = home.dataset(source)
    # Millions of scored pairs would fill gigabytes, so a table that is only written is scored a part at a time.
    only_written = out and not (top or forest or json or methods)
    parts = screen_in_parts(dataset, home.settings, request, _ROWS_AT_ONCE if only_written else None)
    whole = next(parts)
    table = strongest(whole, top) if top else whole
    sizes = [len(table)]
    for note in notes(whole):
        warn(note.replace("set brand_only", "add --brand-only") if note == BRAND_ALONE else note)
    if out:
        # Programs read the CSV by its columns, so its notes go to stderr alone.
        about = {"Notes": " ".join(notes(whole))} if out.suffix.lower() != ".csv" else {}
        write_table(table, out, {name: text for name, text in about.items() if text}, more=_sized(parts, sizes))
    if forest:
        write_picture(forest_plot(table), forest)
    if json:
        _print_rows(table)
    elif out:
        print(f"Wrote {sum(sizes):,} rows to {out}.")
    else:
        _show(whole, top or _SHOWN_ROWS, request.fewest_cases, f"Source {dataset.source.id}", dataset.source.cutoff)
    if methods:
        print(f"\n{paragraph(dataset, home.settings, request, whole)}", file=sys.stderr if json else sys.stdout)


def _sized(parts: Iterable[pa.Table], sizes: list[int]) -> Iterator[pa.Table]:
    for part in parts:
        sizes.append(len(part))
        yield part


def _check_output(out: Path | None, forest: Path | None, top: int | None, omega: bool) -> None:
    """Check this first, since the screen may take long."""
    if out:
        writer_for(out)
    if forest:
        check_ending(forest, (".svg", ".png"))
    if forest and omega:
        raise UsageError("A forest plot shows odds ratios, which --with does not give.")
    if top is not None and top < 1:
        raise UsageError("--top must be 1 or more.")


def _show(table: pa.Table, rows: int, min_cases: int, source: str, cutoff: object) -> None:
    from pharos.cli.screen_views import terminal_table

    data = f"{source}, with data to {cutoff}." if cutoff else f"{source}."
    if not len(table):
        print(f"No pair has {max(min_cases, 1)} or more cases. {data}")
        return
    console = terminal()
    console.print(terminal_table(strongest(table, rows), console.width))
    more = f"The strongest {rows:,} of {len(table):,} pairs; --out FILE writes them all. " if len(table) > rows else ""
    console.print(f"\n{more}{data}", style="dim")


def _print_rows(table: pa.Table) -> None:
    """One JSON list, a batch at a time: as Python objects, millions of rows would fill the memory."""
    print("[", end="")
    for number, batch in enumerate(each for each in table.to_batches(10_000) if len(each)):
        print("," if number else "", b",\n".join(map(orjson.dumps, batch.to_pylist())).decode(), sep="\n", end="")
    print("\n]")
