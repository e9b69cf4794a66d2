from datetime import date, timedelta

import pytest

from pharos.accounts.rights import Principal, Role
from pharos.common.errors import NotFound, UsageError
from pharos.evidence import literature
from pharos.evidence.literature.log import ArticleLog
from pharos.evidence.literature.pubmed import Paper, parse_hits, parse_papers
from pharos.evidence.literature.ranking import Ranker
from pharos.evidence.literature.searching import widening_queries
from pharos.records.audit import AuditEntry
from pharos.records.literature import Article
from pharos.records.review import State
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.findings import make_signal
from tests.support.services import toml


def test_real_replies_parse_whole(data):
    hits = parse_hits((data / "pubmed/esearch_history.xml").read_bytes())
    assert (hits.total, len(hits.pmids)) == (42249, 100)
    papers = [paper for path in data.glob("pubmed/efetch*") for paper in parse_papers(path.read_bytes())]
    assert len({paper.article.pmid for paper in papers}) == 4
    assert all(a.title.endswith((".", "?")) and a.journal and a.year and a.authors for a, _ in papers)
    assert sorted(len(paper.abstract) for paper in papers) == [0, 1, 1, 4]
    assert any("TERT" in paper.article.title for paper in papers)


def test_the_conclusion_is_quoted_and_no_side_is_claimed():
    abstract = ["Cardivex may cause ileus. Cardivex is unlikely to cause ileus. Whether cardivex causes ileus is open."]
    (article,) = Ranker(["CARDIVEX"], ["ILEUS"]).rank([Paper(Article(pmid="1", title="A study."), abstract)])
    assert article.sentence == "Cardivex is unlikely to cause ileus."
    assert "stance" not in article.model_dump()


def test_no_name_changes_what_a_query_means():
    (query,) = widening_queries(['X" OR cancer[mh]'], ["Nausea) NOT (vomiting"], [])
    assert query == '("x or cancer mh"[tiab]) AND ((nausea AND vomiting))'


def test_nothing_is_sent_until_it_is_set_up(make_home, pubmed):
    home = make_home(literature={"url": pubmed.settings["url"]}, products=[{"name": "cardivex"}])
    literature.review(home, [signal := make_signal(home)])
    literature.catch_up(home)
    assert not pubmed.requests
    assert literature.for_signal(home, signal).status == "not searched"


def test_ranks_types_and_summarises_then_keeps_it(engine, make_home, pubmed, clock, no_waiting):
    home = make_home(literature=pubmed.settings | {"enough": 2})
    pubmed.add(1, "Cardivex-induced blindness.", kind="Case Reports", retracted=True)
    pubmed.add(2, "The eye.", "Cardivex is new. Blindness is old.", "Review")
    pubmed.add(3, "A trial.", "Cardivex may cause blindness. Cardivex did not increase blindness.", "Clinical Trial")
    pubmed.add(4, "Blindness after cardivex.", kind="Case Reports")
    literature.review(home, [signal := make_signal(home), make_signal(home, reaction="Rash", state=State.CLOSED)])
    found = literature.for_signal(home, signal)
    assert [(a.pmid, a.design, a.sentence, a.retracted) for a in found.articles] == [
        ("4", "case report", "Blindness after cardivex.", False),
        ("3", "trial", "Cardivex did not increase blindness.", False),
        ("2", "review", None, False),
        ("1", "case report", "Cardivex-induced blindness.", True),
    ]
    assert "With a sentence on the pair: 2 (case report 1, trial 1; PMID 4, 3)" in found.summary
    assert no_waiting[-1] > 0.2
    literature.review(home, [signal])
    assert len(pubmed.queries) == 1
    clock.advance(days=31)
    literature.review(home, [signal])
    assert len(pubmed.queries) == 2


def test_widens_to_synonyms_and_the_group_and_no_further(make_home, pubmed):
    home = make_home(
        literature=pubmed.settings,
        products=[{"name": "cardivex", "synonyms": "Cardia"}],
        vocabulary={"builtin": False, "groups": {"Itch": ["Pruritus", "Prurigo"]}},
    )
    pubmed.add(1, "Prurigo caused by Cardia.")
    pubmed.find = lambda query: ["1"] * ("prurigo" in query)
    literature.review(home, [signal := make_signal(home, reaction="PRURITUS")])
    assert [("cardia" in q, "itching" in q, "prurigo" in q) for q in pubmed.queries] == [
        (0, 0, 0),
        (1, 1, 0),
        (1, 0, 1),
    ]
    found = literature.for_signal(home, signal)
    assert found.articles[0].related_term == "PRURIGO"
    assert "sentence on the pair" not in found.summary


def test_a_term_that_only_comes_with_the_cases_is_not_searched_for(make_home, pubmed):
    home = make_home(literature=pubmed.settings)
    deaths = make_signal(home, reaction="DEATHS").model_copy(update={"level": "deaths", "terms": ["HEADACHE"]})
    literature.review(home, [make_signal(home, reaction="MYOCARDITIS", related=["HEADACHE"]), deaths])
    assert "myocarditis" in str(pubmed.queries) and "headache" not in str(pubmed.queries)


FAULTS = {
    "error in a 200": lambda _: (200, {}, b"<eSearchResult><ERROR>Backend failed:\nsecret-key</ERROR></eSearchResult>"),
    "JSON in a 200": lambda _: (200, {}, b'{"esearchresult": {"ERROR": "failed\n"}}'),
    "a page": lambda _: (200, {}, b"<html>Maintenance</html>"),
    "no ids": lambda _: (200, {}, b"<eSearchResult><Count>3</Count></eSearchResult>"),
    "429": lambda params: (429, {}, f'{{"error": "limit", "api-key": "{params["api_key"]}"}}'.encode()),
    "outage": lambda _: None,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_is_never_nothing_found(make_home, pubmed, fault, monkeypatch, caplog):
    monkeypatch.setenv("PHAROS_NCBI_API_KEY", "secret-key")
    home, pubmed.fault = make_home(literature=pubmed.settings), FAULTS[fault]
    signals = [make_signal(home, reaction=f"Rash {n}") for n in range(50)]
    literature.review(home, signals)
    found = [literature.for_signal(home, signal) for signal in signals]
    assert all(each.status == "not searched" and each.summary.startswith("Not searched") for each in found)
    assert len(pubmed.requests) <= 5
    assert "secret-key" not in caplog.text + repr(found)
    pubmed.fault = None
    literature.review(home, signals[:1])
    assert literature.for_signal(home, signals[0]).status == "searched"


def test_the_most_urgent_go_first_and_tick_takes_the_rest(make_home, pubmed, clock):
    home = make_home(literature=pubmed.settings | {"budget_seconds": 1e-9})
    signals = [make_signal(home, reaction=name, priority=n) for n, name in enumerate(["Gout", "Ileus"])]
    home.records.save_all(signals)
    literature.review(home, signals)
    assert [literature.for_signal(home, signal).status for signal in signals] == ["not searched", "searched"]
    literature.catch_up(home)
    assert literature.for_signal(home, signals[0]).status == "searched"


def test_the_weekly_search_misses_no_week_and_repeats_no_article(make_home, pubmed, clock):
    home, start = make_home(literature=pubmed.settings, products=[{"name": "cardivex"}]), clock()
    pubmed.add(1, "First.")
    literature.catch_up(home)
    clock.advance(days=3)
    literature.catch_up(home)
    assert len(pubmed.queries) == 1
    clock.advance(days=5)
    pubmed.fault = FAULTS["outage"]
    literature.catch_up(home)
    assert [each.status for each in literature.news(home, start)] == ["not searched"]
    clock.advance(days=20)
    pubmed.fault = None
    pubmed.add(2, "Second.")
    literature.catch_up(home)
    assert pubmed.requests[-2]["mindate"] == f"{start - timedelta(days=1):%Y/%m/%d}"
    assert [article.pmid for each in literature.news(home, start) for article in each.articles] == ["2"]


def test_each_new_article_waits_in_the_log_until_it_is_decided_on(engine, make_home, pubmed, clock):
    home = make_home(literature=pubmed.settings, products=[{"name": "cardivex"}, {"name": "neurozan"}])
    log, limited = (ArticleLog(home, Principal("ann", Role.REVIEWER, only)) for only in ((), ("NEUROZAN",)))
    assert len(log.problems()) == 2
    for pmid in (1, 2):
        pubmed.add(pmid, f"Article {pmid}.")
        literature.catch_up(home)
        clock.advance(days=100)
    assert [each.pmid for each in log.find("cardivex")] == ["1", "2"] and "100 days ago" in log.problems()[0]
    with pytest.raises(UsageError, match="Name the product"):
        log.decide("1", "relevant")
    with pytest.raises(NotFound):
        limited.decide(["1", "404"], "relevant")
    limited.decide("1", "not-relevant")
    (entry,) = limited.decide("1", "Holds a case", "One patient.")
    assert [each.relevance for each in entry.decisions] == ["not relevant", "holds a case"]
    assert (len(log.find()), len(limited.find()), len(log.find(decided=True))) == (3, 1, 4)
    assert len(list(home.records.scan(AuditEntry, action="article decided"))) == 2


def test_a_clock_that_was_once_ahead_ends_no_search(make_home, pubmed, clock):
    home = make_home(literature=pubmed.settings, products=[{"name": "cardivex"}])
    for days in (365, -365):
        clock.advance(days=days)
        literature.catch_up(home)
    assert len(pubmed.queries) == 2
    assert pubmed.requests[-1]["mindate"] < pubmed.requests[-1]["maxdate"]


def test_command(home, pubmed):
    home.records.save(signal := make_signal(home))
    assert "Not searched" in pharos("literature", signal.id).out
    (home.path / "pharos.toml").write_text(toml({"literature": pubmed.settings}))
    pubmed.add(4, "Blindness after cardivex.")
    assert "(other) https://pubmed.ncbi.nlm.nih.gov/4/" in pharos("literature", signal.id, "--search").out
    pubmed.fault = FAULTS["outage"]
    out = pharos("literature", signal.id, "--search", expect=1).out
    assert "Not searched" in out
    assert "Blindness after cardivex." in out


@pytest.mark.parametrize("fault", ["error in a 200", "429", "outage"])
def test_a_run_completes_without_pubmed(home, pubmed, fault, monkeypatch):
    monkeypatch.setenv("PHAROS_NCBI_API_KEY", "secret-key")
    days = [date(2026, 1, 1) + timedelta(days=n % 150) for n in range(900)]
    background = [case(n, "ASPIRIN" if n % 9 else "CARDIVEX", "NAUSEA", day) for n, day in enumerate(days)]
    load(home, background + [case(f"r{n}", "CARDIVEX", "ILEUS", "2026-05-28", serious=True) for n in range(20)])
    (home.path / "pharos.toml").write_text(toml({"literature": pubmed.settings, "products": [{"name": "cardivex"}]}))
    pubmed.fault = FAULTS[fault]
    pharos("run")
    (signal,) = (each for each in pharos("signals", "list", "--json").json if each["reaction"].upper() == "ILEUS")
    found = pharos("literature", signal["id"], "--json").json
    assert (found["status"], bool(found["tried_at"])) == ("not searched", True)
