"""`pharos notices`."""

from typing import Annotated, Any

import typer

from pharos.accounts.rights import Principal, Role
from pharos.agents.herald import attention
from pharos.agents.herald.notices.messages import baseline_counts
from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_rows, warn
from pharos.common.errors import UsageError
from pharos.common.wording import moment, one_line, product_key, some
from pharos.records.notice import Handling, Overview, grounds_in_words
from pharos.review import notices as stored

_ROWS = 50


def notices(
    ids: Annotated[list[str] | None, typer.Argument(help="List the cases of these notices, deaths first.")] = None,
    waiting: Annotated[bool, typer.Option("--waiting", help="List your own cases that nobody has dealt with.")] = False,
    case: Annotated[str | None, typer.Option(metavar="ID", help="One noticed case, to list or to mark.")] = None,
    reported: Annotated[str | None, typer.Option(metavar="DATE", help="Mark the case as reported on this day.")] = None,
    not_reportable: Annotated[str | None, typer.Option(metavar="REASON", help="Mark it as not reportable.")] = None,
    read: Annotated[bool, typer.Option("--read", help="Mark the case, or a public source's notices, as read.")] = False,
    source: SourceName = None,
    product: Annotated[str | None, typer.Option(help="Only this product.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="The most rows to print.", show_default=f"{_ROWS}; with --json, all")
    ] = None,
    json: Json = False,
) -> None:
    home, who = open_home(), Principal(actor(), Role.ADMIN, (product,) if product else ())
    given = {Handling.REPORTED: reported, Handling.NOT_REPORTABLE: not_reportable, Handling.READ: read or None}
    marks = [how for how, value in given.items() if value is not None]
    if len(marks) > 1 or sum(map(bool, (ids, waiting, case))) > 1:
        raise UsageError("Name notices, or --waiting, or --case; and at most one way of marking.")
    if marks and not (case or (ids and read)):
        raise UsageError("Name the case with --case." + " Or name a public source's notice." * read)
    if case and marks:
        marked = stored.MarkCase.of(
            case_id=case, how=marks[0], source=source, reported_on=reported, reason=not_reportable
        )
        rows = [each.row for each in marked.record(home, who)]
    elif ids and read:
        rows = [_overview(stored.mark_read(home, who, notice_id), json) for notice_id in ids]
    elif ids or waiting or case:
        rows = stored.listed(home, who, ids or (), case_id=case, source=source)
    else:
        found = stored.overviews(home, who.sees)
        rows = [_overview(each, json) for each in found if (source or each.source).lower() == each.source]
    shown = rows[: limit or (None if json else _ROWS)]
    if json:
        print_json(shown)
    elif shown:
        print_rows([_case_line(row) if "case_id" in row else row for row in shown])
    else:
        nothing = "case waits" if waiting else "case was noticed" if ids or case else "run has made a notice"
        print(f"No {nothing}{f' for {product_key(product)}' if product else ''}.")
    if len(shown) < len(rows):
        warn(f"These are {len(shown):,} of {len(rows):,}. --limit gives more.")
    warn(*attention(home))


def _case_line(row: dict[str, Any]) -> dict[str, Any]:
    """In few columns, so that a terminal has room for the terms."""
    why = ", ".join([*row["grounds"], *["by follow-up"] * row["follow_up"], *row.get("signals", ())])
    about = {"case": f"{row['source']} {row['case_id']}", "about": f"{row['drug']}: {some(row['terms'])} ({why})"}
    dates = {name: row[name] for name in ("due", "status")}
    return {name: one_line(text) for name, text in about.items()} | dates


def _overview(notice: Overview, json: bool) -> dict[str, Any]:
    if json:
        return notice.model_dump()
    why = [grounds_in_words(notice.grounds), notice.baseline and f"baseline of {baseline_counts(notice.baseline)}"]
    return {
        "notice": notice.id,
        "at": moment(notice.at),
        "source": notice.source,
        "products": some(list(dict.fromkeys([*(t.drug for t in notice.products), *(c.drug for c in notice.baseline)]))),
        "cases": notice.cases,
        "why": "; ".join(each for each in why if each),
        "first_due": notice.due,
        "status": notice.status,
    }
