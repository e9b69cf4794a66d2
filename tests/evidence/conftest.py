import json
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

import pytest

from tests.support.answering import serving


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    """Pauses are noted instead of slept."""
    import time

    pauses = []
    monkeypatch.setattr("pharos.common.http.time", SimpleNamespace(sleep=pauses.append, monotonic=time.monotonic))
    return pauses


class FakePubMed:
    """`find(query)` gives the ids of `articles`; `fault`, while set, is the answer to every request."""

    def __init__(self):
        self.articles, self.requests, self.fault = {}, [], None
        self.find = lambda query: list(self.articles)

    @property
    def queries(self):
        return [request["term"] for request in self.requests if "term" in request]

    def add(self, pmid, title, abstract="", kind="Journal Article", retracted=False):
        notice = '<CommentsCorrections RefType="RetractionIn"><PMID>9</PMID></CommentsCorrections>' * retracted
        self.articles[str(pmid)] = (
            f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><ArticleTitle>{escape(title)}</ArticleTitle>"
            f"<Abstract><AbstractText>{escape(abstract)}</AbstractText></Abstract>"
            f"<PublicationTypeList><PublicationType>{kind}</PublicationType></PublicationTypeList></Article>"
            f"<CommentsCorrectionsList>{notice}</CommentsCorrectionsList></MedlineCitation></PubmedArticle>"
        )

    def __call__(self, request):
        self.requests.append(params := dict(parse_qsl(urlsplit(request.path).query)))
        if self.fault:
            return self.fault(params)
        if "id" in params:
            body = f"<PubmedArticleSet>{''.join(self.articles[i] for i in params['id'].split(','))}</PubmedArticleSet>"
        else:
            ids = self.find(params["term"])
            listed = "".join(f"<Id>{each}</Id>" for each in ids[: int(params["retmax"])])
            body = f"<eSearchResult><Count>{len(ids)}</Count><IdList>{listed}</IdList></eSearchResult>"
        return 200, {}, body.encode()


@pytest.fixture
def pubmed():
    fake = FakePubMed()
    with serving(fake) as url:
        fake.settings = {"email": "safety@example.org", "url": url}
        yield fake


@pytest.fixture
def model():
    """Plays `replies`: text, or a list of (tool, arguments). The last is repeated. Keeps what it was `sent`."""
    fake = SimpleNamespace(replies=[], sent=[])

    def answer(request):
        fake.sent.append(request.body.decode())
        reply = fake.replies.pop(0) if len(fake.replies) > 1 else fake.replies[0]
        calls = [
            {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(() if isinstance(reply, str) else reply)
        ]
        message = {"role": "assistant", "content": None if calls else reply, "tool_calls": calls or None}
        body = {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}
        return 200, {"Content-Type": "application/json"}, json.dumps(body).encode()

    with serving(answer) as url:
        fake.settings = {"url": f"{url}/v1", "name": "scripted"}
        yield fake
