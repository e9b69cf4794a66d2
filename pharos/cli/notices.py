"""`pharos notices`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from pharos.cli.common import Json, actor, open_home, print_json, print_rows, warn
from pharos.common.wording import moment, one_line, product_key, some

if TYPE_CHECKING:
    from pharos.agents.herald.notices.reading import Overview, Sees
    from pharos.home import Home

app = typer.Typer()
_ROWS = 50


@app.command()
def notices(
    ids: Annotated[list[str] | None, typer.Argument(help="List the cases of these notices, deaths first.")] = None,
    product: Annotated[str | None, typer.Option(help="Only this product.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="The most rows to print.", show_default=f"{_ROWS}; with --json, all")
    ] = None,
    json: Json = False,
) -> None:
    """Cases that must be read whatever the statistics say: fatal, designated, targeted, or serious and not listed."""
    from pharos.agents.herald import attention
    from pharos.agents.herald.notices import reading

    def chosen(drug: str) -> bool:
        return product_key(product or drug) == drug

    home = open_home()
    if ids:
        rows = [row for notice_id in ids for row in _cases(home, notice_id, chosen)]
    else:
        rows = [each.model_dump() if json else _line(each) for each in reading.overviews(home.records, chosen)]
    shown = rows[: limit or (None if json else _ROWS)]
    if json:
        print_json(shown)
    elif shown:
        print_rows([{name: one_line(v) if isinstance(v, str) else v for name, v in row.items()} for row in shown])
    else:
        print(f"No {'case was noticed' if ids else 'run has made a notice'}{f' for {product}' * bool(product)}.")
    if len(shown) < len(rows):
        warn(f"These are {len(shown):,} of {len(rows):,}. --limit gives more.")
    for problem in attention(home):
        warn(problem)


def _line(notice: "Overview") -> dict[str, Any]:
    from pharos.agents.herald.notices.counts import in_words
    from pharos.agents.herald.notices.messages import taken_in

    why = [in_words(notice.grounds), notice.baseline and f"baseline of {taken_in(notice.baseline)}"]
    return {
        "notice": notice.id,
        "at": moment(notice.at),
        "source": notice.source,
        "products": some(list(dict.fromkeys([*(t.drug for t in notice.products), *(c.drug for c in notice.baseline)]))),
        "cases": notice.cases,
        "why": "; ".join(each for each in why if each),
        "first_due": notice.due,
    }


def _cases(home: "Home", notice_id: str, chosen: "Sees") -> list[dict[str, Any]]:
    from pharos.agents.herald.notices import reading

    notice = reading.find(home.records, notice_id, lambda _: True)
    cases = reading.cases_of(notice, chosen)
    facts: Any = {"source": notice.source, "cases": len(cases)}
    home.audit.append(home.audit.event(actor(), "cases listed", notice.id, new=facts))
    return [
        {"source": notice.source, **dict(case), "signals": [signal.id for signal in signals]}
        for case, signals in zip(cases, reading.signals_of(home, notice.source, cases), strict=True)
    ]
