"""`pharos literature` and `pharos articles`."""

from typing import Annotated

import typer

from pharos.accounts.rights import local_principal
from pharos.cli.common import Json, open_home, print_json, print_plain, warn
from pharos.common.wording import counted
from pharos.evidence.literature import for_signal, search_now
from pharos.evidence.literature.log import ArticleLog
from pharos.records.literature import LoggedArticle
from pharos.review.changes import find_signal

articles = typer.Typer(no_args_is_help=True)

ProductName = Annotated[str | None, typer.Option("--product", metavar="NAME", help="One product's.")]


def literature(
    signal_id: Annotated[str, typer.Argument(metavar="SIGNAL", help="The signal's id.")],
    search: Annotated[bool, typer.Option("--search", help="Search PubMed now, even if that is not due.")] = False,
    json: Json = False,
) -> None:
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


@articles.command("list")
def list_articles(
    product: ProductName = None,
    decided: Annotated[bool, typer.Option("--all", help="Also those that have been decided on.")] = False,
    as_json: Json = False,
) -> None:
    """The articles that wait for a decision."""
    log = _open_log()
    warn(*log.problems())
    found = log.find(product, decided=decided)
    if as_json:
        print_json([_as_listed(each) for each in found])
        return
    lines = [
        f"{each.pmid}  {each.drug}, found {each.found_at:%Y-%m-%d}: "
        f"{each.decision.relevance if each.decision else 'waiting'}\n"
        f"  {'RETRACTED: ' * each.article.retracted}{each.article.title} ({each.article.design}) {each.article.url}"
        for each in found
    ]
    print_plain(*lines or ["No article is in the log." if decided else "No article waits."])


@articles.command()
def decide(
    pmids: Annotated[list[str], typer.Argument(metavar="PMID...", help="As in `articles list`.")],
    relevance: Annotated[str, typer.Option("--as", help="relevant, holds-a-case or not-relevant.")],
    comment: Annotated[
        str, typer.Option(metavar="TEXT", help="What it says. For a relevant one, the PSUR prints it.")
    ] = "",
    product: ProductName = None,
    as_json: Json = False,
) -> None:
    """Say whether articles bear on a product's safety. The relevant ones fill its PSUR's section 11."""
    found = _open_log().decide(pmids, relevance, comment, product)
    if as_json:
        print_json([_as_listed(each) for each in found])
    else:
        print(f"Recorded for {counted(len(found), 'article')}.")


def _open_log() -> ArticleLog:
    return ArticleLog(open_home(), local_principal())


def _as_listed(entry: LoggedArticle) -> dict[str, object]:
    return entry.model_dump(exclude={"pending_audit", "unlogged"})
