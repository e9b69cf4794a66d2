"""Work in steps, where one that fails must neither stop the others nor go unreported."""

from collections.abc import Iterator
from contextlib import contextmanager

from pharos.common.errors import PharosError, cause
from pharos.sources.funnel import Funnel


class PartlyDone(PharosError):
    """Some steps failed. What the others brought is stored."""

    def __init__(self, failures: list[str], funnel: Funnel) -> None:
        super().__init__("\n".join(failures))
        self.funnel = funnel


class FetchSteps:
    def __init__(self) -> None:
        self.funnel = Funnel()
        self.failures: list[str] = []

    @contextmanager
    def step(self) -> Iterator[Funnel]:
        """Yields the funnel to add to."""
        try:
            yield self.funnel
        except (PharosError, OSError) as error:
            self.failures.append(cause(error))
            if isinstance(error, PartlyDone):
                self.funnel.add(error.funnel)

    def result(self) -> Funnel:
        if self.failures:
            raise PartlyDone(list(dict.fromkeys(self.failures)), self.funnel)
        return self.funnel
