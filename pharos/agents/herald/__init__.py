"""HERALD: delivers pages and notices, and chases what waits for a person."""

from pharos.agents.herald.bulletins import alert_operator
from pharos.agents.herald.health import Problem, attention, problems
from pharos.agents.herald.outbox import DeliveryResult, deliver
from pharos.agents.herald.planning import Preview, plan, preview
from pharos.agents.herald.watchdog import alerting_on_failure

__all__ = [
    "DeliveryResult",
    "Preview",
    "Problem",
    "alert_operator",
    "alerting_on_failure",
    "attention",
    "deliver",
    "plan",
    "preview",
    "problems",
]
