"""Requests to public services: paced, with timeouts and a few retries, and with no secret in any error."""

import math
import platform
import time
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar
from urllib.parse import urlsplit

import orjson
import requests
import urllib3
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
)

from pharos.common.clock import retry_after, utc_now
from pharos.common.errors import PharosError

T = TypeVar("T")
FIRST_PAUSE = 1.0
_ATTEMPTS = 5
_LONGEST_PAUSE = 120.0
_TIMEOUT = (10, 60)
_TEMPORARY = (408, 429, 500, 502, 503, 504)
# FDA's sites redirect a client that they distrust to a page in this folder, which answers 404.
_FDA_ABUSE_PAGE = "/apology_objects/"
_BY_HAND = (
    "FDA's abuse detection turned this request away. Try again later, or download the file in a browser. Give files of "
    "cases to `pharos ingest`. In pharos.toml, name lists of drug names in vocabulary.drug_names, and a label in its "
    "product's `label`"
)


class FetchError(PharosError):
    """A service could not be reached, refused the request, or gave an unexpected answer."""

    def __init__(self, url: str, cause: str) -> None:
        super().__init__(f"{public(url)}: {cause}")


class Blocked(FetchError):
    """The site's abuse detection has blocked us. It is not retried, since that would prolong the block."""


class Interrupted(FetchError):
    """A temporary fault, which is worth retrying."""

    retry_after: float = 0


@dataclass(frozen=True)
class HttpReply:
    url: str
    status: int
    body: bytes
    # From the `Link` header.
    next_url: str | None

    def json(self) -> Any:
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            raise FetchError(self.url, "the answer is not JSON") from None


class Http:
    """One service. `interval` is the least time between requests; `most_bytes` and `most_seconds` bound a reply.

    No retry starts later than `patience` seconds after the first attempt.
    """

    def __init__(
        self, *, interval: float = 0, most_bytes: int = 256 << 20, most_seconds: float = 300, patience: float = math.inf
    ) -> None:
        self.session = requests.Session()
        self.session.headers["User-Agent"] = (
            f"PHAROS/{version('pharos')} (open-source pharmacovigilance pipeline; {platform.system()})"
        )
        self._interval = interval
        self._most_bytes = most_bytes
        self._most_seconds = most_seconds
        self._patience = patience
        self._free_at = 0.0

    def get(self, url: str, params: Mapping[str, Any] | None = None, *, accept: Container[int] = ()) -> HttpReply:
        return self.request("GET", url, params=params, accept=accept)

    def request(self, method: str, url: str, *, accept: Container[int] = (), **options: Any) -> HttpReply:
        """Send with retries, and read the whole reply. Any status but 200 and those in `accept` raises `FetchError`."""

        def attempt() -> HttpReply:
            with self.open(method, url, accept=accept, **options) as response:
                body = b"".join(self.body(response))
                return HttpReply(public(url), response.status_code, body, response.links.get("next", {}).get("url"))

        return retried(attempt, self._patience)

    @contextmanager
    def open(
        self, method: str, url: str, *, accept: Container[int] = (), **options: Any
    ) -> Iterator[requests.Response]:
        """Make one attempt, and yield the response with its body unread."""
        time.sleep(max(0, self._free_at - time.monotonic()))
        self._free_at = time.monotonic() + self._interval
        try:
            with self.session.request(method, url, stream=True, timeout=_TIMEOUT, **options) as response:
                # Check this before the status, since a 404 from openFDA itself means that there are no reports.
                if _FDA_ABUSE_PAGE in urlsplit(response.url).path:
                    raise Blocked(url, _BY_HAND)
                if response.status_code != 200 and response.status_code not in accept:
                    raise _refusal(url, response)
                yield response
        # The libraries' own messages quote the whole URL, and a body may echo the key.
        except requests.exceptions.SSLError:
            raise FetchError(url, "no trusted TLS connection; behind a proxy, set REQUESTS_CA_BUNDLE") from None
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise Interrupted(url, "no answer in time") from None
        except (requests.ConnectionError, urllib3.exceptions.HTTPError):
            raise Interrupted(url, "the connection failed or was cut") from None
        except requests.RequestException as error:
            raise FetchError(url, f"the request failed ({type(error).__name__})") from None

    def body(self, response: requests.Response) -> Iterator[bytes]:
        size, deadline = 0, time.monotonic() + self._most_seconds
        # `read1` returns what has come, so a server that trickles cannot outlast the deadline.
        while chunk := response.raw.read1(1 << 20, decode_content=True):
            size += len(chunk)
            if size > self._most_bytes or time.monotonic() > deadline:
                limits = f"{self._most_bytes >> 20:,} MB or {self._most_seconds:g} s"
                raise FetchError(response.url, f"the answer did not end within {limits}")
            yield chunk


def retried(attempt: Callable[[], T], patience: float = math.inf) -> T:
    """Retry after temporary faults, with growing pauses or the longer pause that the server asks for."""
    backoff = wait_exponential(multiplier=FIRST_PAUSE)

    def asked(state: RetryCallState) -> float:
        fault = state.outcome.exception() if state.outcome else None
        return fault.retry_after if isinstance(fault, Interrupted) else 0

    return Retrying(
        retry=retry_if_exception(lambda fault: isinstance(fault, Interrupted) and fault.retry_after <= _LONGEST_PAUSE),
        wait=lambda state: max(asked(state), backoff(state)),
        stop=stop_after_attempt(_ATTEMPTS) | stop_before_delay(patience),
        sleep=time.sleep,
        reraise=True,
    )(attempt)


def public(url: str) -> str:
    """The URL without its credentials and query, for use in messages."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _refusal(url: str, response: requests.Response) -> FetchError:
    status = response.status_code
    cause = f"HTTP {status}" + (", over the service's rate limit; try again later" if status == 429 else "")
    if status not in _TEMPORARY:
        return FetchError(url, cause)
    fault = Interrupted(url, cause)
    if wait := retry_after(response.headers.get("Retry-After", ""), utc_now()):
        fault.retry_after = wait.total_seconds()
    return fault
