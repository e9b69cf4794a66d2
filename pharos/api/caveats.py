"""What the command line says on stderr, Python says as a warning."""

import warnings
from collections.abc import Iterable


class DataWarning(UserWarning):
    """Figures are missing or may mislead."""


def warn(notes: Iterable[str]) -> None:
    """Call it from a public method, so that the warning names the user's own line."""
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)
