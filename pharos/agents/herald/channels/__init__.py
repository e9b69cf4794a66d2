"""The ways in which a message reaches a person. Each client library is loaded only when something is sent."""

from pharos.agents.herald.channels.base import Channel
from pharos.agents.herald.channels.jira import Jira
from pharos.agents.herald.channels.mail import Mail
from pharos.agents.herald.channels.slack import Slack
from pharos.home import Home
from pharos.records.delivery import ChannelName


def open_channels(home: Home) -> dict[ChannelName, Channel]:
    return {"slack": Slack(home), "jira": Jira(home), "email": Mail(home)}
