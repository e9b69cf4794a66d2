"""A channel that is not set up. Its messages go to the outbox folder, or fail if it has delivered before."""

import re
from datetime import datetime, timedelta
from typing import ClassVar

from pharos.agents.herald.channels.base import Channel, DeliveryRefused, Envelope, Undelivered
from pharos.common.files import write_file
from pharos.home import Home
from pharos.records.base import Record
from pharos.records.delivery import ChannelName

FOLDER = "outbox"


def file(channel: Channel, name: str, envelope: Envelope, planned_at: datetime) -> str:
    """Write the message to the outbox folder, and return its path within the home. A repeat replaces the file."""
    words = re.sub(r"[^a-z0-9]+", "-", f"{name} {envelope.recipient[:30]} {envelope.message.subject[:60]}".lower())
    path = f"{FOLDER}/{planned_at:%Y%m%d-%H%M%S}-{words.strip('-')}-{envelope.id[:8]}.{channel.suffix}"
    try:
        write_file(channel.home / path, channel.render(envelope))
    except OSError as error:
        raise Undelivered(f"The outbox folder cannot be written to: {error}") from None
    return path


class UsedChannel(Record):
    """Marks a channel that has delivered a message. The id is the channel's name."""

    kind: ClassVar[str] = "used_channel"


def note_delivery(home: Home, name: ChannelName) -> None:
    if not home.records.get(UsedChannel, name):
        home.records.save_all([UsedChannel(id=name)])


def refuse_if_missing(home: Home, name: ChannelName, channel: Channel, *, was_set_up: bool = False) -> None:
    """Refuse to send on a channel that is not set up now, but has delivered before or `was_set_up` at planning."""
    if channel.set_up or name in home.settings.alerts.retired_channels:
        return
    if was_set_up or home.records.get(UsedChannel, name):
        # Another job may have the secret that this one lacks, so the retry comes soon.
        raise DeliveryRefused(
            f"This channel was in use, but is not set up for this job. To use it, {channel.setting_up}. "
            f'If you have given it up, set retired_channels = ["{name}"] under [alerts].',
            wait=timedelta(minutes=1),
        )
