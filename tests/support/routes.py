"""What the tests of every route and of every form expect, gathered from `tests/console/features/`."""

import pkgutil
import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.console import features

ROLES = [None, "viewer", "reviewer", "approver", "admin"]
ANYONE, VIEWER, REVIEWER, APPROVER, ADMIN = ROLES


class Call(NamedTuple):
    # The least role that may.
    least: str | None
    # The query, or the fields of a good form.
    values: dict = {}
    # It is about DRUG, so that a role limited to another product is refused.
    of_drug: bool = False
    status: int | None = None
    # What stands for a `{name}` in this route, where it is not as in `scene.places`.
    places: dict = {}
    files: dict | None = None
    # For a form: fields that get it refused, in place of the good ones.
    invalid: dict | None = None
    # For a form: given the home, a colleague's change that makes it stale.
    meanwhile: Callable | None = None
    # For a form: given the home, what must happen before it is on its page.
    prepare: Callable | None = None

    def path(self, route, scene):
        return route.split()[1].format(**scene.places | self.places)

    def address(self, route, scene):
        return f"{self.path(route, scene)}?{urlencode(self.values, doseq=True)}".rstrip("?")


def _features():
    # The accounts' routes end the session, so they come last.
    names = sorted((found.name for found in pkgutil.iter_modules(features.__path__)), key="accounts".__eq__)
    return [import_module(f"{features.__name__}.{name}") for name in names]


def furnish_features(home, scene):
    for feature in _features():
        if hasattr(feature, "furnish"):
            feature.furnish(home, scene)
    return scene


def expectations(scene):
    return {route: call for feature in _features() for route, call in feature.calls(scene).items()}


def page_addresses(scene):
    """Of all that a browser shows as a page."""
    addresses = [call.address(route, scene) for route, call in expectations(scene).items() if route.startswith("GET")]
    files = re.compile(r"^/(api/|metrics|healthz)|\.\w+$|/file$")
    return [each for each in addresses if not files.search(urlsplit(each).path)]
