import pytest

from pharos.common.countries import CENTROIDS, EU_MEMBERS, country_code, country_name, country_names, fold_eu

WRITTEN = {
    "jp": "JP",
    "USA": "US",
    "DEU": "DE",
    "United States of America": "US",
    "TAIWAN, PROVINCE OF CHINA": "TW",
    "KOREA, REPUBLIC OF": "KR",
    "KOREA, DEMOCRATIC PEOPLE'S REPUBLIC OF": "KP",
    "CONGO, THE DEMOCRATIC REPUBLIC OF THE": "CD",
    "IRAN (ISLAMIC REP.)": "IR",
    "Czech Republic": "CZ",
    "Cote d'Ivoire": "CI",
    "N/A": None,
    "": None,
    "Narnia": None,
}


@pytest.mark.parametrize(("text", "code"), WRITTEN.items())
def test_a_country_is_read_as_reports_write_it(text, code):
    assert country_code(text) == code


def test_every_country_has_a_place_and_a_name_that_leads_back_to_it():
    assert set(country_names()) == set(CENTROIDS)
    assert all(country_code(country_name(code)) == code for code in CENTROIDS)


def test_only_members_fold_to_the_union():
    assert len(EU_MEMBERS & set(CENTROIDS)) == 27
    assert [fold_eu(code) for code in ("FR", "EU", "GB", "CH")] == ["EU", "EU", "GB", "CH"]
