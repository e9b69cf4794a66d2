"""Settings that no longer exist. They are ignored and commented out, so that an upgrade does not stop the runs."""

import re
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pharos.common.files import replacing

_DETECTION = "new cases are now weighed by one rule, which needs no such number"
RETIRED = {
    ("detection", "launch_cases"): _DETECTION,
    ("detection", "repage_ratio"): _DETECTION,
    ("detection", "min_overdispersion"): _DETECTION,
    ("detection", "min_standing_overdispersion"): _DETECTION,
}
"""The reason for retiring each setting, by its section and key."""


def take_retired(values: dict[str, Any]) -> list[tuple[str, str]]:
    """Remove the retired settings from `values`, and return the section and key of each."""
    found = [
        (section, key) for section, key in RETIRED if isinstance(held := values.get(section), dict) and key in held
    ]
    for section, key in found:
        del values[section][key]
    return found


def comment_out(path: Path, section: str, key: str) -> bool:
    """Comment out a setting's line. Returns False if the file is read-only, or the line has another setting too."""
    with suppress(OSError):
        text = path.read_bytes().decode()
        expected = _values(text)
        expected[section].pop(key, None)
        for line in re.finditer(
            rf"""^\ufeff?([ \t]*)(?:{section}\s*\.\s*)?["']?{key}["']?[ \t]*=""", text, re.MULTILINE
        ):
            changed = f"{text[: line.end(1)]}# Retired: {text[line.end(1) :]}"
            if {section: {}} | _values(changed) == expected:
                with replacing(path.resolve()) as scratch:
                    shutil.copy(path, scratch)
                    scratch.write_bytes(changed.encode())
                return True
    return False


def _values(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError:
        return {}
