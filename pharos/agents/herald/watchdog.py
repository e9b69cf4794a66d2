"""Alerting the operator when PHAROS itself fails. Nothing here needs the store or valid settings."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pharos.agents.herald.channels import not_set_up
from pharos.agents.herald.channels.base import Envelope, Undelivered
from pharos.agents.herald.routes import Directory
from pharos.common.clock import Clock, utc_now
from pharos.common.errors import Busy, InputError, cause
from pharos.common.files import write_file
from pharos.common.wording import one_line, shortened
from pharos.home import Home
from pharos.records.message import Message
from pharos.settings import Settings
from pharos.settings.base import secret
from pharos.settings.load import FILE_NAME
from pharos.settings.workflows import Workflows, load_workflows

_FOLDER = Path("pharos-data", "alerted")
_CONTACTS = _FOLDER / "contacts.json"
# The sections of pharos.toml that say how the operator is reached.
_SECTIONS = {"people", "email", "slack", "alerts"}


@contextmanager
def alerting_on_failure(path: Path, command: str, home: Home | None = None) -> Iterator[None]:
    """If the block fails, alert the operator directly: the outbox needs the settings, store and workflows."""
    try:
        yield
    except Busy:
        raise
    except Exception as error:
        text = f"`pharos {command}` cannot work, so pages and notices may not be going out. {cause(error)}"
        alert_directly(home.settings if home else _contacts(path), path, home.clock if home else utc_now, text)
        raise


def alert(text: str) -> Message:
    first_sentence = one_line(text).partition(". ")[0]
    return Message(
        subject=f"Needs attention: {shortened(first_sentence, 110)}",
        lead=text,
        footer=["`pharos status` and `pharos doctor` say more."],
    )


def alert_directly(settings: Settings, path: Path, clock: Clock, text: str) -> None:
    """Send an alert without the outbox. A marker file in the home limits it to one a day for each address."""
    directory, now = Directory(settings, path, clock), clock()
    for address in directory.addresses(workflows_or_shipped(path).routing.operator):
        id = hashlib.sha256(f"{now.date()} {address}".encode()).hexdigest()[:16]
        channel, envelope = directory.channels[address.channel], Envelope(id, address.recipient, alert(text))
        with suppress(Undelivered, OSError):
            if (sent := path / _FOLDER / id).exists():
                continue
            if channel.set_up:
                channel.send(envelope)
            else:
                not_set_up.file(channel, address.channel, envelope, now)
            _make_folder(path)
            sent.touch()


def workflows_or_shipped(path: Path) -> Workflows:
    """Fall back to the shipped workflows, since a broken file may be the fault that is being reported."""
    try:
        return load_workflows(path)
    except InputError:
        return load_workflows(None)


def save_contacts(settings: Settings, path: Path) -> None:
    """Save the operator's contact settings, for use if pharos.toml later has a mistake in them."""
    if not (settings.email.host or settings.slack.channel or (path / _CONTACTS).exists()):
        return
    contacts = settings.model_dump_json(include=_SECTIONS, exclude_defaults=True)
    with suppress(OSError):
        if not (path / _CONTACTS).exists() or (path / _CONTACTS).read_bytes() != contacts.encode():
            _make_folder(path)
            write_file(path / _CONTACTS, contacts.encode())


def heartbeat(name: str, timeout: float) -> list[str]:
    """Call the URL in PHAROS_<name>, if there is one. Returns what went wrong."""
    if not (url := secret(name)):
        return []
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url.get_secret_value(), timeout=timeout):
            return []
    except (OSError, HTTPException, ValueError) as error:
        return [f"The heartbeat at PHAROS_{name} was not taken ({getattr(error, 'code', type(error).__name__)})."]


def _contacts(path: Path) -> Settings:
    """The contact settings. A section that is invalid in pharos.toml is taken from the saved copy."""
    sections: dict[str, Any] = {}
    for found in _contact_candidates(path):
        for name in _SECTIONS.intersection(found):
            with suppress(ValueError):
                Settings.model_validate({name: found[name]}, context={"home": path})
                sections[name] = found[name]
    return Settings.model_validate(sections, context={"home": path})


def _contact_candidates(path: Path) -> Iterator[dict[str, Any]]:
    """The saved contact settings, and then each section of pharos.toml that can still be parsed."""
    with suppress(OSError, ValueError):
        yield json.loads((path / _CONTACTS).read_bytes())
    with suppress(OSError):
        text = (path / FILE_NAME).read_text("utf-8-sig", errors="replace")
        # Parse each section with its subsections separately, so that a mistake in one does not lose the rest.
        for piece in re.split(r"^(?=[ \t]*\[+[^.\]\n]*\])", text, flags=re.MULTILINE):
            with suppress(tomllib.TOMLDecodeError):
                yield tomllib.loads(piece)


def _make_folder(path: Path) -> None:
    (path / _FOLDER.parent).mkdir(exist_ok=True, mode=0o700)
    (path / _FOLDER).mkdir(exist_ok=True)
