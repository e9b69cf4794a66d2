"""The ways in which a message reaches a person.

A channel is a folder with a `Channel` in `sender.py`, and its templates, if it has any, in `templates/`. It loads its
client library only when something is sent.
"""

from pathlib import Path

from pharos.agents.herald.channels.base import Channel
from pharos.agents.herald.channels.jira.sender import Jira
from pharos.agents.herald.channels.mail.sender import Mail
from pharos.agents.herald.channels.slack.sender import Slack
from pharos.common.clock import Clock
from pharos.records.delivery import ChannelName
from pharos.settings import Settings

_CHANNELS: dict[ChannelName, type[Channel]] = {"slack": Slack, "jira": Jira, "email": Mail}


def open_channels(settings: Settings, home: Path, clock: Clock) -> dict[ChannelName, Channel]:
    return {name: channel(settings, home, clock) for name, channel in _CHANNELS.items()}
