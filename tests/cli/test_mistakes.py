"""A user's mistakes: each is named, and none looks like "all clear"."""

import pytest

from pharos.agents import pipeline
from pharos.common.errors import PharosError
from pharos.operations.status import status
from tests.support.cases import load
from tests.support.command import pharos
from tests.support.world import QUARTER, run_on, steady, watching


def watch(home, product):
    (home.path / "pharos.toml").write_text(
        f'[[products]]\nname = "{product}"\n[alerts.overdue_days_by_source]\nfda = 1'
    )
    load(home, steady(QUARTER), covers=QUARTER)


@pytest.mark.parametrize("option", ["--dry-run", "--as-of=2026-06-30"])
def test_a_look_names_a_mistyped_product(home, option):
    watch(home, "mistyped")
    assert "MISTYPED matches no case" in pharos("run", option).err
    pharos("run")
    assert "MISTYPED matches no case" in pharos("run", option).err


def test_a_look_at_a_day_before_the_data_says_so(home):
    watch(home, "X")
    assert "fda was not looked at" in pharos("run", "--as-of", "2001-01-01").err


def test_every_run_on_stale_data_says_so(home):
    watch(home, "X")
    assert all("is overdue" in pharos("run").err for _ in range(2))


def test_a_run_in_the_wrong_folder_leaves_nothing_there(home):
    assert "No product is watched" in pharos("run", expect=2).err
    assert not list(home.path.iterdir())


def test_a_clock_set_back_is_named_and_hides_no_failure(make_home, clock):
    home = watching(make_home)
    run_on(home, steady(QUARTER))
    clock.advance(days=-3)
    assert any("Check the clock" in text for text in status(home).problems)
    with pytest.raises(PharosError, match="No product"):
        pipeline.run(make_home())
    assert any("The last run failed" in text for text in status(home).problems)


def test_products_given_as_a_list_of_names_are_shown_the_right_form(home):
    (home.path / "pharos.toml").write_text('products = ["metformin"]')
    assert '[[products]], with name = "metformin"' in pharos("status", expect=2).err


def test_a_wrong_variable_is_not_blamed_on_the_settings_file(monkeypatch):
    monkeypatch.setenv("PHAROS_ELASTICSEARCH_URL", "127.0.0.1:1")
    assert pharos("status", expect=2).err.startswith("pharos: PHAROS_ELASTICSEARCH_URL: ")


def test_the_version_can_be_asked_for():
    assert pharos("--version").out.startswith("PHAROS 0.")


def test_a_store_that_cannot_be_opened_alerts_the_operator(home):
    (home.path / "pharos.toml").write_text('[[products]]\nname = "X"')
    home.data_folder.mkdir()
    (home.data_folder / "records.sqlite").write_text("not a database")
    pharos("run", expect=1)
    assert list(home.path.glob("outbox/*"))
