"""PubMed searches, their results, and reviewers' decisions on each product's new articles."""

from datetime import date, datetime
from enum import StrEnum
from typing import ClassVar, Literal

from pydantic import computed_field

from pharos.records.audit import Audited
from pharos.records.base import Record, Value
from pharos.records.review import Step

ArticleDesign = Literal["meta-analysis", "trial", "observational study", "case report", "review", "other"]


class Article(Value):
    pmid: str
    title: str
    journal: str = ""
    year: int | None = None
    authors: list[str] = []
    design: ArticleDesign = "other"
    retracted: bool = False
    # The sentence that bears on the pair, if the title or the abstract has one.
    sentence: str | None = None
    # The sentence names this other term of the reaction's group, not the reaction.
    related_term: str | None = None
    found_at: datetime | None = None

    @property
    def url(self) -> str:
        return f"https://pubmed.ncbi.nlm.nih.gov/{self.pmid}/"


class Round(Value):
    query: str
    hits: int
    retrieved: int


class WeeklySearch(Value):
    """One weekly search: the days of entry into PubMed that it covered, its hits, and how many were fetched."""

    start: date
    end: date
    hits: int
    retrieved: int


class Search(Record):
    """The last PubMed search for a signal or a product. A failure keeps what the last good search found."""

    kind: ClassVar[str] = "literature"
    scope: Literal["signal", "product"]
    drug: str
    status: Literal["searched", "not searched"] = "not searched"
    # Why it is not searched.
    cause: str | None = None
    tried_at: datetime | None = None
    searched_at: datetime | None = None
    rounds: list[Round] = []
    # The best first.
    articles: list[Article] = []
    summary: str = ""
    # For a product: every weekly search that succeeded, oldest first.
    weeks: list[WeeklySearch] = []

    def mark_not_searched(self, why: str) -> None:
        self.status, self.cause, self.summary = "not searched", why, f"Not searched: {why}."
        if self.searched_at:
            self.summary += f" The last search that succeeded was on {self.searched_at:%Y-%m-%d}."


class Visit(Record):
    """When `tick` last looked for searches that are due."""

    kind: ClassVar[str] = "literature-visit"
    at: datetime


class Relevance(StrEnum):
    RELEVANT = "relevant"
    HOLDS_A_CASE = "holds a case"
    NOT_RELEVANT = "not relevant"


class ArticleDecision(Step):
    relevance: Relevance
    comment: str = ""


class LoggedArticle(Audited):
    """An article that a product's weekly search found. It waits until someone has decided on it."""

    kind: ClassVar[str] = "article"
    drug: str
    pmid: str
    found_at: datetime
    article: Article
    # Oldest first. The last one is in force.
    decisions: list[ArticleDecision] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def waiting(self) -> bool:
        return not self.decisions

    @property
    def decision(self) -> ArticleDecision | None:
        return self.decisions[-1] if self.decisions else None
