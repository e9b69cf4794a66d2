"""`pharos duplicates` and `pharos reconcile`."""

from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

from pharos.accounts.rights import local_principal
from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_plain, print_rows, warn
from pharos.common.tables.write import write_table, writer_for
from pharos.common.wording import counted
from pharos.home import Home
from pharos.review import reconciliation
from pharos.review.links import DecideLink, pairs_table, product_named
from pharos.review.typed import day

duplicates = typer.Typer()
_ROWS = 50

Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write all rows: .csv, .parquet or .xlsx.")]
ProductName = Annotated[str | None, typer.Option("--product", help="Only this product.")]
CaseId = Annotated[str, typer.Argument(help="A case's id.")]
OtherSource = Annotated[str | None, typer.Option(help="The other case's source, if several have its id.")]
Why = Annotated[str, typer.Option(help="Why.")]


@duplicates.callback(invoke_without_command=True)
def pairs(context: typer.Context, product: ProductName = None, out: Out = None, json: Json = False) -> None:
    if context.invoked_subcommand:
        return
    table = pairs_table(_opened(out), actor(), product)
    _print_or_write(table, out, json, f"Found {counted(len(table), 'pair')} of cases that are taken for one patient.")


@duplicates.command()
def confirm(
    case: CaseId, other: CaseId, comment: Why = "", source: SourceName = None, other_source: OtherSource = None
) -> None:
    """Record that two cases are one patient. It holds in every signal."""
    _record(DecideLink(case, other, True, comment, source, other_source))


@duplicates.command()
def reject(
    case: CaseId, other: CaseId, comment: Why = "", source: SourceName = None, other_source: OtherSource = None
) -> None:
    """Record that two cases are two patients, even if they share a number."""
    _record(DecideLink(case, other, False, comment, source, other_source))


def reconcile(
    product: ProductName = None,
    source: Annotated[str | None, typer.Option(help="Only this public source.")] = None,
    since: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="First received on or after.")] = None,
    out: Out = None,
    json: Json = False,
) -> None:
    home = _opened(out)
    products = [product_named(home, product)] if product else home.settings.products
    table = reconciliation.reconcile(home, products, actor(), source, day(since) if since else None)
    matched = sum(table["matched"].to_pylist())
    summary = f"{counted(len(table), 'serious case')}: {len(table) - matched:,} without a match, {matched:,} with one."
    printed = ["drug", "source", "case_id", "report_date", "terms", "own_cases", "ground"]
    _print_or_write(table if out or json else table.select(printed), out, json, summary)


def _record(decided: DecideLink) -> None:
    decided.record(open_home(), local_principal())
    print_plain(
        f"Cases {decided.case} and {decided.other} are {'one patient' if decided.same_patient else 'two patients'}."
    )


def _opened(out: Path | None) -> Home:
    """Open the home, and check the output path before the slow work begins."""
    if out:
        writer_for(out)
    home = open_home()
    if not home.sources():
        home.dataset()
    return home


def _print_or_write(table: pa.Table, out: Path | None, json: bool, summary: str) -> None:
    if out:
        write_table(table, out)
    if json:
        return print_json(table.to_pylist())
    if len(table) and not out:
        print_rows(table.slice(0, _ROWS).to_pylist())
        if len(table) > _ROWS:
            warn(f"These are {_ROWS} of {len(table):,} rows. --out FILE writes them all.")
    return print(f"{summary} Wrote {out}." if out else summary)
