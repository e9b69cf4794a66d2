"""What openFDA offers: its bulk partitions, and its reports page by page."""

from collections.abc import Iterator
from datetime import date
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from pydantic import AliasPath, Field, ValidationError

from pharos.common.http import FetchError, Http, HttpReply
from pharos.records.base import Value
from pharos.settings.base import secret

V = TypeVar("V", bound=Value)
Report = dict[str, Any]
# 240 requests a minute.
INTERVAL = 0.26


class Partition(Value):
    display_name: str
    file: str
    records: int
    size_mb: float

    @property
    def edition(self) -> str:
        return f"{urlsplit(self.file).path} {self.records} {self.size_mb}"


class _Downloads(Value):
    partitions: list[Partition] = Field(validation_alias=AliasPath("results", "drug", "event", "partitions"))


class ResultPage(Value):
    results: list[Report]
    last_updated: str | None = Field(None, validation_alias=AliasPath("meta", "last_updated"))
    total: int = Field(validation_alias=AliasPath("meta", "results", "total"))


class OpenFda:
    def __init__(self, site: str) -> None:
        self._site = site
        self._events = f"{site}/drug/event.json"
        self._http = Http(interval=INTERVAL)
        key = secret("OPENFDA_API_KEY")
        self._page_size = 1000 if key else 500
        if key:
            self._http.session.auth = (key.get_secret_value(), "")

    def partitions(self) -> list[Partition]:
        return _parsed(self._http.get(f"{self._site}/download.json"), _Downloads).partitions

    def peek(self, first: date, last: date) -> ResultPage | None:
        """One report of those received in these days, with their number. None if there is none."""
        return self._page(_query(first, last) | {"limit": "1"})[0]

    def pages(self, first: date, last: date) -> Iterator[list[Report]]:
        """All reports received in these days, oldest first. Ends in an error unless as many came as were announced."""
        query = _query(first, last) | {"limit": str(self._page_size)}
        total, seen = 0, set[object]()
        while True:
            page, link = self._page(query)
            if not page or not page.results:
                break
            total, before = total or page.total, len(seen)
            seen |= {str(report.get("safetyreportid")) for report in page.results}
            if len(seen) == before or len(seen) > total + self._page_size:
                raise FetchError(self._events, f"its pages do not end: they go on past {len(seen):,} reports")
            yield page.results
            if not link:
                break
            # Only the link's query is followed, so the key goes to no other host.
            query = {name: value for name, value in parse_qsl(urlsplit(link).query) if name != "api_key"}
        if len(seen) < total:
            raise FetchError(self._events, f"its pages ended after {len(seen):,} of {total:,} reports. Fetch again")

    def _page(self, query: dict[str, str]) -> tuple[ResultPage | None, str | None]:
        reply = self._http.get(self._events, query, accept=(404,))
        if reply.status == 200:
            return _parsed(reply, ResultPage), reply.next_url
        # openFDA says "no match" with a 404. One from a wrong address must not pass for that.
        if b"NOT_FOUND" not in reply.body:
            raise FetchError(self._events, "HTTP 404, and not openFDA's own. Check fetch.openfda_url")
        return None, None


def _query(first: date, last: date) -> dict[str, str]:
    return {"search": f"receiptdate:[{first:%Y%m%d} TO {last:%Y%m%d}]", "sort": "receiptdate:asc"}


def _parsed(reply: HttpReply, model: type[V]) -> V:
    try:
        return model.model_validate(reply.json())
    except ValidationError:
        raise FetchError(reply.url, "the answer is not in openFDA's form") from None
