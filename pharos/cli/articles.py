"""`pharos articles`: the literature log."""

from typing import TYPE_CHECKING, Annotated

import typer

from pharos.accounts.rights import Principal, Role
from pharos.cli.common import Json, actor, open_home, print_json, print_plain, warn
from pharos.common.wording import counted

if TYPE_CHECKING:
    from pharos.evidence.literature.log import ArticleLog
    from pharos.records.literature import LoggedArticle

app = typer.Typer()
articles = typer.Typer(help="The literature log: decide on each product's new articles.", no_args_is_help=True)
app.add_typer(articles, name="articles")

ProductName = Annotated[str | None, typer.Option("--product", metavar="NAME", help="One product's.")]


@articles.command("list")
def list_articles(
    product: ProductName = None,
    decided: Annotated[bool, typer.Option("--all", help="Also those that have been decided on.")] = False,
    as_json: Json = False,
) -> None:
    """The articles that wait for a decision."""
    log = _open_log()
    for problem in log.problems():
        warn(problem)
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


def _open_log() -> "ArticleLog":
    from pharos.evidence.literature.log import ArticleLog

    return ArticleLog(open_home(), Principal(actor(), Role.ADMIN))


def _as_listed(entry: "LoggedArticle") -> dict[str, object]:
    return entry.model_dump(exclude={"pending_audit", "unlogged"})
