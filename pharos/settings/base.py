"""What every section of pharos.toml shares."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, SecretStr, ValidationInfo

T = TypeVar("T")


class ConfigSection(BaseModel):
    # Building validators on first use keeps them out of the start-up of commands that never need them.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, str_strip_whitespace=True)

    def fingerprint(self) -> str:
        """Identifies these values in the audit log."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]


def _from_home(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("home", "")) / path.expanduser()


HomePath = Annotated[Path, AfterValidator(_from_home)]
"""A path that is relative to the home, wherever the command was started."""

Many = Annotated[tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
"""A list, which may also be written as a single string."""


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.username or parts.password or parts.query:
        raise ValueError("keys and passwords come from the environment, not from the address")
    # These signs would end a link in Slack or Jira.
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"[\s<>|]", text):
        raise ValueError("write an address that begins with https:// or http://")
    return text.rstrip("/")


Url = Annotated[str, AfterValidator(_url)]
"""A web address with no secret in it, and no closing slash."""

MAILBOX = r"[^\s@<>,;\"()]+@[^\s@<>,;\"()]+"


def _mail_address(text: str) -> str:
    if found := re.fullmatch(rf"({MAILBOX})|[^<>@\r\n]*<({MAILBOX})>", text):
        return found[1] or found[2]
    raise ValueError(f'{text!r} is not one mail address; write several as ["a@example.org", "b@example.org"]')


MailAddress = Annotated[str, AfterValidator(_mail_address)]


def secret(name: str) -> SecretStr | None:
    """The value of PHAROS_<name>. Secrets come from the environment only."""
    value = os.environ.get(f"PHAROS_{name}", "").strip()
    return SecretStr(value) if value else None
