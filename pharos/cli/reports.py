"""`pharos report` drafts a document; `pharos reports` works with the stored ones."""

import warnings
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli import writing
from pharos.cli.common import Json, SourceName, actor, print_json, print_plain, print_rows, warn
from pharos.cli.writing import ReportId, as_listed, open_reports, show
from pharos.common.errors import UsageError
from pharos.common.files import check_ending

if TYPE_CHECKING:
    from pharos.operations.reports import Reports

app = typer.Typer()
stored = typer.Typer(help="List, write, export and submit the stored drafts.", no_args_is_help=True)
stored.add_typer(writing.app)
app.add_typer(stored, name="reports")

_FILES, _LISTINGS = (".pdf", ".docx"), (".xlsx", ".csv")

SignalId = Annotated[str | None, typer.Option("--signal", metavar="ID", help="A signal.")]
ProductName = Annotated[str | None, typer.Option("--product", metavar="NAME", help="A product.")]


class Kind(StrEnum):
    MEDWATCH = "medwatch"
    CIOMS = "cioms"
    PSUR = "psur"
    ASSESSMENT = "assessment"
    SUMMARY = "summary"


_NEEDS = {
    Kind.MEDWATCH: ("--case", "--signal"),
    Kind.CIOMS: ("--case", "--signal"),
    Kind.PSUR: ("--product", "--signal"),
    Kind.ASSESSMENT: ("--signal",),
    Kind.SUMMARY: ("--signal",),
}


@app.command()
def report(
    kind: Annotated[Kind, typer.Argument(case_sensitive=False, help="The document.")],
    out: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A .pdf or .docx; or .xlsx or .csv for a signal's line listing. Repeatable."),
    ] = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="A case, for one form.")] = None,
    signal_id: SignalId = None,
    product: ProductName = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A PSUR's first day.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A PSUR's data lock point.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="The most forms for a signal.")] = 100,
    source: SourceName = None,
    as_json: Json = False,
) -> None:
    """Draft a MedWatch 3500A, CIOMS I, PSUR, signal assessment or summary, store it, and write it to a file."""
    given = {"--case": case, "--signal": signal_id, "--product": product}
    if not any(given[option] for option in _NEEDS[kind]):
        hint = " `pharos signals list` shows the ids." if _NEEDS[kind][-1] == "--signal" and not case else ""
        raise UsageError(f"`report {kind}` needs {' or '.join(_NEEDS[kind])}.{hint}")
    if case and "--case" not in _NEEDS[kind]:
        raise UsageError("--case is for `report medwatch` and `report cioms`.")
    if (since or until) and kind != Kind.PSUR:
        raise UsageError("--since and --until are for `report psur`.")
    _check_endings(out or [], _FILES + _LISTINGS if signal_id else _FILES)

    reports = open_reports()
    drafted = reports.draft(
        kind.value,
        signal=signal_id,
        case=case,
        product=product,
        source=source,
        since=since and since.date(),
        until=until and until.date(),
        limit=limit,
    )
    for path in out or []:
        if signal_id and path.suffix.lower() in _LISTINGS:
            reports.export_listing(signal_id, path)
        else:
            _write(reports, drafted.id, path)
    show(drafted, as_json, out or [])


@stored.command("list")
def list_reports(
    words: Annotated[
        list[str] | None, typer.Argument(help="To look for: a reaction, a case, a person, a state.")
    ] = None,
    signal_id: SignalId = None,
    product: ProductName = None,
    as_json: Json = False,
) -> None:
    """Every version of every draft, the newest first."""
    found = open_reports().find(" ".join(words or []), signal=signal_id, product=product)
    if as_json:
        print_json([as_listed(each) for each in found])
    elif not found:
        print("No report fits." if words else "No reports. Draft one with `pharos report`.")
    else:
        print_rows([{"report": r.id, "state": r.state, "data_to": r.data_to, "title": r.caption} for r in found])


@stored.command()
def waiting(as_json: Json = False) -> None:
    """The reports that wait for you: to approve, revise, confirm, complete or submit."""
    found = open_reports().waiting()
    if as_json:
        print_json([vars(each) | {"report": as_listed(each.report)} for each in found])
        return
    lines = [f"{each.report.id}, to {each.task}: {each.report.caption}\n  {each.note}" for each in found]
    print_plain(*lines or [f"No report waits for {actor()}."])


@stored.command()
def export(
    report_id: ReportId,
    out: Annotated[list[Path], typer.Option(metavar="FILE", help="A .pdf or .docx. Repeatable.")],
    as_json: Json = False,
) -> None:
    """Write a stored version to a file, with its signatures."""
    _check_endings(out, _FILES)
    reports = open_reports()
    found = reports.get(report_id)
    for path in out:
        _write(reports, found.id, path)
    show(found, as_json, out)


@stored.command()
def redraft(report_id: ReportId, as_json: Json = False) -> None:
    """Draft a report again from today's data and reviews. Its text stays, and a submission is withdrawn."""
    show(open_reports().redraft(report_id), as_json)


@stored.command()
def submit(report_id: ReportId, as_json: Json = False) -> None:
    """Ask for approval. An approver signs in the console, with a password."""
    show(open_reports().submit(report_id), as_json)


@stored.command()
def discard(
    report_id: ReportId,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the trail.")] = "",
    as_json: Json = False,
) -> None:
    """Give up a draft. The version that was last approved counts again."""
    show(open_reports().discard(report_id, reason), as_json)


@stored.command("return")
def send_back(
    report_id: ReportId,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What must change. The writers see it.")],
    as_json: Json = False,
) -> None:
    """Send a submitted report back to its writers."""
    show(open_reports().send_back(report_id, reason), as_json)


def _check_endings(paths: list[Path], endings: tuple[str, ...]) -> None:
    for path in paths:
        check_ending(path, endings)


def _write(reports: "Reports", report_id: str, path: Path) -> None:
    with warnings.catch_warnings(record=True) as noted:
        reports.export(report_id, path)
    for each in noted:
        warn(f"{path}: {each.message}")
