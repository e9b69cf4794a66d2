"""The whole story on invented data, through the ordinary ingest and agents, in a home of its own."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from pharos.agents import pipeline
from pharos.common.errors import UsageError
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.operations.demo.invented import WATCHED, write_demo_files
from pharos.records.run import Run
from pharos.settings.load import FILE_NAME, load_settings
from pharos.sources.ingest import ingest

INDEX_PREFIX = "pharos-demo"
_MARK = "# The home of `pharos demo`, which empties it each time."
_SETTINGS = """{mark}

{products}
[people]
safety_lead = ["safety-lead@example.org"]
vp = ["vp@example.org"]

[elasticsearch]
index_prefix = "{prefix}"
"""


class Demo(NamedTuple):
    home: Home
    baseline: Run
    alarm: Run


def play(folder: Path, progress: Progress = silent) -> Demo:
    home = _fresh_home(folder)
    story = write_demo_files(home.path / "faers", home.clock().date())
    ingest(home, story.history, until=story.history_until, progress=progress)
    baseline = pipeline.run(home, progress)
    ingest(home, [story.week], until=story.week_until, progress=progress)
    return Demo(home, baseline, pipeline.run(home, progress))


def _fresh_home(folder: Path) -> Home:
    settings = folder / FILE_NAME
    if any(folder.glob("*")) and not (settings.is_file() and settings.read_bytes().startswith(_MARK.encode())):
        raise UsageError(f"{folder} holds something other than a demo. Move it, or name another with --folder.")
    if load_settings(folder.parent).elasticsearch.index_prefix == INDEX_PREFIX:
        raise UsageError(f"Your own indices have the demo's prefix, {INDEX_PREFIX}. The demo would empty them.")
    # Invented pages must reach no real channel, and invented cases no real index.
    for name in list(os.environ):
        if name.startswith(("PHAROS_SLACK_", "PHAROS_ELASTICSEARCH_INDEX_PREFIX")):
            del os.environ[name]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    products = "\n".join(f'[[products]]\nname = "{name}"\n' for name in WATCHED)
    settings.write_text(_SETTINGS.format(mark=_MARK, products=products, prefix=INDEX_PREFIX), "utf-8")
    Home(folder).engine.drop()
    return Home(folder)
