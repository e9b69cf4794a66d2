"""What `doctor` finds beyond the store's parts, which have the drill."""

from tests.support.cases import case, load
from tests.support.command import pharos


def test_a_product_behind_an_unresolved_brand_fails_until_the_brand_is_named(home):
    settings = home.path / "pharos.toml"
    settings.write_text('[[products]]\nname = "semaglutide"\n')
    load(
        home,
        [case(n, [{"role": "PS", "name": "Ozempic"}], "Pancreatitis") for n in range(9)],
        source="own",
        background=False,
    )
    (check,) = (check for check in pharos("doctor", "--json", expect=1).json if check["outcome"] == "failed")
    assert "SEMAGLUTIDE" in check["text"] and "9 cases" in check["text"] and "OZEMPIC" in check["text"]
    settings.write_text(settings.read_text() + 'synonyms = ["Ozempic"]\n')
    pharos("doctor")
