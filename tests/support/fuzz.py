"""Feeding damaged files to the readers. Each must be read or clearly refused.

python -m tests.support.fuzz FORMAT SECONDS [SAMPLE ...]
"""

import io
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from pathlib import Path

from pharos.common.errors import UsageError
from pharos.records.cases.derive import derive
from pharos.records.cases.schema import CASE
from pharos.settings import Settings
from pharos.sources.ingest import recognise
from tests.support.formats import FORMATS, invented

ODD = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"',;|\\<>&[]{}()\xff\x81"),
    *b"null true [] {} -1 1e999 99999999999999999999 31/02/2024 NA \\ud800 &#0; &amp; <a/> ,<BR><BR>".split(),
    "²٣İß\u2028\ufeff".encode(),
    b"",
]
_PIECE = re.compile(rb'"[^"\n]*"|\{[^{}]*\}|\[[^\[\]]*\]|<(\w+)[^<>]*>[^<]*</\1>|<[^<>]*/>|[^,<>"\n]+')


def damaged(data, rng):
    """Mostly by whole values and elements, so that the damage gets past the syntax."""
    if data.startswith(b"PK") and rng.random() < 0.8:
        out = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
            target = rng.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 9])
            for name in old.namelist():
                new.writestr(name, damaged(old.read(name), rng) if name == target else old.read(name))
        return out.getvalue()
    pieces = list(_PIECE.finditer(data))
    for piece in sorted(rng.sample(pieces, min(len(pieces), rng.randint(1, 4))), key=lambda each: -each.start()):
        odd, at = rng.choice(ODD), rng.randrange(*piece.span())
        start, end, new = rng.choice(
            [
                (*piece.span(), odd),
                (*piece.span(), b'"' + odd + b'"'),
                (*piece.span(), rng.choice(pieces)[0]),
                (*piece.span(), piece[0] * 2),
                (*piece.span(), b""),
                (at, at + 1, rng.randbytes(1)),
                (at, at, odd),
            ]
        )
        data = data[:start] + new + data[end:]
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.02 else data


def is_read(path):
    """False if it is refused. Anything else that is raised is a fault."""
    try:
        for extract in recognise([path], Settings())[0]:
            for table in filter(len, extract.read()):
                assert not table["case_id"].null_count
                derive(table, "fuzz").cast(CASE).validate(full=True)
    except UsageError:
        return False
    return True


def main(name, seconds, *samples):
    folder, rng = Path(tempfile.mkdtemp(prefix="fuzz-")), random.Random()
    seeds = [file.read_bytes() for file in (FORMATS[name](invented(3), folder / name), *map(Path, samples))]
    end, counts, faults = time.monotonic() + float(seconds), {"read": 0, "refused": 0, "faults": 0}, set()
    while time.monotonic() < end:
        (folder / name).write_bytes(damaged(rng.choice(seeds), rng))
        try:
            counts["read" if is_read(folder / name) else "refused"] += 1
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in a Rust library is no Exception.
            counts["faults"] += 1
            if (place := traceback.extract_tb(error.__traceback__)[-1][:2]) not in faults:
                faults.add(place)
                print((folder / name).rename(folder / f"{len(faults)}-{name}"), traceback.format_exc(-4), flush=True)
    print(name, counts)


if __name__ == "__main__":
    main(*sys.argv[1:])
