"""Doing work in several threads without letting the results pile up."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")
# More would cost memory, and gain little: they share the interpreter.
_THREADS = min(os.cpu_count() or 1, 4)


def in_threads(work: Callable[[A], T], items: Iterable[A], threads: int = _THREADS) -> Iterator[T]:
    """As `map`. Unlike `Executor.map`, it takes an item only when a thread is about to be free."""
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
