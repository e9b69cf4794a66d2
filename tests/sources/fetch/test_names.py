import shutil

import pytest

from pharos.common.errors import EngineError
from pharos.operations.nightly import refresh
from pharos.records.audit import AuditEntry
from pharos.settings import Product
from pharos.sources.fetch.names import fetch_names
from pharos.sources.name_log import log_names
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.fda import answer
from tests.support.names import PRODUCTS, PURPLE_BOOK, UNII, write_name_files, zipped
from tests.support.services import toml


@pytest.fixture
def urls(fda):
    months = ("2026/data-october.csv", "2026/data-november.csv", "2025/data-december.csv")
    page = "".join(f'<a href="files/{month}">CSV</a>' for month in months) + '<!-- <a href="2027/may.csv"> -->'
    fda.files |= {"/unii": zipped(Names=UNII), "/drugsatfda": zipped(Products=PRODUCTS), "/purplebook": page.encode()}
    fda.files[f"/files/{months[1]}"] = PURPLE_BOOK.encode()
    return {f"{name}_url": f"{fda.url}/{name}" for name in ("unii", "drugsatfda", "purplebook")}


def changes(home):
    return [entry for entry in home.records.scan(AuditEntry) if entry.action == "drug names changed"]


def test_fetched_names_are_counted_and_logged_once(engine, home, urls):
    (home.path / "pharos.toml").write_text(toml({"fetch": urls}))
    load(home, [case(name, [{"role": "PS", "name": name}], "Rash") for name in ("Ozempic", "Wegovy", "Hyrimoz")])
    assert pharos("drugs", "semaglutide", "--json").json["cases"] == 0
    assert "drug names are known" in pharos("fetch", "names").out
    shown = pharos("drugs", "semaglutide", "--json").json
    assert (shown["cases"], shown["notes"]) == (2, [])
    pharos("fetch", "names")
    (entry,) = changes(home)
    assert (entry.old, len(entry.new)) == ({}, 3)


def test_a_refresh_is_weekly_and_only_of_what_was_fetched(make_home, fda, urls, clock):
    home = make_home(fetch=urls)
    assert (refresh(home), fda.requests) == ([], [])
    fetch_names(home)
    fda.requests.clear()
    fda.files["/drugsatfda"] = zipped(Products=PRODUCTS + "4\t1MG\tRYBELSUS\tSEMAGLUTIDE\n")
    clock.advance(days=6)
    refresh(home)
    clock.advance(days=1)
    refresh(make_home(fetch=urls | {"names": False}))
    assert not fda.requests
    assert (refresh(home), len(changes(home))) == ([], 2)


@pytest.mark.parametrize(
    "fault", [answer(403), answer(200, b"<html>"), answer(200, zipped(Names=UNII[:70])), answer(200, zipped(a="b"))]
)
def test_a_failed_refresh_warns_and_changes_nothing(make_home, fda, urls, clock, fault):
    fetch_names(home := make_home(fetch=urls))
    before = home.name_files.fingerprint
    clock.advance(days=8)
    fda.faults["/unii"].append(fault)
    (warning,) = refresh(home)
    assert "unii.zip" in warning
    assert home.name_files.fingerprint == before


def test_a_change_to_the_team_s_own_files_is_logged(make_home, tmp_path):
    paths = write_name_files(tmp_path)
    home = make_home(vocabulary={"drug_names": paths})
    for text in (PRODUCTS, PRODUCTS, PRODUCTS.lower()):
        paths[1].write_text(text)
        log_names(home)
    assert len(changes(home)) == 2


def test_a_machine_without_the_stores_files_refuses_to_count_until_it_has_fetched_them(make_home, fda, urls):
    home = make_home(fetch=urls)
    load(home, [case(1, [{"seq": 1, "role": "PS", "name": "Wegovy"}], "Rash")])
    fetch_names(home)
    shutil.rmtree(home.name_files.downloads)
    with pytest.raises(EngineError, match="pharos fetch names"):
        home.dataset()
    assert make_home(fetch={"names": False}).dataset()
    assert refresh(home) == []
    assert home.dataset().product(Product(name="semaglutide")).values
