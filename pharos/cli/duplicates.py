"""`pharos duplicates` and `pharos reconcile`."""

from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_plain, print_rows, warn
from pharos.common.tables.write import write_table, writer_for
from pharos.common.wording import counted
from pharos.home import Home
from pharos.review import reconciliation
from pharos.review.case_states import find_case
from pharos.review.links import decide_link, pairs_table, product_named
from pharos.review.typed import day

duplicates = typer.Typer()
_ROWS = 50

Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write all rows: .csv, .parquet or .xlsx.")]
ProductName = Annotated[str | None, typer.Option("--product", help="Only this product.")]
CaseId = Annotated[str, typer.Argument(help="A case's id.")]
OtherSource = Annotated[str | None, typer.Option(help="The other case's source, if several have its id.")]
Comment = Annotated[str, typer.Option(help="Why.")]


@duplicates.callback(invoke_without_command=True)
def pairs(context: typer.Context, product: ProductName = None, out: Out = None, json: Json = False) -> None:
    if context.invoked_subcommand:
        return
    home = _opened(out)
    table = pairs_table(home, actor(), product_named(home, product) if product else None)
    _give(table, out, json, f"Found {counted(len(table), 'pair')} of cases that are taken for one patient.")


@duplicates.command()
def confirm(
    case: CaseId, other: CaseId, comment: Comment = "", source: SourceName = None, other_source: OtherSource = None
) -> None:
    """Record that two cases are one patient. It holds in every signal."""
    _decide(True, case, source, other, other_source, comment)


@duplicates.command()
def reject(
    case: CaseId, other: CaseId, comment: Comment = "", source: SourceName = None, other_source: OtherSource = None
) -> None:
    """Record that two cases are two patients, even if they share a number."""
    _decide(False, case, source, other, other_source, comment)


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
    _give(table if out or json else table.select(printed), out, json, summary)


def _decide(same: bool, case: str, source: str | None, other: str, other_source: str | None, comment: str) -> None:
    home = open_home()
    decide_link(home, find_case(home, case, source), find_case(home, other, other_source), same, actor(), comment)
    print_plain(f"Cases {case} and {other} are {'one patient' if same else 'two patients'}.")


def _opened(out: Path | None) -> Home:
    """Open the home, and check the output path before the slow work begins."""
    if out:
        writer_for(out)
    home = open_home()
    if not home.sources():
        home.dataset()
    return home


def _give(table: pa.Table, out: Path | None, json: bool, summary: str) -> None:
    if out:
        write_table(table, out)
    if json:
        return print_json(table.to_pylist())
    if len(table) and not out:
        print_rows(table.slice(0, _ROWS).to_pylist())
        if len(table) > _ROWS:
            warn(f"These are {_ROWS} of {len(table):,} rows. --out FILE writes them all.")
    return print(f"{summary} Wrote {out}." if out else summary)
