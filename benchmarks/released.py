"""The last release's code, for measuring against and for making stores of its format. It runs on today's libraries."""

import io
import subprocess
import zipfile
from pathlib import Path

COMMIT = "0dac166"
CLONE = Path(__file__).parents[1]


def check_out(folder: Path, commit: str = COMMIT) -> Path:
    """Raises `CalledProcessError` in a clone that lacks the commit, as a shallow one does."""
    # A zip, since no one way to unpack a tar suits both Python 3.11.2 and 3.12.
    done = subprocess.run(["git", "-C", CLONE, "archive", "--format=zip", commit], stdout=subprocess.PIPE, check=True)
    with zipfile.ZipFile(io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder)
    return folder
