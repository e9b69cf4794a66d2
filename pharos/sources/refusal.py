"""A refusal that names every cause at once, so that a user mends a file in one go."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pharos.common.errors import InputError, UsageError


class SeveralCauses(InputError):
    def __init__(self, causes: Sequence[InputError]) -> None:
        UsageError.__init__(self, "\n".join(map(str, causes)))
        self.unquoted = "\n".join(cause.unquoted for cause in causes)


class Causes:
    """Gathers what is wrong while reading goes on, and raises it at the end of the `with` block."""

    def __init__(self) -> None:
        self._found: dict[object, InputError] = {}

    def add(self, cause: InputError, kind: object = None) -> None:
        """Of one `kind`, only the first is kept."""
        self._found.setdefault(kind or str(cause), cause)

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(error)

    def __enter__(self) -> "Causes":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            self.add(error)
        elif error:
            return
        if causes := list(self._found.values()):
            raise causes[0] if len(causes) == 1 else SeveralCauses(causes) from None
