from pharos.agents.herald.channels.slack.blocks import ACKNOWLEDGE

__all__ = ["ACKNOWLEDGE"]
