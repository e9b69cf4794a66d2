"""`pharos report` drafts a document; `pharos reports` works with the stored ones."""

import warnings
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_rows, terminal, warn
from pharos.common.errors import UsageError
from pharos.common.files import check_ending, replacing
from pharos.common.wording import product_key

if TYPE_CHECKING:
    from pharos.documents.drafts import CaseForm
    from pharos.home import Home
    from pharos.records.draft import Draft
    from pharos.records.signal import Signal

app = typer.Typer()
stored = typer.Typer(help="List, export and submit the stored drafts.", no_args_is_help=True)
app.add_typer(stored, name="reports")

_FILES, _LISTINGS = (".pdf", ".docx"), (".xlsx", ".csv")
_UNLISTED = {"content", "pending_audit", "unlogged"}

SignalId = Annotated[str | None, typer.Option("--signal", metavar="ID", help="A signal.")]
ProductName = Annotated[str | None, typer.Option("--product", metavar="NAME", help="A product.")]
ReportId = Annotated[str, typer.Argument(metavar="ID", help="As in `reports list`.")]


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

    from pharos.agents import scribe
    from pharos.common.tables.write import write_table

    home, who = open_home(), actor()
    signal = _signal(home, signal_id, product, source) if signal_id else None
    if signal:
        product, source = signal.drug, signal.source
    if kind == Kind.PSUR:
        drafted = scribe.psur(home, product or "", who, source, since and since.date(), until and until.date())
    elif kind in (Kind.MEDWATCH, Kind.CIOMS):
        form: CaseForm = "medwatch" if kind == Kind.MEDWATCH else "cioms"
        if signal and not case:
            drafted = scribe.signal_forms(home, form, signal, who, limit)
        else:
            drafted = scribe.case_form(home, form, case or "", who, source, product)
    else:
        assert signal
        drafted = (scribe.assessment if kind == Kind.ASSESSMENT else scribe.summary)(home, signal, who)
    for path in out or []:
        if signal and path.suffix.lower() in _LISTINGS:
            write_table(scribe.line_listing(home, signal, who), path)
        else:
            _write(home, drafted, path)
    _show(drafted, out or [], as_json)


@stored.command("list")
def list_reports(signal_id: SignalId = None, product: ProductName = None, as_json: Json = False) -> None:
    """Every version of every draft, the newest first."""
    from pharos.documents.store import reports

    where = {"signal_id": signal_id, "drug": product}
    found = reports(open_home(), **{field: product_key(value) for field, value in where.items() if value})
    if as_json:
        print_json([each.model_dump(exclude=_UNLISTED) for each in found])
    elif not found:
        print("No reports. Draft one with `pharos report`.")
    else:
        print_rows([{"report": r.id, "state": r.state, "data_to": r.cutoff, "title": r.title} for r in found])


@stored.command()
def export(
    report_id: ReportId,
    out: Annotated[list[Path], typer.Option(metavar="FILE", help="A .pdf or .docx. Repeatable.")],
    as_json: Json = False,
) -> None:
    """Write a stored version to a file, with its signatures."""
    from pharos.records.draft import Draft

    _check_endings(out, _FILES)
    home = open_home()
    found = home.records.require(Draft, _spelt(report_id))
    for path in out:
        _write(home, found, path)
    _show(found, out, as_json)


@stored.command()
def submit(report_id: ReportId, as_json: Json = False) -> None:
    """Ask for approval. An approver signs in the console, with a password."""
    from pharos.documents import approval

    _show(approval.submit(open_home(), _spelt(report_id), actor()), [], as_json)


def _spelt(report_id: str) -> str:
    return report_id.strip().upper().replace("-V", "-v")


def _check_endings(paths: list[Path], endings: tuple[str, ...]) -> None:
    for path in paths:
        check_ending(path, endings)


def _signal(home: "Home", signal_id: str, product: str | None, source: str | None) -> "Signal":
    from pharos.records.signal import Signal

    signal = home.records.require(Signal, signal_id.strip().upper())
    if product_key(product or signal.drug) != signal.drug or (source or signal.source).lower() != signal.source:
        raise UsageError(f"{signal.id} is about {signal.drug} in source {signal.source}.")
    return signal


def _write(home: "Home", report: "Draft", path: Path) -> None:
    from pharos.documents.render import render

    with replacing(path) as scratch, warnings.catch_warnings(record=True) as noted:
        scratch.write_bytes(render(home, report, "pdf" if path.suffix.lower() == ".pdf" else "docx", actor()))
    for each in noted:
        warn(f"{path}: {each.message}")


def _show(report: "Draft", files: list[Path], as_json: bool) -> None:
    if as_json:
        print_json(report.model_dump(exclude=_UNLISTED) | {"files": files})
        return
    lines = [f"{report.id} ({report.state}): {report.title}", *(f"Wrote {path}" for path in files)]
    terminal().print("\n".join(lines), soft_wrap=True)
