"""How long work tells whoever is watching how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with a task's label, the amount done and the total."""


def silent(task: str, done: float, total: float) -> None:
    """Nobody is watching."""
