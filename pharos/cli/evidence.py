"""`pharos ask` and `literature`."""

from typing import Annotated

import typer

from pharos.accounts.rights import Principal, Role
from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_plain

app = typer.Typer()


@app.command()
def ask(
    question: Annotated[list[str], typer.Argument(help="The question, in plain English. It needs no quotes.")],
    role: Annotated[Role, typer.Option(help="Ask with this role's rights.")] = Role.REVIEWER,
    source: SourceName = None,
    json: Json = False,
) -> None:
    """Answer a question about drugs, reactions and signals, and show the calls behind the answer."""
    from pharos.ask import ask as answer_to

    answer = answer_to(open_home(), Principal(actor(), role), " ".join(question), source)
    if json:
        return print_json(answer)
    lines = [answer.text, "", *filter(None, (answer.note, answer.model and f"Written by {answer.model}, from:"))]
    lines += [f"→ {call.shown}{' failed or was refused' * call.failed}" for call in answer.calls]
    return print_plain(*lines)


@app.command()
def literature(
    signal_id: Annotated[str, typer.Argument(metavar="SIGNAL", help="The signal's id.")],
    search: Annotated[bool, typer.Option("--search", help="Search PubMed now, even if that is not due.")] = False,
    json: Json = False,
) -> None:
    """What PubMed has on a signal."""
    from pharos.evidence.literature import for_signal, search_now
    from pharos.review.changes import find_signal

    home = open_home()
    signal = find_signal(home, signal_id)
    found = search_now(home, signal) if search else for_signal(home, signal)
    if json:
        print_json(found)
    else:
        print_plain(f"{signal.drug} and {signal.reaction}: {found.summary}")
        print_plain(*(f"  {each.hits:,} hits for {each.query}" for each in found.rounds))
        for article in found.articles:
            marks = ", ".join(filter(None, ("RETRACTED" * article.retracted, article.design)))
            print_plain("", f"{article.title} {article.journal} {article.year or ''} ({marks}) {article.url}")
            print_plain(*[f"  “{article.sentence}”"] * bool(article.sentence))
    if search and found.status != "searched":
        raise typer.Exit(1)
