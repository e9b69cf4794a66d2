"""Failures that a user can act on. Each message stands alone: the command line prints it without a traceback."""


class PharosError(Exception):
    """The work failed."""

    exit_status = 1

    def __init__(self, message: str = "", *, options: str = "") -> None:
        """`options` names the command-line flags that would help. The console, which has no flags, omits it."""
        super().__init__(message)
        self.options = options


class UsageError(PharosError):
    """The request, the settings or the input are wrong."""

    exit_status = 2


class InputError(UsageError):
    """A file is not valid. `found` quotes the bad value, which may be patient data and so is never logged."""

    def __init__(self, file: object, cause: str, line: int | None = None, *, found: str | None = None) -> None:
        self.unquoted = f"{file}, line {line}: {cause}" if line else f"{file}: {cause}"
        super().__init__(self.unquoted if found is None else f"{self.unquoted}, not {found!r}")


class NotFound(UsageError):
    """The named record, case, drug or source does not exist."""


class EngineError(PharosError):
    """The store is unreachable or damaged, or gave a partial answer."""


class Damaged(EngineError):
    """A part of the store is missing, cut or altered."""

    def __init__(self, part: object, fault: str, way_back: str = "") -> None:
        way_back = way_back or "Put back a good copy, or `pharos restore` a backup into an empty home or index prefix."
        super().__init__(f"{part} {fault}. Nothing that is left was changed. {way_back}")


class ReadOnly(EngineError):
    """The store can be read, but not written to."""


class Conflict(PharosError):
    """Someone else changed the record first."""


class Busy(PharosError):
    """Another process holds the lease for this work."""


def cause(error: BaseException) -> str:
    """The error's text, safe to send or log.

    For an unexpected error this is only its type, since its text could hold a secret or a case.
    """
    if isinstance(error, InputError):
        return error.unquoted
    if isinstance(error, PharosError) or (isinstance(error, OSError) and error.errno):
        return str(error)
    return f"The cause is an unexpected {type(error).__name__}."
