"""The one way to the cluster: bounded retries, whole answers only, and failures that say what to do."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from elastic_transport import ApiResponse, SerializationError, TlsError, TransportError
from elastic_transport.client_utils import url_to_node_config
from elasticsearch import ApiError, ConnectionTimeout, Elasticsearch, ElasticsearchWarning
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_chain, wait_fixed

from pharos.common.errors import EngineError, UsageError
from pharos.settings.base import secret
from pharos.settings.elasticsearch import ElasticsearchSettings

R = TypeVar("R", bound=ApiResponse[Any])
T = TypeVar("T")
Json = dict[str, Any]

MISSING = "index_not_found_exception"
THREADS = 3
"""Requests that one piece of work sends at once."""
# A cluster that has answered gets half a minute to replace a lost node. One that never has is given up on quickly.
WAITS = (0.25, 0.5, 1, 2, 4, 8, 15)
_FIRST_WAITS = (0.25, 0.5)
_FIRST_TIMEOUT = 10
_BUSY = (429, 502, 503, 504)
_ADVICE = {
    401: "Set PHAROS_ELASTICSEARCH_API_KEY, or PHAROS_ELASTICSEARCH_USERNAME and PHAROS_ELASTICSEARCH_PASSWORD.",
    403: "The account lacks a right. `pharos kibana roles` creates a role with all that PHAROS needs.",
    404: "If PHAROS made that index, `pharos doctor` gives the way back.",
    429: "The cluster is short of memory or disk. Free some, then run this again.",
    503: "A node or a shard may be down. Run this again when the cluster is healthy.",
}


class Refused(EngineError):
    """The cluster answered with an error, to a request or to one item of it."""

    def __init__(self, place: str, status: int, error: object) -> None:
        detail = error if isinstance(error, dict) else {}
        self.status = status
        self.type: str = detail.get("type", "")
        # A parser goes on to name the case and quote the value that it could not read.
        reason = str(detail.get("reason") or "no reason given").partition(" in document with id")[0][:400]
        super().__init__(
            f"Elasticsearch at {place} answered {status} {self.type}: {reason}. {_ADVICE.get(status, '')}".strip()
        )

    @property
    def too_large(self) -> bool:
        return self.type == "circuit_breaking_exception"


class _Passing(Exception):
    """Holds a failure that another attempt may not meet."""


class BulkResult(NamedTuple):
    """What became of one item of a bulk request."""

    item: Json
    # It was sent more than once, so a conflict may be with itself.
    resent: bool


class Cluster:
    def __init__(self, settings: ElasticsearchSettings) -> None:
        self.settings = settings
        self._answered = False

    @cached_property
    def version(self) -> Json:
        return dict(self.call(lambda es: es.info())["version"])

    @cached_property
    def serverless(self) -> bool:
        try:
            return self.version.get("build_flavor") == "serverless"
        except Refused as refusal:
            # An account may be allowed to write, and not to ask.
            if refusal.status != 403:
                raise
            return False

    def call(self, request: Callable[[Elasticsearch], R], *, divisible: bool = False) -> R:
        """Make a request that is safe to repeat. A `divisible` one is not repeated for want of memory."""

        def attempt() -> R:
            timeout = self.settings.timeout_seconds if self._answered else _FIRST_TIMEOUT
            try:
                response = request(self._client.options(request_timeout=timeout))
            except (ApiError, TransportError) as error:
                failure, passing = self._explain(error)
                if not passing or (divisible and isinstance(failure, Refused) and failure.too_large):
                    raise failure from None
                raise _Passing(failure) from None
            self._answered = True
            self._check_whole(response.body)
            return response

        return _repeated(attempt, WAITS if self._answered else _FIRST_WAITS + (0,) * len(self.settings.nodes[1:]))

    def bulk(self, index: str, operations: Sequence[bytes], *, refresh: bool = False) -> list[BulkResult]:
        """Send each operation until it is done or conflicts. A bulk reply is 200 even when its items fail."""
        outcomes: dict[int, BulkResult] = {}
        left, sent = list(range(len(operations))), 0

        def send(es: Elasticsearch) -> ApiResponse[Any]:
            nonlocal sent
            sent += 1
            fields = [f"items.*.{name}" for name in ("status", "error", "_seq_no", "_primary_term")]
            body: Any = b"".join(operations[n] for n in left)
            return es.bulk(index=index, operations=body, refresh=refresh, filter_path=fields)

        def attempt() -> None:
            for n, reply in zip(left, self.call(send)["items"], strict=True):
                outcomes[n] = BulkResult(next(iter(reply.values())), sent > 1)
            left[:] = [n for n in left if "error" in outcomes[n].item and outcomes[n].item["status"] != 409]
            if left:
                worst = min((outcomes[n].item for n in left), key=lambda item: item["status"] in _BUSY)
                failure = Refused(self.settings.place, worst["status"], worst["error"])
                raise _Passing(failure) if worst["status"] in _BUSY else failure

        if left:
            _repeated(attempt, WAITS)
        return list(outcomes.values())

    def _check_whole(self, body: object) -> None:
        if not isinstance(body, dict):
            return
        errors = [document["error"] for document in body.get("docs", ()) if "error" in document]
        if errors and errors[0].get("type") == MISSING:
            raise Refused(self.settings.place, 404, errors[0])
        if errors or body.get("_shards", {}).get("failed") or body.get("timed_out") or body.get("is_partial"):
            raise _Passing(EngineError(f"Elasticsearch at {self.settings.place} gave a partial answer. {_ADVICE[503]}"))

    def _explain(self, error: ApiError | TransportError) -> tuple[EngineError, bool]:
        """What to tell the user, and whether the failure may pass."""
        place = self.settings.place
        if isinstance(error, ApiError):
            cause = error.body.get("error") if isinstance(error.body, dict) else None
            self._answered |= isinstance(cause, dict)
            if isinstance(cause, dict) or error.status_code in (*_BUSY, 401, 403):
                return Refused(place, error.status_code, cause), error.status_code in (*_BUSY, 500)
        if isinstance(error, ApiError | SerializationError):
            return EngineError(f"The server at {place} does not answer as Elasticsearch does. Check the URL."), False
        if isinstance(error, TlsError):
            advice = "If it has a certificate authority of its own, name that file in [elasticsearch] ca_file."
            return EngineError(f"Cannot make a trusted TLS connection to Elasticsearch at {place}. {advice}"), False
        if isinstance(error, ConnectionTimeout) and self._answered:
            advice = "If it is only slow, raise [elasticsearch] timeout_seconds."
            return EngineError(f"Elasticsearch at {place} did not answer in time. {advice}"), False
        advice = "Check that it is running, and the address in PHAROS_ELASTICSEARCH_URL or [elasticsearch]."
        return EngineError(f"Cannot reach Elasticsearch at {place}. {advice}"), True

    @cached_property
    def _client(self) -> Elasticsearch:
        settings = self.settings
        if settings.url and settings.cloud_id:
            raise UsageError("[elasticsearch] has both a url and a cloud_id. Keep one.")
        if settings.ca_file and not settings.ca_file.is_file():
            raise UsageError(f"[elasticsearch] ca_file: there is no file {settings.ca_file}.")
        # The warnings that matter are those of ES|QL, which are read from the response.
        warnings.filterwarnings("ignore", category=ElasticsearchWarning)
        options = dict(credentials())
        if settings.ca_file and not (settings.url or "").lower().startswith("http:"):
            options["ca_certs"] = str(settings.ca_file)
        try:
            nodes = [url_to_node_config(node, use_default_ports_for_scheme=True) for node in settings.nodes]
            return Elasticsearch(nodes or None, cloud_id=settings.cloud_id or None, max_retries=0, **options)
        except ValueError:
            # The client's own message would quote the URL, password and all.
            raise UsageError(f"[elasticsearch]: {settings.place} is not a valid url or cloud_id.") from None


def credentials() -> Mapping[str, Any]:
    """The client's arguments for the account in the environment."""
    key, user, password = (secret(f"ELASTICSEARCH_{name}") for name in ("API_KEY", "USERNAME", "PASSWORD"))
    if key:
        if not (key.get_secret_value().isascii() and key.get_secret_value().isprintable()):
            raise UsageError("PHAROS_ELASTICSEARCH_API_KEY must be the key's `encoded` value, on one line.")
        return {"api_key": key.get_secret_value()}
    if password:
        return {"basic_auth": (user.get_secret_value() if user else "elastic", password.get_secret_value())}
    return {}


def _repeated(attempt: Callable[[], T], waits: Sequence[float]) -> T:
    stop, wait = stop_after_attempt(len(waits) + 1), wait_chain(*map(wait_fixed, waits))
    try:
        return Retrying(retry=retry_if_exception_type(_Passing), stop=stop, wait=wait, reraise=True)(attempt)
    except _Passing as last:
        raise last.args[0] from None
