import shutil

import pytest

from pharos.common.errors import PharosError
from pharos.home import Home
from pharos.operations.nightly import nightly
from pharos.records.bookkeeping import Cursor
from pharos.sources.fetch.nightly import gather
from pharos.sources.ingest import ingest
from tests.support.cases import case
from tests.support.command import pharos
from tests.support.faers import TABLES, quarter, stored, typed


@pytest.fixture
def inbox(home):
    (home.path / "inbox").mkdir()
    return home.path / "inbox"


def test_with_nothing_set_up_nothing_is_asked(home, fda):
    assert (gather(home).extracts, fda.requests) == ([], [])


def test_stored_files_move_on_and_refused_ones_stay(home, inbox):
    (inbox / "broken.zip").write_bytes(b"PK")
    (inbox / "coming.zip.part").write_bytes(b"PK")
    for number in (1, 2):
        quarter(inbox, "2026Q2", [case(number, "A", "Rash")])
        with pytest.raises(PharosError, match=r"broken\.zip: this zip is cut short"):
            gather(home)
    assert sorted(stored(home)) == ["1", "2"]
    assert sorted(str(path.relative_to(inbox)) for path in inbox.rglob("*.*")) == [
        "broken.zip",
        "coming.zip.part",
        "done/2026-08-04/faers_ascii_2026q2-2.zip",
        "done/2026-08-04/faers_ascii_2026q2.zip",
    ]


@pytest.mark.parametrize("keeps_list", [True, False])
def test_what_came_since_a_backup_is_read_again_after_a_restore(home, inbox, clock, tmp_path, keeps_list):
    for number in (1, 2, 3):
        (inbox / "day.csv").write_text(f"case_id,drug,reaction,date\n{number},A,Rash,2026-08-0{number}\n")
        gather(home)
        clock.advance(days=1)
        if number == 1:
            pharos("backup", str(tmp_path / "backup.zip"))
    shutil.rmtree(home.data_folder)
    pharos("restore", str(tmp_path / "backup.zip"))
    restored = Home(home.path, home.settings, clock)
    if not keeps_list:
        restored.records.delete(restored.records.require(Cursor, "inbox"))
    gather(restored)
    assert (restored.sources()[0].cases, len(list(inbox.rglob("*.csv")))) == (3, 3)
    assert gather(restored).extracts == []


def test_the_inbox_is_read_though_fda_is_down(make_home, fda, inbox):
    home = make_home(fetch={"faers": True, "faers_url": fda.url, "inbox_source": "Ours"})
    for number, name in enumerate(("2026Q1", "2026Q2")):
        quarter(inbox, name, [case(number, "A", "Rash")])
    with pytest.raises(PharosError, match="no FAERS quarter") as failure:
        gather(home)
    assert (failure.value.funnel.live_cases, len(stored(home, "ours"))) == (2, 2)


def test_a_report_that_is_set_aside_is_not_passed_over(home, inbox):
    typed(inbox, DEMO=TABLES["DEMO"] + "41$4\n")
    with pytest.raises(PharosError, match="line 5: 2 fields"):
        gather(home)
    assert (len(stored(home)), gather(home).extracts) == (3, [])


def test_an_inbox_that_is_gone_is_not_an_empty_one(make_home):
    with pytest.raises(PharosError, match="no such folder"):
        gather(make_home(fetch={"inbox": "share/cases"}))


def test_the_alert_about_a_refused_file_quotes_none_of_it(home, inbox):
    (inbox / "cases.csv").write_text("case_id,drug,reaction,date\n1,A,Rash,lighthouse keeper\n")
    with pytest.raises(PharosError, match="lighthouse keeper"):
        ingest(home, [inbox / "cases.csv"])
    nightly(home)
    alerts = "".join(path.read_text() for path in home.path.glob("outbox/*.json"))
    assert "line 2: the date must be" in alerts and "lighthouse" not in alerts
