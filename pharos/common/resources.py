"""The data folders: inside the package in a wheel, beside it in a checkout."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

Folder = Literal["esql", "ingest", "mappings", "templates", "workflows"]

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent


def resource(folder: Folder, *parts: str) -> Path:
    return _ROOT.joinpath(folder, *parts)


@cache
def ingest_data(name: str) -> dict[str, Any]:
    """A source's column maps and code lists."""
    return tomllib.loads(resource("ingest", f"{name}.toml").read_text("utf-8"))
