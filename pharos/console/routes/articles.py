"""The literature log, as a page and in the JSON API."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Request, Response

from pharos.common.errors import UsageError
from pharos.common.wording import counted, product_key
from pharos.console.context import CaseReader, Reviewer
from pharos.console.forms import saved
from pharos.console.pages import page
from pharos.console.pagination import PageNumber, Paging
from pharos.console.schemas import Paged, Schema, paged
from pharos.evidence.literature.log import ArticleLog, ArticleVerdict
from pharos.records.literature import Article, ArticleDecision, Relevance
from pharos.review.typed import choice

router = APIRouter()
api = APIRouter(prefix="/api/v1/articles", tags=["v1"])


class ArticleRow(Schema):
    drug: str
    pmid: str
    found_at: datetime
    article: Article
    waiting: bool
    decisions: list[ArticleDecision]


async def _verdicts(request: Request) -> dict[str, ArticleVerdict]:
    """Each article has the fields `relevance.ID`, `comment.ID` and `seen.ID`. Only those with a choice count."""
    form, verdicts = {name: str(value) for name, value in (await request.form()).items()}, {}
    for id in (name.removeprefix("comment.") for name in form if name.startswith("comment.")):
        comment, seen = form[f"comment.{id}"], form.get(f"seen.{id}", "")
        if relevance := form.get(f"relevance.{id}"):
            verdicts[id] = ArticleVerdict(
                choice(Relevance, relevance, "decision"), comment, int(seen) if seen.isdecimal() else None
            )
        elif comment.strip():
            raise UsageError("An article has a comment but no decision. Choose one, or empty the comment.")
    return verdicts


@router.get("/articles")
def articles_page(desk: CaseReader, product: str = "", decided: bool = False, number: PageNumber = 1) -> Response:
    log = ArticleLog(desk.home, desk.who)
    found = log.find(product, decided=decided)
    paging = Paging(len(found), number)
    lists = {"entries": paging.of(found), "paging": paging, "problems": log.problems(), "choices": list(Relevance)}
    return page(
        desk.request, "articles", products=desk.products, product=product_key(product), decided=decided, **lists
    )


@router.post("/articles")
def decide_on_articles(desk: Reviewer, verdicts: Annotated[dict[str, ArticleVerdict], Depends(_verdicts)]) -> Response:
    log = ArticleLog(desk.home, desk.who)
    log.decide_all(verdicts)
    return saved(desk.request, f"Saved. Still waiting: {counted(len(log.find()), 'article')}.")


@api.get("", response_model=Paged[ArticleRow])
def find_articles(desk: CaseReader, product: str = "", decided: bool = False, number: PageNumber = 1) -> object:
    """Those that wait for a decision. With `decided`, all of them."""
    found = ArticleLog(desk.home, desk.who).find(product, decided=decided)
    paging = Paging(len(found), number)
    return paged(paging, paging.of(found))


@api.post("/{pmid}", response_model=ArticleRow)
def decide_on_article(
    desk: Reviewer,
    pmid: str,
    relevance: Annotated[Relevance, Body()],
    comment: Annotated[str, Body()] = "",
    product: Annotated[str | None, Body(description="Needed if it was found for several.")] = None,
) -> object:
    return ArticleLog(desk.home, desk.who).decide(pmid, relevance, comment, product)[0]
