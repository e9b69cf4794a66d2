"""The samples of awkward tables, through the command, with the values that their notes expect."""

import os
import shutil
import subprocess
import sys

import pytest

from pharos import Pharos
from pharos.common.errors import InputError
from tests.support.command import pharos


@pytest.fixture
def at_home(data, home):
    """Copies a sample into the home, with its settings, and ingests it."""

    def load(name, expect=0):
        shutil.copytree(data / "awkward_tables" / name, home.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
        home.path.chmod(0o700)
        return pharos("ingest", home.path / "cases.csv", expect=expect) if (home.path / "cases.csv").exists() else None

    return load


def screened(*words):
    return {(row["drug"], row["reaction"]): row["cases"] for row in pharos("screen", *words, "--json").json}


@pytest.mark.parametrize(
    ("name", "drug", "reaction", "cases"),
    [
        ("continuation-rows", "WARFARIN", "ANAEMIA", 12),
        ("dashboard-brand-lost", "KEYTRUDA", "COLITIS", 2),
        ("numbered-reaction-columns", "MMR", "RASH", 3),
        ("bracketed-list-one-term", "ZORVATINIB", "RASH", 3),
        ("name-strength-dash-form", "VELBRELA", "ATAXIA", 3),
        ("vigilyze-combination-in-list", "LIRAGLUTIDE", "NAUSEA", 2),
    ],
)
def test_a_pair(at_home, name, drug, reaction, cases):
    at_home(name)
    assert screened("--drug", drug, "--reaction", reaction) == {(drug, reaction): cases}


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("name-acid-and-salt", {"alendronate": 2, "valproate": 3, "mycophenolate": 2}),
        ("name-unlisted-salt", {"trametinib": 2, "oxycodone": 2, "pemetrexed": 2, "aspirin": 2, "azilsartan": 1}),
        (
            "name-fda-prefix-and-suffix",
            dict.fromkeys(("trastuzumab deruxtecan", "belantamab mafodotin"), 2)
            | dict.fromkeys(("trastuzumab emtansine", "mirvetuximab soravtansine"), 1)
            | dict.fromkeys(("onasemnogene abeparvovec", "pegvaliase"), 1),
        ),
    ],
)
def test_names(at_home, name, counts):
    at_home(name)
    assert {drug: pharos("drugs", drug, "--json").json["cases"] for drug in counts} == counts


def test_a_death_column_that_counts_animals(at_home):
    at_home("death-column-is-a-count")
    assert list(screened("--drug", "Zorvatinib", "--reaction", "Collapse", "--outcome", "DE").values()) == [3]


def test_a_vaccines_full_name(data):
    pharos("ingest", *(data / "awkward_tables/vaers-full-name-counts-whole-type").glob("*.csv"))
    assert list(screened("--drug", "COVID19 (COVID19 (MODERNA))", "--reaction", "Headache").values()) == [2]


def test_vaers_files_in_a_zip_each(data, stored):
    assert len(stored(*(data / "awkward_tables/vaers-file-zipped-singly").glob("*.zip"))) == 3


def test_a_table_in_a_zip_or_folder_gets_the_message_that_it_gets_alone(data, tmp_path):
    archive = data / "awkward_tables/table-in-zip/cases.zip"
    shutil.unpack_archive(archive, tmp_path / "folder")
    for path in (archive, tmp_path / "folder", tmp_path / "folder/cases.csv"):
        said = pharos("ingest", path, expect=2).err
        assert "cases.csv: no column was found for case_id" in said and "[table.columns]" in said


def test_brands_that_are_not_counted_are_not_claimed(at_home):
    at_home("name-brand-claim")
    said = pharos("drugs", "semaglutide")
    assert "gives no ingredients" in said.out and "salts, brands" not in said.out and "OZEMPIC" in said.err


def test_bullets_and_drugs_that_are_not_suspected(at_home):
    at_home("daen-export")
    assert screened("--all", "--min-cases", 1) == {("WARFARIN", "EPISTAXIS"): 2, ("WARFARIN", "ANAEMIA"): 1}


def test_comma_lists(at_home):
    assert "this reaction has a comma" in at_home("comma-lists-with-follow-up", expect=2).err


def test_the_dashboard_is_no_background(at_home):
    at_home("dashboard-false-background")
    (row,) = pharos("screen", "--drug", "pembrolizumab", "--reaction", "colitis", "--json").json
    (source,) = Pharos().home.sources()
    assert (row["cases"], row["prr"], source.id, source.own) == (65, None, "fda-dashboard", False)


def test_the_dashboard_ties_no_indication_to_a_drug(at_home):
    at_home("dashboard-indication-by-position")
    assert [each["drug_seq"] for each in Pharos().home.dataset().case("90000003")["indications"]] == [None, None]


def test_no_primary_suspect(at_home):
    at_home("invented-primary-suspect")
    assert "ranks no suspects" in pharos("screen", "--drug", "nivolumab", "--role", "primary", expect=2).err


def test_nobody_is_put_in_namibia(at_home):
    at_home("na-country-from-r")
    counts = [screened("--drug", "warfarin", "--reaction", "epistaxis", "--country", each) for each in ("NA", "DE")]
    assert [sum(each.values()) for each in counts] == [0, 1]


def test_designated_events_in_two_columns(at_home):
    at_home("dme-two-columns")
    with pytest.raises(InputError, match=r"line 1: .*`Code,Designated Medical Event`.*head their column `pt`"):
        _ = Pharos().home.vocabulary


def test_an_ascii_locale(at_home):
    at_home("ascii-locale")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "pharos", "screen", "--all", "--min-cases", "1"]
    assert b"NAUSEA" in subprocess.run(command, env=ascii_only, capture_output=True, check=True).stdout
