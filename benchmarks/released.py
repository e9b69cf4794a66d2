"""The last release's code, for measuring against and for making stores of its format. It runs on today's libraries."""

import io
import subprocess
import tarfile
from pathlib import Path

COMMIT = "3153b8d"
CLONE = Path(__file__).parents[1]


def check_out(folder: Path) -> Path:
    """Raises `CalledProcessError` in a clone that lacks the commit, as a shallow one does."""
    archive = subprocess.run(["git", "-C", CLONE, "archive", COMMIT], stdout=subprocess.PIPE, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    return folder
