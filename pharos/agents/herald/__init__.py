"""HERALD: routes each page by its tier, delivers it, and chases it until someone answers."""

from pharos.agents.herald.attention import attention
from pharos.agents.herald.bulletins import alert_operator
from pharos.agents.herald.health import Problem, problems
from pharos.agents.herald.outbox import DeliveryResult, deliver
from pharos.agents.herald.planning import Preview, plan, preview

__all__ = [
    "DeliveryResult",
    "Preview",
    "Problem",
    "alert_operator",
    "attention",
    "deliver",
    "plan",
    "preview",
    "problems",
]
