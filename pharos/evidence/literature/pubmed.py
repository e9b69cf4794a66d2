"""A client for NCBI's E-utilities. An unexpected reply raises, so that it is never taken for an empty result."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lxml import etree

from pharos.common.errors import PharosError
from pharos.common.http import Http
from pharos.common.iterables import chunks
from pharos.records.literature import Article, ArticleDesign
from pharos.settings.base import secret
from pharos.settings.evidence import LiteratureSettings

_IDS_A_REQUEST = 100
# The first that fits a publication type, or else the title, names the design.
_DESIGNS: dict[ArticleDesign, str] = {
    "meta-analysis": r"meta-analysis|systematic review",
    "trial": r"(?:clinical|controlled|randomi[sz]ed) trial",
    "case report": r"case reports?|case series|\ba case of|\bcases of",
    "observational study": r"observational study|cohort|case.control|pharmacovigilance|disproportionality",
    "review": r"\breview\b",
}


class BadReply(PharosError):
    """PubMed answered 200, but not with what was asked for."""


class Hits(NamedTuple):
    total: int
    pmids: list[str]


class Paper(NamedTuple):
    """An article with its abstract, which is read but not stored, since it belongs to the publisher."""

    article: Article
    abstract: list[str]


class PubMed:
    def __init__(self, settings: LiteratureSettings) -> None:
        key = secret("NCBI_API_KEY")
        # NCBI allows 3 requests a second, or 10 with a key.
        self._http = Http(interval=0.11 if key else 0.35, most_bytes=64 << 20, most_seconds=60, patience=10)
        self._url = settings.url
        self._always = {"db": "pubmed", "retmode": "xml", "tool": "pharos", "email": settings.email}
        self._always["api_key"] = key.get_secret_value() if key else None
        self._papers: dict[str, Paper] = {}

    def search(self, query: str, limit: int, **options: str) -> Hits:
        return parse_hits(self._get("esearch", term=query, retmax=str(limit), sort="relevance", **options))

    def papers(self, pmids: Sequence[str]) -> list[Paper]:
        new = [pmid for pmid in pmids if pmid not in self._papers]
        for ids in chunks(new, _IDS_A_REQUEST):
            papers = parse_papers(self._get("efetch", id=",".join(ids)))
            self._papers.update((paper.article.pmid, paper) for paper in papers)
        found = [self._papers[pmid] for pmid in pmids if pmid in self._papers]
        if pmids and not found:
            raise BadReply("PubMed gave none of the articles that it had found")
        return found

    def _get(self, utility: str, **params: str) -> bytes:
        return self._http.get(f"{self._url}/{utility}.fcgi", self._always | params).body


def parse_hits(body: bytes) -> Hits:
    root = _root(body, "eSearchResult")
    count, pmids = root.findtext("Count", ""), [each.text or "" for each in root.iterfind("IdList/Id")]
    if not all(re.fullmatch(r"[0-9]{1,10}", number) for number in (count, *pmids)) or (int(count) and not pmids):
        raise BadReply("PubMed's reply lacks its count or its ids")
    return Hits(int(count), pmids)


def parse_papers(body: bytes) -> list[Paper]:
    return [_paper(each) for each in _root(body, "PubmedArticleSet").xpath("PubmedArticle | PubmedBookArticle")]


def _root(body: bytes, tag: str) -> etree._Element:
    try:
        root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError:
        root = None
    # The error's own words may echo the key.
    if root is None or root.tag != tag or root.find("ERROR") is not None:
        raise BadReply("PubMed answered with an error")
    return root


def _paper(element: etree._Element) -> Paper:
    def texts(path: str) -> list[str]:
        found = element.xpath(f"(MedlineCitation | MedlineCitation/Article | BookDocument)/{path}")
        return [text for each in found if (text := " ".join("".join(each.itertext()).split()))]

    def first(*paths: str) -> str:
        return next((text for path in paths for text in texts(path)), "")

    title, types = first("ArticleTitle", "VernacularTitle", "Book/BookTitle"), texts("/PublicationType")
    year = re.search(r"\d{4}", first("/PubDate/Year", "/PubDate/MedlineDate"))
    designs = (
        name for text in ("\n".join(types), title) for name, cue in _DESIGNS.items() if re.search(cue, text, re.I)
    )
    article = Article(
        pmid=first("PMID"),
        title=title,
        journal=first("Journal/ISOAbbreviation", "Journal/Title", "Book/BookTitle"),
        year=int(year[0]) if year else None,
        authors=texts("AuthorList/Author/*[self::LastName or self::CollectiveName]")[:3],
        design=next(designs, "other"),
        retracted="Retracted Publication" in types or bool(texts("/CommentsCorrections[@RefType='RetractionIn']")),
    )
    # A notice of retraction repeats the title, and is no evidence for it.
    article.retracted |= any(kind in types for kind in ("Retraction of Publication", "Retraction Notice"))
    return Paper(article, texts("Abstract/AbstractText"))
