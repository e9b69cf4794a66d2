from pharos.evidence.other_sources import across_sources
from pharos.settings import Product
from tests.support.cases import case, load


def test_a_listing_speaks_of_its_own_product_and_not_of_co_suspects(engine, home):
    load(home, [case(n, "A, B, C", "Rash" if n % 2 else "Ileus") for n in range(40)])
    listing = [case(n, "A, B" if n < 30 else "A", "Rash") for n in range(100)]
    load(home, listing, "eudravigilance", background=False)
    load(home, [case(f"c{n}", "C", "Rash") for n in range(20)], "eudravigilance")

    def bearings(name):
        found = across_sources(home, "fda", Product(name=name), {term: ("term", term) for term in ("Rash", "Ileus")})
        return [reason.bearing for (reason,) in found.values()]

    assert [bearings(name) for name in "ABC"] == [["for", "against"], ["context", "context"], ["for", "against"]]
