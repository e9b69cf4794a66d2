"""Files and links that are kept with a signal. They are in the record store, so backups and both engines have them."""

import base64
import hashlib
import uuid
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import JsonValue

from pharos.common.errors import EngineError, InputError, NotFound, UsageError
from pharos.common.wording import one_line
from pharos.home import Home
from pharos.records.attachment import Attachment, AttachmentPart
from pharos.records.review import Completion
from pharos.records.signal import Signal
from pharos.review.changes import Actor, checked, name_of, reviewable
from pharos.store.engines.repository import Repository

# About what mail servers let through, which is how such files reach a team.
MAX_BYTES = 20 << 20
_PART_BYTES = 512 << 10
_LONGEST_NAME = 255


def attachments(records: Repository, signal_id: str) -> list[Attachment]:
    """Oldest first, and with the removed ones."""
    return sorted(records.scan(Attachment, signal_id=signal_id), key=lambda each: each.at)


def attach(home: Home, signal_id: str, path_or_link: str, who: Actor) -> Attachment:
    if "://" in path_or_link:
        return attach_link(home, signal_id, path_or_link, who)
    if not (path := Path(path_or_link).expanduser()).is_file():
        raise InputError(path, "there is no such file. A link begins with https:// or http://")
    with path.open("rb") as file:
        return attach_file(home, signal_id, path.name, file.read(MAX_BYTES + 1), who)


def attach_file(home: Home, signal_id: str, name: str, content: bytes, who: Actor) -> Attachment:
    if len(content) > MAX_BYTES:
        raise UsageError(f"{name} is over the limit of {MAX_BYTES >> 20} MB. Keep it elsewhere, and attach a link.")
    if not content:
        raise UsageError(f"{name} is empty.")
    attachment, starts = _new(home, signal_id, name, who), range(0, len(content), _PART_BYTES)
    attachment.size, attachment.sha256, attachment.parts = (
        len(content),
        hashlib.sha256(content).hexdigest(),
        len(starts),
    )
    pieces = (base64.b64encode(content[start : start + _PART_BYTES]).decode() for start in starts)
    # Save the parts first, so that a crash cannot leave a listed file with parts missing.
    home.records.save_all(
        [AttachmentPart(id=id, data=data) for id, data in zip(_parts(attachment), pieces, strict=True)]
    )
    return _store(home, attachment, name_of(who), "attachment added")


def attach_link(home: Home, signal_id: str, url: str, who: Actor, name: str = "") -> Attachment:
    """The address is kept, and never fetched."""
    url = checked_link(url)
    attachment = _new(home, signal_id, name.strip() or url, who)
    attachment.url = url
    return _store(home, attachment, name_of(who), "attachment added")


def checked_link(url: str) -> str:
    url = checked(url, needed="Choose a file, or give a link.")
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise UsageError("A link begins with https:// or http://.")
    return url


def find_attachment(records: Repository, signal_id: str, id: str) -> Attachment:
    attachment = records.get(Attachment, id.strip().upper())
    if (
        not attachment
        or attachment.removed
        or signal_id.strip().upper() not in records.require(Signal, attachment.signal_id).ids
    ):
        raise NotFound(f"{signal_id} has no attachment {id}.")
    return attachment


def read_file(home: Home, attachment: Attachment, actor: str) -> bytes:
    if attachment.url:
        raise UsageError(f"{attachment.id} is a link, to {attachment.url}")
    content = b"".join(base64.b64decode(part.data) for part in home.records.scan(AttachmentPart, id=_parts(attachment)))
    if hashlib.sha256(content).hexdigest() != attachment.sha256:
        raise EngineError(f"Attachment {attachment.id} is damaged. Restore it from a backup.")
    home.audit.append(home.audit.event(actor, "attachment read", attachment.signal_id, new=_facts(attachment)))
    return content


def remove(home: Home, signal_id: str, id: str, reason: str, who: Actor) -> Attachment:
    """Delete the content, since it may be the wrong patient's. The name and hash stay on record."""
    attachment, actor = find_attachment(home.records, reviewable(home, signal_id, who).id, id), name_of(who)
    attachment.removed = Completion(at=home.clock(), actor=actor, note=checked(reason, needed="Say why it is removed."))
    _store(home, attachment, actor, "attachment removed")
    for part in list(home.records.scan(AttachmentPart, id=_parts(attachment))):
        home.records.delete(part)
    return attachment


def _new(home: Home, signal_id: str, name: str, who: Actor) -> Attachment:
    signal_id, actor = reviewable(home, signal_id, who).id, name_of(who)
    id, name = f"A-{uuid.uuid4().hex[:10].upper()}", one_line(name)
    name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 21]}…{name[-20:]}"
    return Attachment(id=id, signal_id=signal_id, name=name or id, at=home.clock(), actor=actor)


def _parts(attachment: Attachment) -> list[str]:
    return [f"{attachment.id}/{number:04d}" for number in range(attachment.parts)]


def _store(home: Home, attachment: Attachment, actor: str, action: str) -> Attachment:
    attachment.pending_audit.append(home.audit.event(actor, action, attachment.signal_id, new=_facts(attachment)))
    home.records.save(attachment)
    home.audit.settle([attachment])
    return attachment


def _facts(attachment: Attachment) -> JsonValue:
    """For the audit log. The name and URL are left out, since they may name a patient."""
    return attachment.model_dump(include={"id", "size", "sha256"}, exclude_defaults=True)
