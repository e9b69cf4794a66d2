"""Where a channel that is not set up leaves what it would have sent."""

import re
from datetime import datetime

from pharos.agents.herald.channels.base import Channel, Envelope, Undelivered
from pharos.common.files import replacing

FOLDER = "outbox"


def file(channel: Channel, name: str, envelope: Envelope, planned_at: datetime) -> str:
    """Returns the file's path within the home. Filing a message again replaces its file."""
    words = re.sub(r"[^a-z0-9]+", "-", f"{name} {envelope.recipient[:30]} {envelope.message.subject[:60]}".lower())
    path = f"{FOLDER}/{planned_at:%Y%m%d-%H%M%S}-{words.strip('-')}-{envelope.id[:8]}.{channel.suffix}"
    try:
        with replacing(channel.home / path) as scratch:
            scratch.write_bytes(channel.render(envelope))
    except OSError as error:
        raise Undelivered(f"The outbox folder cannot be written to: {error}") from None
    return path
