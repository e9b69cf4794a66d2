"""What PubMed was asked, and what it gave."""

from datetime import datetime
from typing import ClassVar, Literal

from pharos.records.base import Record, Value

Design = Literal["meta-analysis", "trial", "observational study", "case report", "review", "other"]


class Article(Value):
    pmid: str
    title: str
    journal: str = ""
    year: int | None = None
    authors: list[str] = []
    design: Design = "other"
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


class Search(Record):
    """For a signal, under its id, or for a product. A failure keeps what the last good search found."""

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


class Visit(Record):
    """When `tick` last looked for searches that are due."""

    kind: ClassVar[str] = "literature-visit"
    at: datetime
