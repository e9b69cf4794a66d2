"""What a run found, and the log of runs."""

from datetime import date, datetime
from typing import ClassVar, Literal

from pydantic import ConfigDict

from pharos.records.base import Record, Value
from pharos.records.signal import Page, Signal


class Usage(Value):
    """What an agent spent on the language model."""

    calls: int = 0
    # Calls that brought no usable reply.
    failed: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0


class Outcome(Value):
    """A signal that ANALYST opened or changed, not yet stored."""

    model_config = ConfigDict(frozen=True)

    signal: Signal
    opened: bool = False
    # Its cases or its tier have changed.
    changed: bool = False
    page: Page | None = None
    # A change to send as an update to those who were paged, such as withdrawn cases.
    update: str | None = None


class VolumeSpike(Value):
    """A sudden rise in a product's reports of all kinds: those of `spike_days`, against the days before."""

    model_config = ConfigDict(frozen=True)

    source: str
    drug: str
    end: date
    cases: int
    expected: float


class Run(Record):
    """A run that had something to do. Ids sort in the order in which the runs began."""

    kind: ClassVar[str] = "run"
    started_at: datetime
    finished_at: datetime | None = None
    outcome: Literal["running", "done", "failed", "idle"] = "running"
    error: str | None = None
    # By source. None for one without dates.
    cutoffs: dict[str, date | None] = {}
    pairs_weighed: int = 0
    # Signal ids.
    opened: list[str] = []
    changed: list[str] = []
    paged: list[str] = []
    # Cases in this run's notices.
    noticed: int = 0
    baseline_products: list[str] = []
    spikes: list[VolumeSpike] = []
    # For the operator: a product that matches no case, a missing quarter.
    warnings: list[str] = []
    # Messages that arrived, those written to the outbox folder, and a sentence for each recipient still owed one.
    delivered: int = 0
    filed: int = 0
    undelivered: list[str] = []
    # By agent.
    model_usage: dict[str, Usage] = {}
