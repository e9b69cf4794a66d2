import pytest
import requests

from pharos.evidence.similar import embed_signals, similar_signals
from pharos.records.review import State
from pharos.review.decisions import decide
from tests.support.cases import case, load
from tests.support.command import pharos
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
    signals = [make_signal(home, *pair) for pair in pairs]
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
    first, second, third = found[signals[1].id]
    assert (first.reaction, {second.reaction, third.reaction}) == ("HEPATIC FAILURE", {"HEPATITIS", "JAUNDICE"})
    assert (first.state, first.decision.reason, second.decision) == ("non-validated", "Confounded by sepsis.", None)
    assert found[signals[-1].id] == []


def test_spelling_does_not_matter_and_the_same_drug_is_nearer(engine, home):
    assert nearest(home, "X", "RASH") == []
    stored(home, [*PAST, ("FEVAX", "GASTROINTESTINAL HAEMORRHAGE")])
    for drug in ("DEVAX", "FEVAX"):
        assert nearest(home, drug, "RECTAL HEMORRHAGE")[0] == (drug, "GASTROINTESTINAL HAEMORRHAGE")
    assert nearest(home, "X", "ALOPECIA", reviewed=True) == []
    asked = make_signal(home, "CEVAX", "HEPATIC FAILURE")
    found = similar_signals(home, [asked], sees=lambda drug: drug == "AVAX")[asked.id]
    assert [each.drug for each in found] == ["AVAX", "CEVAX"]


def test_a_queue_of_open_signals_does_not_crowd_out_a_decided_one(engine, home):
    *_, decided = stored(home, [*((f"DRUG{n}", "HEPATIC FAILURE") for n in range(30)), ("OLD", "HEPATIC NECROSIS")])
    decide(home, decided.id, State.VALIDATED, "reviewer", "Positive rechallenge.")
    found = nearest(home, "X", "HEPATIC FAILURE")
    assert len(found) == 5 and found[-1] == ("OLD", "HEPATIC NECROSIS")


def model_of(size):
    """Hair loss lies along the first axis, and everything else along the second."""

    def embed(request):
        axes = [0 if text in ("alopecia", "balding", "hairlessness") else 1 for text in request["input"]]
        return {
            "data": [
                {"index": n, "embedding": [2 * (at == axis) for at in range(size)]} for n, axis in enumerate(axes)
            ][::-1]
        }

    return scripted_model(embed)


def test_a_model_finds_what_shares_no_word_is_asked_once_and_can_be_replaced(engine, make_home):
    stored(make_home())
    for name, size, reaction in (("small", 3, "BALDING"), ("large", 384, "BALDING"), ("large", 768, "HAIRLESSNESS")):
        with model_of(size) as server:
            home = make_home(similar={"url": server.url, "model": name})
            assert nearest(home, "X", reaction) == [("EVAX", "ALOPECIA")]
            server.requests.clear()
            assert nearest(home, "X", reaction) == [("EVAX", "ALOPECIA")]
        assert not server.requests


def test_a_signals_vector_has_the_models_size_and_outlasts_a_decision(elasticsearch, make_home):
    with model_of(384) as server:
        home = make_home(elasticsearch=elasticsearch, similar={"url": server.url, "model": "Org/Small-v1.5"})
        *_, alopecia = stored(home)
        embed_signals(home)
    decide(home, alopecia.id, State.VALIDATED, "reviewer", "Positive rechallenge.")
    knn = {"field": "embeddings.org_small_v1_5_384", "query_vector": [1] + [0] * 383, "k": 1, "num_candidates": 10}
    index = "{url}/{index_prefix}-signals".format(**elasticsearch)
    requests.post(f"{index}/_refresh", timeout=60)
    (hit,) = requests.post(f"{index}/_search", json={"knn": knn}, timeout=60).json()["hits"]["hits"]
    assert (hit["_source"]["reaction"], hit["_source"]["state"]) == ("ALOPECIA", "validated")


def zeros(request):
    return {"data": [{"index": n, "embedding": [0, 0]} for n in range(len(request["input"]))]}


@pytest.mark.parametrize(("answer", "cause"), [(503, "HTTP 503"), (zeros, "empty")])
def test_a_failing_embedding_model_is_reported_and_done_without(make_home, caplog, answer, cause):
    with scripted_model(answer) as server:
        home = make_home(similar={"url": server.url, "model": "scripted"})
        stored(home)
        assert nearest(home, "X", "ALOPECIA AREATA") == [("EVAX", "ALOPECIA")]
    assert cause in caplog.text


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


def test_narratives_are_ranked_and_a_phrase_is_kept_whole(engine, home):
    told = {
        "aside": "Seen in the clinic for a rash on both arms, long after a liver failure from which she recovered.",
        "apart": "Heart failure; liver normal.",
        "about": "Liver failure. The liver failure was fatal.",
        "silent": None,
    }
    load(home, [case(name, "A", "Rash", narrative=text) for name, text in told.items()])
    found = pharos("narratives", "search", '"liver failure"', "--json")
    assert [each["case_id"] for each in found.json] == ["about", "aside"]
    assert "Of the 3 narratives in source fda, 2 match." in found.err
    assert pharos("narratives", "search", '"liver failure"', "--limit", 1).out == f"about: {told['about']}\n"
    assert pharos("narratives", "search", "coma", "--json").json == []
