"""Prometheus metrics: the console's own traffic, and the state of the pipeline when it is scraped."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pharos.agents.herald.health import overdue, owed
from pharos.console.context import Desk
from pharos.console.queue import roster
from pharos.records.run import Run


class Traffic:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.seconds = Histogram(
            "pharos_http_request_seconds", "Time to answer.", ["route", "status"], registry=self.registry
        )


class Timing:
    def __init__(self, app: ASGIApp, traffic: Traffic) -> None:
        self._app = app
        self._traffic = traffic

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The route's name, never the path: a path can hold a case id.
                route = getattr(scope.get("route"), "name", None) or "other"
                self._traffic.seconds.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, send_timed)


def exposition(desk: Desk, traffic: Traffic) -> bytes:
    return generate_latest(_Pipeline(desk)) + generate_latest(traffic.registry)


class _Pipeline:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def collect(self) -> Iterator[Metric]:
        home, signals = self._desk.home, roster(self._desk)
        sources, run = home.sources(), home.records.last(Run)
        cutoffs = {
            (s.id,): datetime.combine(s.cutoff, datetime.min.time(), UTC).timestamp() for s in sources if s.cutoff
        }
        standing = Counter((signal.tier.value, signal.state.value) for signal in signals)
        unanswered = sum(signal.unanswered_since is not None for signal in signals)
        waiting = Counter((item.delivery.channel,) for item in owed(home))
        last_run = {(run.outcome,): (run.finished_at or run.started_at).timestamp()} if run else {}
        yield _gauge("cases", "Live cases stored.", ["source"], {(s.id,): s.cases for s in sources})
        yield _gauge("data_cutoff_timestamp_seconds", "The last day that the data covers.", ["source"], cutoffs)
        yield _gauge("sources_overdue", "Sources whose data is older than allowed.", [], {(): len(overdue(home))})
        yield _gauge("signals", "Signals.", ["tier", "state"], standing)
        yield _gauge("pages_unanswered", "Signals with a page that nobody has answered.", [], {(): unanswered})
        yield _gauge("deliveries_owed", "Messages that have not arrived.", ["channel"], waiting)
        yield _gauge("last_run_timestamp_seconds", "The last run that had work to do.", ["outcome"], last_run)


def _gauge(name: str, meaning: str, labels: list[str], values: Mapping[Any, float]) -> Metric:
    gauge = GaugeMetricFamily(f"pharos_{name}", meaning, labels=labels)
    for key, value in values.items():
        gauge.add_metric(key, value)
    return gauge
