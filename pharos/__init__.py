"""PHAROS finds, weighs, documents and escalates drug-safety signals. `docs/python.md` describes this interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pharos.api import DataWarning, Pharos
    from pharos.common.errors import PharosError
    from pharos.llm.extraction import ExtractionError, extract_json

__all__ = ["DataWarning", "ExtractionError", "Pharos", "PharosError", "extract_json"]

# Every command imports this package, so a name's module loads only when the name is used.
_MODULES = {
    "DataWarning": "api",
    "Pharos": "api",
    "PharosError": "common.errors",
    "ExtractionError": "llm.extraction",
    "extract_json": "llm.extraction",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'pharos' has no attribute {name!r}")
    return getattr(import_module(f"pharos.{_MODULES[name]}"), name)
