"""Each source's dataset, with the names that it has learned and its latest screens, kept until a source changes."""

import threading
from functools import lru_cache, partial
from weakref import WeakSet

import pyarrow as pa

from pharos.agents.analyst.reading import read
from pharos.home import Home
from pharos.screen import Request, product_caveats, screen
from pharos.store.dataset import Dataset


class Datasets:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._version: list[str | None] = []
        self._kept: dict[str | None, Dataset] = {}
        self._first_screen = threading.Lock()
        self._screened: WeakSet[Dataset] = WeakSet()
        # A page, its forest plot, its next page and its export all ask the same.
        self._kept_screen = lru_cache(maxsize=32)(self._screen)
        self.caveats = lru_cache(maxsize=512)(self._caveats)
        # So do a signal's page, its charts and its lists of cases.
        self.read = lru_cache(maxsize=32)(partial(read, home))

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
        """Where no run has stored a prior, the first screen fits one, and the others wait for it."""
        if dataset not in self._screened:
            with self._first_screen:
                if dataset not in self._screened:
                    table = screen(dataset, self._home.settings, request, prior_of_last_run=True)
                    self._screened.add(dataset)
                    return table
        return screen(dataset, self._home.settings, request, prior_of_last_run=True)

    def _caveats(self, dataset: Dataset, *products: str) -> tuple[str, ...]:
        return tuple(product_caveats(dataset, *map(self._home.settings.product, products)))
