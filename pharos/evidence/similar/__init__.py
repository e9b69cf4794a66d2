"""Past signals that resemble one, and how each was decided."""

from pharos.evidence.similar.search import Similar, similar_signals
from pharos.evidence.similar.vectors import embedding

__all__ = ["Similar", "embedding", "similar_signals"]
