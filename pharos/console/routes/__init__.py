"""The console's routes. Each module here is found by itself, and gives `router`, or `api`, or both."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from fastapi import APIRouter


def routers() -> Iterator[APIRouter]:
    for found in pkgutil.iter_modules(__path__):
        names = vars(import_module(f"{__name__}.{found.name}"))
        yield from (names[name] for name in ("router", "api") if isinstance(names.get(name), APIRouter))
