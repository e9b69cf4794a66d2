"""`pharos report` drafts a document; `pharos reports` works with the stored ones."""

import warnings
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_plain, print_rows, warn
from pharos.common.errors import InputError, UsageError
from pharos.common.files import check_ending
from pharos.common.wording import counted, moment
from pharos.documents.sections import Section, describe_edit
from pharos.documents.store import document_of
from pharos.operations.reports import Reports
from pharos.records.draft import Draft
from pharos.review.typed import choice

reports = typer.Typer(no_args_is_help=True)

_FILES, _LISTINGS = (".pdf", ".docx"), (".xlsx", ".csv")

SignalOption = Annotated[str | None, typer.Option("--signal", metavar="ID", help="A signal.")]
ProductName = Annotated[str | None, typer.Option("--product", metavar="NAME", help="A product.")]
ReportId = Annotated[
    str, typer.Argument(metavar="ID", help="As in `reports list`. Without its -v2, the current version.")
]
SectionKeys = Annotated[
    list[str] | None, typer.Argument(metavar="[SECTION]...", help="Keys, as in `reports sections`.")
]
Rest = Annotated[bool, typer.Option("--rest", help="All the sections that need it, conclusions aside.")]

_SECTION = ("key", "title", "prompt", "conclusion", "state", "figures", "boxes", "written", "history")


class Mark(StrEnum):
    UNKNOWN = "unknown"
    NOT_APPLICABLE = "not applicable"


class ReportKind(StrEnum):
    MEDWATCH = "medwatch"
    CIOMS = "cioms"
    PSUR = "psur"
    ASSESSMENT = "assessment"
    SUMMARY = "summary"


def report(
    kind: Annotated[ReportKind, typer.Argument(case_sensitive=False, help="The document.")],
    out: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A .pdf or .docx; or .xlsx or .csv for a signal's line listing. Repeatable."),
    ] = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="A case, for one form.")] = None,
    signal_id: SignalOption = None,
    product: ProductName = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A PSUR's first day.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A PSUR's data lock point.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="The most forms for a signal.")] = 100,
    source: SourceName = None,
    as_json: Json = False,
) -> None:
    _check_endings(out or [], _FILES + _LISTINGS if signal_id else _FILES)

    stored = _open_reports()
    drafted = stored.draft(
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
            stored.export_listing(signal_id, path)
        else:
            _write(stored, drafted.id, path)
    _show(drafted, as_json, out or [])


@reports.command("list")
def list_reports(
    words: Annotated[
        list[str] | None, typer.Argument(help="To look for: a reaction, a case, a person, a state.")
    ] = None,
    signal_id: SignalOption = None,
    product: ProductName = None,
    as_json: Json = False,
) -> None:
    """Every version of every draft, the newest first."""
    found = _open_reports().find(" ".join(words or []), signal=signal_id, product=product)
    if as_json:
        print_json([_as_listed(each) for each in found])
    elif not found:
        print("No report fits." if words else "No reports. Draft one with `pharos report`.")
    else:
        print_rows([{"report": r.id, "state": r.state, "data_to": r.data_to, "title": r.caption} for r in found])


@reports.command()
def waiting(as_json: Json = False) -> None:
    """The reports that wait for you: to approve, revise, confirm, complete or submit."""
    found = _open_reports().waiting()
    if as_json:
        print_json([vars(each) | {"report": _as_listed(each.report)} for each in found])
        return
    lines = [f"{each.report.id}, to {each.task}: {each.report.caption}\n  {each.note}" for each in found]
    print_plain(*lines or [f"No report waits for {actor()}."])


@reports.command()
def sections(report_id: ReportId, keys: SectionKeys = None, as_json: Json = False) -> None:
    """List a report's sections and their states. Name some to see their text and its history."""
    found = _open_reports().sections(report_id, keys or ())
    if as_json:
        print_json([{name: getattr(section, name) for name in _SECTION} for section in found])
    elif not found:
        print("This report has no section to write.")
    elif keys:
        print_plain("\n\n".join(map(_history, found)))
    else:
        print_rows(
            [{"section": s.key, "state": s.state, "by": s.written and s.written.by, "title": s.title} for s in found]
        )


@reports.command()
def write(
    report_id: ReportId,
    key: Annotated[str, typer.Argument(metavar="SECTION", help="A key, as in `reports sections`.")],
    text: Annotated[str | None, typer.Option(help='The text. "" makes the section a gap again.')] = None,
    file: Annotated[Path | None, typer.Option(metavar="FILE", help="A UTF-8 text file that holds it.")] = None,
    tick: Annotated[list[str] | None, typer.Option(metavar="BOX", help="A form's box to tick. Repeatable.")] = None,
    untick: Annotated[list[str] | None, typer.Option(metavar="BOX", help="One to clear. Repeatable.")] = None,
    as_json: Json = False,
) -> None:
    """Write one section of a report, or tick its boxes."""
    boxes = dict.fromkeys(untick or (), False) | dict.fromkeys(tick or (), True)
    if (text is not None and file) or (text is None and not (file or boxes)):
        raise UsageError("Give either --text or --file, or --tick for a form's box.")
    try:
        text = file.read_text("utf-8-sig") if file else text
    except UnicodeDecodeError:
        raise InputError(file, "it is not plain text in UTF-8") from None
    except OSError as error:
        raise InputError(file, error.strerror or "it cannot be read") from None
    if file and not (text and text.strip()):
        raise InputError(file, "it is empty")
    _show(_open_reports().tick(report_id, key, boxes, text), as_json)


@reports.command()
def mark(
    report_id: ReportId,
    answer: Annotated[str, typer.Option("--as", help="unknown or not-applicable.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is printed in each section.")],
    keys: SectionKeys = None,
    rest: Rest = False,
    as_json: Json = False,
) -> None:
    """Mark sections as unknown or not applicable. A conclusion cannot be marked."""
    named, chosen = _named(keys, rest), choice(Mark, answer, "mark")
    _show(_open_reports().mark(report_id, chosen.value, reason, named), as_json)


@reports.command()
def confirm(report_id: ReportId, keys: SectionKeys = None, rest: Rest = False, as_json: Json = False) -> None:
    """Say that text still holds, though the figures under it have moved."""
    named = _named(keys, rest)
    _show(_open_reports().confirm(report_id, named), as_json)


@reports.command()
def export(
    report_id: ReportId,
    out: Annotated[list[Path], typer.Option(metavar="FILE", help="A .pdf or .docx. Repeatable.")],
    as_json: Json = False,
) -> None:
    """Write a stored version to a file, with its signatures."""
    _check_endings(out, _FILES)
    stored = _open_reports()
    found = stored.get(report_id)
    for path in out:
        _write(stored, found.id, path)
    _show(found, as_json, out)


@reports.command()
def redraft(report_id: ReportId, as_json: Json = False) -> None:
    """Draft a report again from today's data and reviews. Its text stays, and a submission is withdrawn."""
    _show(_open_reports().redraft(report_id), as_json)


@reports.command()
def submit(report_id: ReportId, as_json: Json = False) -> None:
    """Ask for approval. An approver signs in the console, with a password."""
    _show(_open_reports().submit(report_id), as_json)


@reports.command()
def discard(
    report_id: ReportId,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the trail.")] = "",
    as_json: Json = False,
) -> None:
    """Give up a draft. The version that was last approved counts again."""
    _show(_open_reports().discard(report_id, reason), as_json)


@reports.command("return")
def send_back(
    report_id: ReportId,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What must change. The writers see it.")],
    as_json: Json = False,
) -> None:
    """Send a submitted report back to its writers."""
    _show(_open_reports().send_back(report_id, reason), as_json)


def _check_endings(paths: list[Path], endings: tuple[str, ...]) -> None:
    for path in paths:
        check_ending(path, endings)


def _write(stored: Reports, report_id: str, path: Path) -> None:
    with warnings.catch_warnings(record=True) as noted:
        stored.export(report_id, path)
    for each in noted:
        warn(f"{path}: {each.message}")


def _open_reports() -> Reports:
    return Reports(open_home(), actor())


def _as_listed(report: Draft) -> dict[str, object]:
    return report.model_dump(exclude={"content", "edits", "pending_audit", "unlogged", "return_untold"})


def _show(report: Draft, as_json: bool, files: Sequence[Path] = ()) -> None:
    if why := _open_reports().outdated(report.id):
        warn(f"{why} The command is `pharos reports redraft {report.id}`.")
    if report.signatures and (since := _open_reports().since(report.id)):
        warn(since.text)
    if report.withdrawn_by and report.state.live:
        warn(f"The change by {report.withdrawn_by} withdrew the submission by {report.submitted_by}. Submit it again.")
    warn(*document_of(report).warnings if report.state.live else ())
    if as_json:
        print_json(_as_listed(report) | {"files": files})
        return
    print_plain(f"{report.id} ({report.state}): {report.caption}", *(f"Wrote {path}" for path in files))
    if report.state.live and (report.gaps or report.moved):
        moved = f" and {counted(report.moved, 'section')} whose figures have moved" if report.moved else ""
        print(
            f"It cannot be approved with {counted(report.gaps, 'gap')}{moved}: `pharos reports sections {report.id}`."
        )


def _named(keys: list[str] | None, rest: bool) -> list[str]:
    if bool(keys) == rest:
        raise UsageError("Either name the sections or give --rest.")
    return keys or []


def _history(section: Section) -> str:
    lines = [f"{section.key} ({section.state}): {section.title}", section.prompt and f"Wanted: {section.prompt}"]
    lines += [f"[{'x' if on else ' '}] {name}" for name, on in section.boxes.items()]
    if section.moved and section.written and section.written.figures:
        lines += [f"Written on: {section.written.figures}", f"Now: {section.figures}"]
    lines += [f"{edit.by}, {moment(edit.at)}:\n{describe_edit(edit)}" for edit in reversed(section.history)]
    return "\n".join(filter(None, lines))
