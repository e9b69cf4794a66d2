"""The main job from the command line."""

import re
import tomllib

import pytest

from pharos.home import Home
from pharos.settings.load import load_settings
from tests.support.cases import case, load
from tests.support.command import pharos


def test_the_demo_pages_one_story_and_leaves_the_users_own_data_alone(home, monkeypatch):
    load(home, [case(1, "MINE", "Rash")])
    monkeypatch.setenv("PHAROS_SLACK_WEBHOOK_URL", "http://127.0.0.1:9/never")
    screen = " ".join(pharos("demo").out.split())
    for words in ("CRITICAL CARDIVEX – VISION LOSS", "JP 24, KR 15, IN 11", "vp@example.org", "lawyers' reports"):
        assert words in screen
    (ticket,) = home.path.glob("pharos-demo/outbox/*jira*")
    assert all(words in ticket.read_text() for words in ("JP 24, KR 15, IN 11", "SUDDEN VISUAL LOSS"))
    assert home.dataset().total(home.dataset().everything) == 1

    monkeypatch.setenv("PHAROS_HOME", str(home.path / "pharos-demo"))
    (paged,) = pharos("signals", "list", "--paged", "--json").json
    assert paged["id"] == "S-864AE35780"
    assert paged.keys() >= {"id", "drug", "reaction", "tier", "state", "paged", "cases", "prr", "reasons"}
    assert "Paged as CRITICAL" in pharos("signals", "show", paged["id"].lower()).out
    assert pharos("status", "--json").json.items() >= {"unanswered": 1, "problems": []}.items()
    (row,) = (
        r for r in pharos("screen", "--groups", "--drug", "cardivex", "--json").json if r["reaction"] == "VISION LOSS"
    )
    assert (row["cases"], row["prr"], row["eb05"]) == (paged["cases"], paged["prr"], paged["eb05"])


def test_a_backtest_of_the_demo_pages_in_the_bad_week(tmp_path, monkeypatch):
    played = pharos("demo", "--folder", tmp_path / "demo", "--json").json
    monkeypatch.setenv("PHAROS_HOME", played["home"])
    before, cutoff = sorted(Home().path.rglob("outbox/*")), played["alarm"]["cutoffs"]["fda"]
    (page,) = pharos("backtest", tmp_path / "demo/faers", "--from", played["baseline"]["cutoffs"]["fda"], "--json").json
    assert (page["drug"], page["reaction"], page["paged_on"]) == ("CARDIVEX", "VISION LOSS", cutoff)
    assert sorted(Home().path.rglob("outbox/*")) == before


def test_the_demo_never_empties_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert "something other than a demo" in pharos("demo", "--folder", tmp_path, expect=2).err
    assert (tmp_path / "thesis.txt").exists()


def test_init_writes_settings_that_load_even_with_every_example_switched_on(home):
    pharos("init", 'quo"te', "Metformin")
    path = home.path / "pharos.toml"
    assert [product.name for product in load_settings(home.path).products] == ['quo"te', "Metformin"]
    assert "exists already" in pharos("init", expect=2).err
    path.write_text(re.sub(r"^# (?=\[|\w+ = )", "", path.read_text(), flags=re.MULTILINE))
    assert "jira" in tomllib.loads(path.read_text())
    assert load_settings(home.path).people.vp == ("vp@example.org",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[[products]]\nname = "a"\n\n[[products]]\nnmae = "b"\n',
            "line 5: `products.nmae` is not a setting; did you mean `name`?",
        ),
        ('[vocabulry]\nqueries = "a"\n', "line 1: `vocabulry` is not a setting; did you mean `vocabulary`?"),
        ('[products]\nname = "a"\n', "write [[products]]"),
        ("[tiers]\nhigh_prr = -1\n", "line 2: `tiers.high_prr`"),
        ("[[products]]\nname = semaglutide\n", "line 2"),
    ],
)
def test_a_mistake_in_the_settings_gets_one_clear_message(home, text, message):
    (home.path / "pharos.toml").write_text(text)
    assert message in pharos("status", expect=2).err


@pytest.mark.parametrize(
    ("sample", "cases", "product"),
    [
        ("faers_ascii_2015q1_example.zip", 499, "adalimumab"),
        ("faers_ascii_2022Q4.zip", 1562, "adalimumab"),
        ("2025q4_1000", 1000, "methotrexate"),
        ("faers_real_sample_2026q2.zip", 25, "ribavirin"),
    ],
)
def test_the_real_samples_ingest_run_and_screen(home, data, sample, cases, product):
    pharos("init", product)
    pharos("ingest", data / "faers" / sample)
    assert pharos("run", "--json").json["baseline_products"] == [product.upper()]
    assert pharos("status", "--json").json["cases"] == cases
    assert pharos("screen", "--all", "--min-cases", "1", "--json").json
