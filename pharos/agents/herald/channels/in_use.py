"""Which channels have delivered before. If one is no longer set up, its messages fail instead of being filed."""

from datetime import timedelta
from typing import ClassVar

from pharos.agents.herald.channels.base import Channel, Refused
from pharos.home import Home
from pharos.records.base import Record
from pharos.records.delivery import ChannelName


class UsedChannel(Record):
    """Marks a channel that has delivered a message. The id is the channel's name."""

    kind: ClassVar[str] = "used_channel"


def note_delivery(home: Home, name: ChannelName) -> None:
    if not home.records.get(UsedChannel, name):
        home.records.save_all([UsedChannel(id=name)])


def refuse_if_missing(home: Home, name: ChannelName, channel: Channel, *, was_set_up: bool = False) -> None:
    """Raise `Refused` if the channel is not set up now, but has delivered before or `was_set_up` at planning."""
    if channel.set_up or name in home.settings.alerts.retired_channels:
        return
    if was_set_up or home.records.get(UsedChannel, name):
        # Another job may have the secret that this one lacks, so the retry comes soon.
        raise Refused(
            f"This channel was in use, but is not set up for this job. To use it, {channel.setting_up}. "
            f'If you have given it up, set retired_channels = ["{name}"] under [alerts].',
            wait=timedelta(minutes=1),
        )
