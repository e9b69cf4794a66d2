"""How far the runs have read a source's change log, and what they were watching."""

from datetime import date
from typing import Any, ClassVar

from pydantic import model_validator

from pharos.records.base import Record, Value
from pharos.records.cases.selection import DrugColumn
from pharos.records.source import Period, Source


class Checkpoint(Value):
    """What one finished run saw of a source."""

    run: str
    position: int
    cutoff: date
    coverage: list[Period]
    # It brought the reports of days before the source's first, or of a gap. They are a baseline.
    older_history: bool = False
    # It stands for runs of an older PHAROS, which kept no earlier versions of its cases.
    before_log: bool = False


class WatchedProduct(Value):
    """When a product and each of its names came to be watched. The numbers are indices into `Watch.checkpoints`."""

    # The first run that watched it.
    since: int
    # By column of the cases: each stored name that counts as the product, and the first run at which it did.
    # None after an upgrade, until the next run.
    names: dict[str, dict[str, int]] | None = None
    # The column that picks its cases now.
    column: DrugColumn = "suspect_drugs"


class Watch(Record):
    """The runs over one source, whose id it has. The first checkpoint is the baseline."""

    kind: ClassVar[str] = "watch"
    checkpoints: list[Checkpoint] = []
    products: dict[str, WatchedProduct] = {}
    # A fingerprint of the settings, labels and vocabulary. Empty after an upgrade.
    rules: str = ""
    # Goes up when stored cases come into view or leave it, so that totals made before then are not used.
    generation: int = 0
    # The ingests that had been taken back.
    undone: list[int] = []
    warnings: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _of_older_format(cls, values: Any) -> Any:
        """Read a record of format 1 or 2 as empty. Only a read-only store still has one, and it cannot be run."""
        return {"id": values["id"]} if "data_cut" in values else values

    @property
    def position(self) -> int | None:
        return self.checkpoints[-1].position if self.checkpoints else None

    def has_seen(self, source: Source) -> bool:
        return self.position == source.position and self.checkpoints[-1].coverage == source.coverage


class ToldBeforeLog(Record):
    """For a source that was upgraded with extracts that no run had seen. The id is the source's.

    The versions that those replaced are lost, so only this says which of their cases are no news.
    """

    kind: ClassVar[str] = "told_before_log"
    # The last position that a run had seen, and the last that was stored.
    seen: int
    stored: int
    # By case: 1 if people had been told of it as serious, and 2 if as fatal.
    gravity: dict[str, int]
