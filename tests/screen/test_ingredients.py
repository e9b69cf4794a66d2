"""One row for each ingredient, and what a count cannot see."""

import pytest

from pharos.common.errors import NotFound, UsageError
from pharos.screen import Request, notes, product_caveats, screen
from pharos.screen.unresolved import hidden_products, name_caveats
from pharos.settings import Product
from tests.support.cases import case, load


def reported(*texts, role="PS"):
    halves = [text.partition("=") for text in texts]
    return [{"role": role, "name": name, "ingredients": given or None} for name, _, given in halves]


def stored(home, *cases, **options):
    return load(home, [case(n, reported(*drugs.split(", ")), "Rash") for n, drugs in enumerate(cases)], **options)


def test_a_row_has_the_count_that_asking_for_its_name_gives(engine, make_home):
    home = make_home(products=[{"name": "metformin", "synonyms": "Metformine"}])
    dataset = stored(
        home,
        *("Xeljanz=Tofacitinib citrate, Tofacitinib=Tofacitinib", "Xeljanz", "Tofacitinib (Teva)"),
        *("Epilim=Sodium valproate", "Valproic acid", "Metformin and tofacitinib", "Metformine", "M=Metformin"),
        *("Dulcolax=Bisacodyl", "Dulcolax=Docusate sodium", "Dulcolax", "Flu=Virus A/Texas/1/77"),
    )

    def rows(**request):
        table = screen(dataset, home.settings, Request(reactions="Rash", **request))
        return {row["drug"]: (row["cases"], row["drug_cases"]) for row in table.to_pylist()}

    every = rows(all_drugs=True)
    assert {name: cases for name, (cases, _) in every.items()} == {
        "BISACODYL": 1,
        "DOCUSATE": 1,
        "DULCOLAX": 3,
        "METFORMIN": 3,
        "METFORMINE": 1,
        "TOFACITINIB": 4,
        "VALPROIC ACID": 2,
        "VIRUS A/TEXAS/1/77": 1,
    }
    assert every == rows(drugs=list(every))


def test_every_count_that_an_unknown_brand_could_change_says_so(home):
    dataset = stored(home, "Semaglutide", "Ozempic", "Ozempic", "Ibuprofen")
    for request in ({"drugs": "semaglutide"}, {"all_drugs": True}):
        said = " ".join(notes(screen(dataset, home.settings, Request(**request))))
        assert "1 drug name in up to 2 cases cannot be resolved" in said and "OZEMPIC" in said
    with pytest.raises(NotFound, match="pharos fetch names"):
        screen(dataset, home.settings, Request(drugs="metformin"))
    assert not name_caveats(dataset, Product(name="semaglutide", synonyms="Ozempic"))
    assert not name_caveats(dataset, Product(name="Ibuprofen", brand_only=True))


@pytest.mark.parametrize(
    ("cases", "hidden"),
    [
        (["Ozempic"] * 9, True),
        (["Ozempic, Aspirin=Aspirin", "Cardivex"], True),
        (["Ozempic", "Semaglutide"], False),
        (["Cardivex, Tahor"] * 9, False),
        (["Tepkinly=Epcoritamab", "Tepkinly=Epcoritamab, Tahor"], False),
        (["Ibuprofen", "Aspirin=Aspirin"], False),
    ],
)
def test_a_product_may_be_hidden_only_behind_a_brand_that_nothing_accounts_for(home, cases, hidden):
    watched = [Product(name="semaglutide"), Product(name="cardivex")]
    found = hidden_products(stored(home, *cases, source="own", background=False), watched)
    assert ("SEMAGLUTIDE" in found) is hidden
    assert all("OZEMPIC" in sentence for sentence in found.values())


def test_a_member_of_the_eu_is_never_asked_for_without_a_word_of_the_code_eu(home):
    dataset = load(home, [case(n, "A", "Rash", country=code) for n, code in enumerate(["FR", "DE", "EU", "EU", "JP"])])

    def ask(countries):
        table = screen(dataset, home.settings, Request(drugs="A", min_cases=1, countries=countries))
        return table["cases"][0].as_py(), [note for note in notes(table) if "EU" in note]

    cases, (note,) = ask("France")
    assert cases == 1 and "2 cases" in note
    assert (ask("EU"), ask("FR,EU"), ask("JP")) == ((4, []), (4, []), (1, []))


def test_no_primary_suspect_is_invented(home):
    unranked = [case(1, reported("A=A", role="S"), "Rash")]
    with pytest.raises(UsageError, match="ranks no suspects"):
        screen(load(home, unranked), home.settings, Request(drugs="A", role="primary"))
    table = screen(load(home, [case(2, "A", "Rash")]), home.settings, Request(drugs="A", role="primary"))
    assert any("primary suspect in 1 case" in note for note in notes(table))


def test_a_name_that_mostly_begins_longer_ones_says_so(home):
    dataset = stored(home, "A=Tenofovir", *["Viread=Tenofovir disoproxil fumarate"] * 2)
    asked = [product_caveats(dataset, Product(name=name)) for name in ("tenofovir", "tenofovir disoproxil")]
    assert "Not counted as TENOFOVIR: 2 cases of source fda with TENOFOVIR DISOPROXIL." in asked[0][0]
    assert asked[1] == []
