"""Where a channel that is not set up leaves what it would have sent."""

import re
from datetime import datetime

from pharos.agents.herald.channels.base import Channel, Envelope, Undelivered
from pharos.common.files import write_file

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
