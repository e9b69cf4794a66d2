"""Each source's dataset, with the names that it has learned and its latest screens, kept until a source changes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from weakref import WeakSet

import pyarrow as pa

from pharos.agents.analyst.reading import Reading, read
from pharos.home import Home
from pharos.records.cases.selection import Selection
from pharos.records.signal import SignalLevel
from pharos.screen import Request, product_caveats, screen
from pharos.settings import Product
from pharos.store.dataset import Dataset


class Datasets:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._version: list[str | None] = []
        self._kept: dict[str | None, Dataset] = {}
        self._screening, self._reading = _FirstAlone(), _FirstAlone()
        # A page, its forest plot, its next page and its export all ask the same.
        self._kept_screen = lru_cache(maxsize=32)(self._screen)
        self.caveats = lru_cache(maxsize=512)(self._caveats)
        # So do a signal's page, its charts and its lists of cases.
        self.read = lru_cache(maxsize=32)(self._read)

    def get(self, source: str | None) -> Dataset:
        version = [each.token for each in self._home.sources()]
        with self._lock:
            if version != self._version:
                self._version, self._kept = version, {}
                self._kept_screen.cache_clear()
                self.caveats.cache_clear()
                self.read.cache_clear()
            if source not in self._kept:
                self._kept[source] = self._home.dataset(source)
            return self._kept[source]

    def screen(self, dataset: Dataset, request: Request) -> pa.Table:
        """A reviewer's decision on a link changes no source, so a screen without duplicates is not kept."""
        return (self._screen if request.deduplicate else self._kept_screen)(dataset, request)

    def _screen(self, dataset: Dataset, request: Request) -> pa.Table:
        with self._screening.turn(dataset):
            return screen(dataset, self._home.settings, request, prior_of_last_run=True)

    def _read(self, dataset: Dataset, product: Product, level: SignalLevel, reaction: str, among: Selection) -> Reading:
        with self._reading.turn(dataset):
            return read(self._home, dataset, product, level, reaction, among)

    def _caveats(self, dataset: Dataset, *products: str) -> tuple[str, ...]:
        return tuple(product_caveats(dataset, *map(self._home.settings.product, products)))


class _FirstAlone:
    """The first question to a dataset brings its totals up to date, and may fit a prior. The others wait for that."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._asked: WeakSet[Dataset] = WeakSet()

    @contextmanager
    def turn(self, dataset: Dataset) -> Iterator[None]:
        if dataset not in self._asked:
            with self._lock:
                if dataset not in self._asked:
                    yield
                    self._asked.add(dataset)
                    return
        yield
