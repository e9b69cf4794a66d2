import pytest

from pharos.records.cases.selection import Selection
from pharos.sources.ingest import ingest


@pytest.fixture
def stored(make_home):
    """`stored(path, table={...})` ingests under those settings, and gives the one source's live cases by id."""

    def run(*paths, **settings):
        home = make_home(**settings)
        run.funnel = ingest(home, paths)
        dataset = home.dataset()
        return {case["case_id"]: case for case in dataset.find(Selection(dataset.source.id, scope="live")).to_pylist()}

    return run


@pytest.fixture
def write(tmp_path):
    def save(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return tmp_path / name

    return save
