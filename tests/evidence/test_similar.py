import requests

from pharos.evidence.similar import embedding, similar_signals
from pharos.records.review import State
from pharos.review.decisions import decide
from tests.support.findings import make_signal
from tests.support.model import scripted_model
from tests.support.world import planted, signal, story, watching

PAST = [
    ("AVAX", "HEPATIC FAILURE"),
    ("BEVAX", "ACUTE HEPATIC FAILURE"),
    ("CEVAX", "HEPATITIS"),
    ("DEVAX", "ACUTE KIDNEY INJURY"),
    ("DEVAX", "GASTROINTESTINAL HAEMORRHAGE"),
    ("EVAX", "JAUNDICE"),
    ("EVAX", "ALOPECIA"),
]


def stored(home, pairs=PAST):
    signals = [make_signal(home, *pair, embedding=embedding(pair[1])) for pair in pairs]
    home.records.save_all(signals)
    return signals


def nearest(home, drug, reaction, **options):
    asked = make_signal(home, drug, reaction)
    return [(each.drug, each.reaction) for each in similar_signals(home, [asked], sees=bool, **options)[asked.id]]


def test_the_closest_come_first_with_how_they_were_decided(engine, make_home):
    home = make_home(vocabulary={"builtin": False, "groups": {"Liver": ["Jaundice", "Acute hepatic failure"]}})
    signals = stored(home)
    decide(home, signals[0].id, State.NON_VALIDATED, "reviewer", "Confounded by sepsis.")
    found = similar_signals(home, signals, sees=bool)
    assert [each.reaction for each in found[signals[1].id]] == ["HEPATIC FAILURE", "HEPATITIS", "JAUNDICE"]
    first, second, _ = found[signals[1].id]
    assert (first.state, first.decision.reason, second.decision) == ("non-validated", "Confounded by sepsis.", None)
    assert found[signals[-1].id] == []


def test_elasticsearch_can_search_the_stored_vectors(elasticsearch, make_home):
    stored(make_home(elasticsearch=elasticsearch))
    knn = {"field": "embedding", "query_vector": embedding("HEMORRHAGE"), "k": 1, "num_candidates": 10}
    answer = requests.post(
        "{url}/{index_prefix}-signals/_search".format(**elasticsearch), json={"knn": knn}, timeout=60
    )
    assert answer.json()["hits"]["hits"][0]["_source"]["reaction"] == "GASTROINTESTINAL HAEMORRHAGE"


def test_spelling_does_not_matter_and_the_same_drug_is_nearer(home):
    assert nearest(home, "X", "RASH") == []
    stored(home, [*PAST, ("FEVAX", "GASTROINTESTINAL HAEMORRHAGE")])
    for drug in ("DEVAX", "FEVAX"):
        assert nearest(home, drug, "RECTAL HEMORRHAGE")[0] == (drug, "GASTROINTESTINAL HAEMORRHAGE")
    assert nearest(home, "X", "ALOPECIA", among=lambda signal: signal.drug != "EVAX") == []


def test_a_queue_of_open_signals_does_not_crowd_out_a_decided_one(home):
    *_, decided = stored(home, [*((f"DRUG{n}", "HEPATIC FAILURE") for n in range(9)), ("OLD", "HEPATITIS")])
    decide(home, decided.id, State.VALIDATED, "reviewer", "Positive rechallenge.")
    found = nearest(home, "X", "HEPATIC FAILURE")
    assert len(found) == 5 and found[-1] == ("OLD", "HEPATITIS")


def test_an_embedding_model_finds_what_shares_no_word_and_is_asked_once(make_home):
    def embed(request):
        places = [[1, 0, 0] if text in ("alopecia", "balding") else [0, 1, len(text)] for text in request["input"]]
        return {"data": [{"index": n, "embedding": vector} for n, vector in enumerate(places)][::-1]}

    with scripted_model(embed) as server:
        home = make_home(similar={"url": server.url, "model": "scripted"})
        stored(home)
        assert nearest(home, "X", "BALDING") == nearest(home, "X", "BALDING") == [("EVAX", "ALOPECIA")]
    assert len(server.requests) == 1


def test_a_failing_embedding_model_is_reported_and_done_without(make_home, caplog):
    with scripted_model(503) as server:
        home = make_home(similar={"url": server.url, "model": "scripted"})
        stored(home)
        assert nearest(home, "X", "ALOPECIA AREATA") == [("EVAX", "ALOPECIA")]
    assert "HTTP 503" in caplog.text


def test_the_reasons_of_a_paged_signal_name_no_other_product(make_home):
    home = watching(make_home)
    product = home.settings.products[0].name.upper()
    for past in stored(home, [("RIVAL", "APHASIA SENSORY"), (product, "APHASIA MOTOR")]):
        past.source = "own"
        home.records.save(past)
        decide(home, past.id, State.VALIDATED, "reviewer", "Positive rechallenge.")
    story(home, planted(8, "Aphasia"))
    (similar,) = (reason.text for reason in signal(home, "APHASIA").reasons if reason.code == "similar")
    assert "APHASIA MOTOR" in similar and "RIVAL" not in similar


def test_a_run_stores_the_vector_of_what_it_pages(make_home):
    home = watching(make_home)
    story(home, planted(8, "Aphasia"))
    assert signal(home, "APHASIA").embedding == embedding("APHASIA")
