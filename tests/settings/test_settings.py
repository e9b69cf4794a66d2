"""What the settings refuse, and what they keep to themselves."""

import pytest

from pharos.common.errors import InputError
from pharos.home import Home
from pharos.records.bookkeeping import Remark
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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[detection]\r\n  launch_cases=3\r\n", "[detection]\r\n  # Retired: launch_cases=3\r\n"),
        ("\ufeffdetection.launch_cases = 3", "\ufeff# Retired: detection.launch_cases = 3"),
        ("detection = {launch_cases = 3}", "detection = {launch_cases = 3}"),
    ],
)
def test_a_retired_setting_is_commented_out_where_it_has_a_line_of_its_own(tmp_path, caplog, text, expected):
    (path := tmp_path / "pharos.toml").write_bytes(text.encode())
    path.chmod(0o640)
    assert "`detection.launch_cases`" in Home(tmp_path).records.last(Remark).text
    assert ("commented out" if text != expected else "Please remove it") in caplog.text
    assert (path.read_bytes().decode(), path.stat().st_mode & 0o777) == (expected, 0o640)
