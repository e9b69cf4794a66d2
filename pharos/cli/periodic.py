"""`pharos periodic`."""

from pathlib import Path
from typing import Annotated

import typer

from pharos.accounts.rights import local_principal
from pharos.api.periodic import Periodic
from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_list, print_plain, print_rows, warn
from pharos.common.tables.write import write_table
from pharos.common.wording import counted
from pharos.operations import periodic_answers
from pharos.records.periodic_review import PeriodicReview
from pharos.review.periodic import reading
from pharos.review.periodic.reading import Line

periodic = typer.Typer(no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="PRODUCT", help="A product, for its latest review; or a review's id.")]
_SCREENFUL = 40


@periodic.command("list")
def list_reviews(json: Json = False) -> None:
    """When each product's review is due, and how far an open one has come."""
    print_list([standing.row for standing in _reviews().standings()], json, "No product is watched.")


@periodic.command()
def start(
    product: Annotated[str, typer.Argument(help="A watched product.")],
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="For a first review: earlier cases were reviewed elsewhere.")
    ] = None,
    json: Json = False,
) -> None:
    """Start a product's next review or, if one is open, count its cases again."""
    review = _reviews().start(product, since)
    _print_progress(review, json)
    warn(*(caveat for extent in review.extents for caveat in extent.caveats))


@periodic.command()
def show(
    name: Name,
    limit: Annotated[int, typer.Option(min=1, help="How many pairs to print. JSON and files have all.")] = _SCREENFUL,
    out: Annotated[Path | None, typer.Option(help="Write every pair to this .xlsx, .csv or .parquet file.")] = None,
    json: Json = False,
) -> None:
    """The pairs with new cases, new beside total: those that wait first, and of them the gravest."""
    home = open_home()
    review = reading.find_review(home, name)
    if out:
        write_table(reading.exported(home, review, actor()), out)
    lines = reading.lines(home, review)
    if json:
        print_json(review.summary | {"rows": reading.as_table(review, lines).to_pylist()})
    else:
        new = sorted((line for line in lines if line.pair.is_new), key=lambda line: not line.waiting)
        if new and not out:
            print_rows([_row(line, len(review.extents) > 1) for line in new[:limit]])
            print(f"{len(new) - limit:,} more with --limit {len(new)}.\n" * (len(new) > limit), end="")
            print("Counts are new/total. An answer in brackets is proposed, and `periodic accept` takes it if routine.")
        _print_progress(review, json=False)
    warn(*reading.caveats(home, review))


@periodic.command()
def answer(
    name: Name,
    reactions: Annotated[list[str], typer.Argument(metavar="REACTION...", help="One term or several.")],
    disposition: Annotated[
        str, typer.Option("--as", help="no-signal, listed, indication-or-disease, monitor or signal.")
    ],
    comment: Annotated[str, typer.Option(help="It is shown again in the next review.")] = "",
    source: SourceName = None,
    json: Json = False,
) -> None:
    """Give pairs a disposition. `signal` raises one, unless someone is already reviewing one."""
    _print_progress(_reviews().answer(name, reactions, disposition, comment, source=source), json)


@periodic.command()
def accept(name: Name, json: Json = False) -> None:
    """Accept the proposals for routine pairs: listed or not serious, and with nothing that calls for a look."""
    reviews = _reviews()
    before = reviews.get(name)
    after = reviews.accept(before.id)
    if json:
        print_json(after.summary | {"recorded": periodic_answers.recorded(before, after)})
    else:
        print_plain(periodic_answers.recorded(before, after))
        _print_progress(after, json=False)


@periodic.command()
def sign_off(
    name: Name, note: Annotated[str, typer.Option(help="Kept with the review.")] = "", json: Json = False
) -> None:
    """Finish a review whose pairs are all answered. Its cases then count as seen."""
    _print_progress(_reviews().sign_off(name, note), json)


def _reviews() -> Periodic:
    return Periodic(open_home(), local_principal())


def _print_progress(review: PeriodicReview, json: bool) -> None:
    if json:
        return print_json(review.summary)
    cases = ", ".join(
        f"{each.new_cases:,} new of {counted(each.cases, 'case')} in {each.source}" for each in review.extents
    )
    signed = f" Signed off by {review.sign_off.actor} on {review.sign_off.at:%Y-%m-%d}." if review.sign_off else ""
    progress = f"{review.answered:,} of {counted(review.pairs, 'pair')} answered."
    return print_plain(f"{review.id} {review.title}, review {review.number}: {cases}.", progress + signed)


def _row(line: Line, with_source: bool) -> dict[str, object]:
    pair = line.pair
    counts = {name: f"{pair.new[name]}/{pair.total[name]}" for name in ("cases", "serious", "fatal")}
    given = line.answer.disposition if line.answer else f"({line.proposal})?" if line.proposal else "?"
    names = {"reaction": pair.reaction} | ({"source": pair.source} if with_source else {})
    return {**names, **counts, "flags": pair.flags, "signal": line.link and line.link.id, "disposition": given}
