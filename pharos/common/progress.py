"""A callback for progress bars."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with a task's label, the amount done and the total."""


def silent(task: str, done: float, total: float) -> None:
    """The default, which shows nothing."""
