"""The literature log."""

from pharos.accounts.rights import Principal, Role
from pharos.evidence.literature.log import ArticleLog, add_articles
from pharos.records.literature import Article, LoggedArticle
from tests.support.console import DRUG, SCRIPT
from tests.support.routes import REVIEWER, Call


def furnish(home, scene):
    add_articles(home, DRUG, [Article(pmid=pmid, title=SCRIPT) for pmid in ("11", "12")])
    scene.places |= {"pmid": "12", "article_id": next(home.records.scan(LoggedArticle, pmid="11")).id}


def calls(scene):
    relevance, comment = (f"{name}.{scene.places['article_id']}" for name in ("relevance", "comment"))

    def colleague_decides(home):
        ArticleLog(home, Principal("colleague", Role.REVIEWER)).decide("11", "not relevant")

    return {
        "GET /articles": Call(REVIEWER, {"decided": "true"}),
        "POST /articles": Call(
            REVIEWER,
            {relevance: "relevant", comment: SCRIPT},
            True,
            invalid={comment: "x" * 20_001},
            meanwhile=colleague_decides,
        ),
        "GET /api/v1/articles": Call(REVIEWER),
        "POST /api/v1/articles/{pmid}": Call(REVIEWER, {"relevance": "holds a case"}, True),
    }
