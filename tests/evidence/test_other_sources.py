"""Whether other sources agree with a signal's own."""

from pharos.agents.analyst.weighing import current
from pharos.records.review import Origin, Raising
from pharos.records.signal import Subject
from pharos.review.changes import new_signal
from tests.support.cases import case, load


def cases(*blocks, **columns):
    flat = [(drug, terms) for count, drug, terms in blocks for _ in range(count)]
    return [case(number, drug, terms, **columns) for number, (drug, terms) in enumerate(flat)]


def verdict(home, source, drug, reaction, level="term"):
    signal = new_signal(home, Subject(drug, level, reaction.upper()), "raised")
    signal.raisings = [Raising(at=home.clock(), actor="a", origin=Origin.STUDY, reason="Seen.", source=source)]
    (reason,) = (each for each in current(home, signal).reasons if each.code == "other_source")
    return reason


def test_other_sources_agree_disagree_or_cannot_say(make_home):
    home = make_home(vocabulary={"groups": {"Gut": ["Pancreatitis", "Nausea"]}})
    others = [(5, "B", "Pancreatitis"), (300, "B", "Nausea"), (295, "B", "Rash"), (1, "B", "Alopecia")]
    load(home, cases((20, "A", "Pancreatitis"), (30, "A", "Nausea"), (1, "A", "Alopecia"), (9, "A", "Rash"), *others))
    listing = [case(f"E{n}", "A", "Pancreatitis" if n < 10 else "Rash") for n in range(40)]
    load(home, listing, "eudravigilance", background=False)
    load(home, cases((5, "B", "Rash")), "unrelated", background=False)

    found = [verdict(home, "fda", "A", name) for name in ("Pancreatitis", "Nausea", "Alopecia")]
    assert [each.bearing for each in found] == ["for", "against", "context"]
    assert verdict(home, "fda", "A", "Gut", "group").bearing == "context"
    assert found[0].text == (
        "Source eudravigilance agrees: 10 of the product's 40 cases there (25.0%), against 33.3% in fda. "
        "It has no background, so no ratio."
    )
    by_ratio = verdict(home, "eudravigilance", "A", "Pancreatitis")
    assert (by_ratio.bearing, round(by_ratio.figures["prr"], 2)) == ("for", round((20 / 60) / (5 / 601), 2))


def test_codes_without_a_dictionary_are_no_disagreement(home):
    load(home, cases((50, "A", "Nausea")))
    load(home, cases((50, "A", "10028813")), "own", background=False)
    reason = verdict(home, "fda", "A", "Nausea")
    assert reason.bearing == "context"
    assert "MedDRA codes" in reason.text


def test_a_listing_speaks_of_its_own_product_and_not_of_co_suspects(home):
    load(home, [case(n, "A, B, C", "Rash" if n % 2 else "Ileus") for n in range(40)])
    listing = [case(f"E{n}", "A, B" if n < 30 else "A", "Rash") for n in range(100)]
    load(home, listing, "eudravigilance", background=False)
    load(home, [case(f"c{n}", "C", "Rash") for n in range(20)], "eudravigilance")
    bearings = [[verdict(home, "fda", name, term).bearing for term in ("Rash", "Ileus")] for name in "ABC"]
    assert bearings == [["for", "against"], ["context", "context"], ["for", "against"]]
