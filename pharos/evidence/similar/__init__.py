"""Past signals that resemble one, and how each was decided."""

from pharos.evidence.similar.search import Similar, embed_signals, similar_signals

__all__ = ["Similar", "embed_signals", "similar_signals"]
