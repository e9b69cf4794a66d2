from pharos.evidence.other_sources import across_sources
from pharos.settings import Product
from tests.support.cases import case, load

PAIRS = {term: ("term", term) for term in ("Pancreatitis", "Nausea", "Alopecia")} | {"group": ("group", "Gut")}


def cases(*blocks):
    flat = [(drug, terms) for count, drug, terms in blocks for _ in range(count)]
    return [case(number, drug, terms) for number, (drug, terms) in enumerate(flat)]


def test_other_sources_agree_disagree_or_cannot_say(engine, make_home):
    home = make_home(vocabulary={"groups": {"Gut": ["Pancreatitis", "Nausea"]}})
    others = [(5, "B", "Pancreatitis"), (300, "B", "Nausea"), (295, "B", "Rash"), (1, "B", "Alopecia")]
    load(home, cases((20, "A", "Pancreatitis"), (30, "A", "Nausea"), (1, "A", "Alopecia"), (9, "A", "Rash"), *others))
    load(home, cases((10, "A", "Pancreatitis"), (30, "A", "Rash")), "eudravigilance", background=False)
    load(home, cases((5, "B", "Rash")), "unrelated", background=False)

    found = across_sources(home, "fda", Product(name="a"), PAIRS)
    bearings = {key: [reason.bearing for reason in reasons] for key, reasons in found.items()}
    assert bearings == {"Pancreatitis": ["for"], "Nausea": ["against"], "Alopecia": ["context"], "group": ["context"]}
    assert found["Pancreatitis"][0].text == (
        "Source eudravigilance agrees: 10 of the product's 40 cases there (25.0%), against 33.3% in fda. "
        "It has no background, so no ratio."
    )

    found = across_sources(home, "eudravigilance", Product(name="a"), PAIRS)
    assert [found[term][0].bearing for term in ("Pancreatitis", "Nausea", "Alopecia")] == ["for", "against", "context"]
    assert round(found["Pancreatitis"][0].figures["prr"], 2) == round((20 / 60) / (5 / 601), 2)


def test_codes_without_a_dictionary_are_no_disagreement(home):
    load(home, cases((50, "A", "Nausea")))
    load(home, cases((50, "A", "10028813")), "own", background=False)
    (reason,) = across_sources(home, "fda", Product(name="A"), {1: ("term", "Nausea")})[1]
    assert reason.bearing == "context"
    assert "MedDRA codes" in reason.text
