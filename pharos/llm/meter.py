"""Tokens and cost for each agent, under one budget for a piece of work."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pharos.records.run import Usage
from pharos.settings.llm import ModelSettings

_OUTAGES = 3


class Meter:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._outages = 0
        self.usage: defaultdict[str, Usage] = defaultdict(Usage)

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self._settings.input_price + output_tokens * self._settings.output_price) / 1e6

    def refusal(self, input_tokens: int) -> str | None:
        """Why a call of this size may not be made, or None. It assumes the longest possible reply."""
        settings, spent = self._settings, self.usage.values()
        if self._outages >= _OUTAGES:
            return f"the model did not answer {_OUTAGES} calls in a row"
        tokens = sum(each.input_tokens + each.output_tokens for each in spent) + input_tokens + settings.max_tokens
        if tokens > settings.budget_tokens:
            return "the call would exceed model.budget_tokens"
        cost = sum(each.cost for each in spent) + self.cost(input_tokens, settings.max_tokens)
        if settings.budget_cost and cost > settings.budget_cost:
            return "the call would exceed model.budget_cost"
        return None

    def record(self, agent: str, input_tokens: int, output_tokens: int, *, answered: bool, used: bool) -> None:
        self._outages = 0 if answered else self._outages + 1
        usage = self.usage[agent]
        usage.calls += 1
        usage.failed += not used
        usage.input_tokens += input_tokens
        usage.output_tokens += output_tokens
        usage.cost += self.cost(input_tokens, output_tokens)


_current: ContextVar[Meter | None] = ContextVar("meter", default=None)


def current_meter(settings: ModelSettings) -> Meter:
    """The meter of the enclosing `metered` block, or else a new one."""
    return _current.get() or Meter(settings)


@contextmanager
def metered(settings: ModelSettings) -> Iterator[Meter]:
    """All calls within the block share one budget: that of an enclosing block, if there is one."""
    meter = current_meter(settings)
    token = _current.set(meter)
    try:
        yield meter
    finally:
        _current.reset(token)
