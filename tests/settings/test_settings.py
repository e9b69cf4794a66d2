"""What the settings refuse, and what they keep to themselves."""

import pytest

from pharos.common.errors import InputError
from pharos.settings import Settings
from pharos.settings.load import load_settings


def loaded(folder, text):
    (folder / "pharos.toml").write_text(text, "utf-8")
    return load_settings(folder)


def test_a_password_in_the_clusters_address_is_in_no_dump_or_fingerprint():
    one, other = (Settings(elasticsearch={"url": f"https://elastic:{word}@localhost"}) for word in ("hunter2", "b"))
    assert one.fingerprint() == other.fingerprint()
    assert "hunter2" not in repr(one) + one.model_dump_json()


@pytest.mark.parametrize("key", ["alerts.console_url", "fetch.faers_url", "literature.url", "jira.url"])
@pytest.mark.parametrize("url", ["localhost", "https://me:hunter2@localhost", "https://localhost?key=hunter2"])
def test_other_addresses_hold_no_secret(tmp_path, key, url):
    with pytest.raises(InputError, match=key) as refusal:
        loaded(tmp_path, f'{key} = "{url}"')
    assert "hunter2" not in str(refusal.value)


def test_a_products_own_people_are_read_as_the_teams_are(tmp_path):
    product = '[[products]]\nname = "X"\nsafety_lead = "{}"'
    assert loaded(tmp_path, product.format("Lead <a@example.org>")).products[0].safety_lead == ("a@example.org",)
    with pytest.raises(InputError, match=r"line 3: .*not one mail address"):
        loaded(tmp_path, product.format("a@example.org, b@example.org"))
