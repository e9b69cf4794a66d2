"""The commands of `pharos reports` that read and write a report's sections."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli.common import Json, actor, open_home, print_json, print_plain, print_rows, warn
from pharos.common.errors import InputError, UsageError
from pharos.common.wording import counted, moment
from pharos.review.typed import choice

if TYPE_CHECKING:
    from pharos.documents.sections import Section
    from pharos.operations.reports import Reports
    from pharos.records.draft import Draft

app = typer.Typer()

ReportId = Annotated[
    str, typer.Argument(metavar="ID", help="As in `reports list`. Without its -v2, the current version.")
]
Keys = Annotated[list[str] | None, typer.Argument(metavar="[SECTION]...", help="Keys, as in `reports sections`.")]
Rest = Annotated[bool, typer.Option("--rest", help="All the sections that need it, conclusions aside.")]

_SECTION = ("key", "title", "prompt", "conclusion", "state", "figures", "boxes", "written", "history")


class Mark(StrEnum):
    UNKNOWN = "unknown"
    NOT_APPLICABLE = "not applicable"


@app.command()
def sections(report_id: ReportId, keys: Keys = None, as_json: Json = False) -> None:
    """List a report's sections and their states. Name some to see their text and its history."""
    found = open_reports().sections(report_id, keys or ())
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


@app.command()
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
    show(open_reports().tick(report_id, key, boxes, text), as_json)


@app.command()
def mark(
    report_id: ReportId,
    answer: Annotated[str, typer.Option("--as", help="unknown or not-applicable.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is printed in each section.")],
    keys: Keys = None,
    rest: Rest = False,
    as_json: Json = False,
) -> None:
    """Mark sections as unknown or not applicable. A conclusion cannot be marked."""
    named, chosen = _named(keys, rest), choice(Mark, answer, "mark")
    show(open_reports().mark(report_id, chosen.value, reason, named), as_json)


@app.command()
def confirm(report_id: ReportId, keys: Keys = None, rest: Rest = False, as_json: Json = False) -> None:
    """Say that text still holds, though the figures under it have moved."""
    named = _named(keys, rest)
    show(open_reports().confirm(report_id, named), as_json)


def open_reports() -> "Reports":
    from pharos.operations.reports import Reports

    return Reports(open_home(), actor())


def as_listed(report: "Draft") -> dict[str, object]:
    return report.model_dump(exclude={"content", "edits", "pending_audit", "unlogged", "return_untold"})


def show(report: "Draft", as_json: bool, files: Sequence[Path] = ()) -> None:
    from pharos.documents.outdated import outdated
    from pharos.documents.store import document_of

    if why := outdated(open_home(), report):
        warn(f"{why} The command is `pharos reports redraft {report.id}`.")
    if report.signatures and (since := open_reports().since(report.id)):
        warn(since.text)
    if report.withdrawn_by and report.state.live:
        warn(f"The change by {report.withdrawn_by} withdrew the submission by {report.submitted_by}. Submit it again.")
    for warning in document_of(report).warnings if report.state.live else ():
        warn(warning)
    if as_json:
        print_json(as_listed(report) | {"files": files})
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


def _history(section: "Section") -> str:
    from pharos.documents.filling import account_of

    lines = [f"{section.key} ({section.state}): {section.title}", section.prompt and f"Wanted: {section.prompt}"]
    lines += [f"[{'x' if on else ' '}] {name}" for name, on in section.boxes.items()]
    if section.moved and section.written and section.written.figures:
        lines += [f"Written on: {section.written.figures}", f"Now: {section.figures}"]
    lines += [f"{edit.by}, {moment(edit.at)}:\n{account_of(edit)}" for edit in reversed(section.history)]
    return "\n".join(filter(None, lines))
