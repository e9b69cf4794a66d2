"""A night's ingest and its totals read from the cluster by the size of the night, and not of the store."""

from elastic_transport import Urllib3HttpNode

from pharos.screen.priors import refit_prior
from pharos.sources.ingest import ingest
from tests.support.cases import case, load
from tests.support.faers import quarter


def test_what_a_night_reads_does_not_grow_with_the_store(make_home, elasticsearch, tmp_path, monkeypatch):
    def counted(node, *request, real=Urllib3HttpNode.perform_request, **options):
        response = real(node, *request, **options)
        read.append(len(response.body))
        return response

    def night(name, first):
        refit_prior(home.records, home.dataset(), home.settings.statistics)
        cases = [case(n, f"NEW {first} HYDROCHLORIDE", "Rash", version=2) for n in range(first, first + 20)]
        read.clear()
        ingest(home, [quarter(tmp_path, name, cases)])
        refit_prior(home.records, home.dataset(), home.settings.statistics)
        return sum(read)

    def grow(ids):
        cases = [case(n, f"DRUG {n % 97}, DRUG {n % 89} SODIUM", f"Term {n % 83}, Term {n % 79}") for n in ids]
        load(home, cases + [{"case_id": f"gone {n}", "revision": 1, "withdrawn": True} for n in ids])

    home, read = make_home(elasticsearch=elasticsearch), []
    monkeypatch.setattr(Urllib3HttpNode, "perform_request", counted)
    grow(range(300))
    small = night("2026Q2", 100)
    grow(range(300, 1800))
    assert night("2026Q3", 200) < 1.2 * small < 500_000
