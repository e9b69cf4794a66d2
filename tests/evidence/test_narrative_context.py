"""What a narrative says of a condition. The sentences are invented, in the shapes that real ones have."""

import re

import pytest

from pharos.evidence.narratives.context import NarrativeContext
from tests.support.command import pharos

# Each condition to be judged is between stars.
SENTENCES = {
    "affirmed": [
        "She did not come to lunch, and an MRI showed a *stroke*.",
        "He was not responding and in *cardiac arrest*.",
        "Nausea (no vomiting), *chills*.",
        "No sleep for 3 days, *rash*, *fever*",
        "No other symptoms. He then had a *seizure*.",
        "no fever;pt devel *ataxia*",
        "Hx of asthma, pt exp *anaphylaxis* p/vax",
        "No pain at rest  *Seizure* at noon",
        "My mother had a *stroke* the next day.",
        "Mom has noticed *jaundice*.",
        "He was admitted for *sepsis* and given antibiotics for *pneumonia*.",
        "Unknown if the *stroke* is related to the vaccine.",
        "A causal link with the *stroke* cannot be excluded.",
        "Suspected *myocarditis* was confirmed.",
        "*Heart failure* after the shot. She was later diagnosed with *diabetes*.",
        "4 mo old w/ *seizures* p/vax",
        "Pt recvd vax & devel acute *hepatitis* B",
        "It led to *death*. He had a *fall* and *aspiration*, went into *shock*, and became *aggressive*.",
    ],
    "suspected": [
        "Admitted to rule out *stroke*, *TIA* and *seizure*.",
        "adm to r/o *sepsis*; poss *meningitis*; ?*encephalitis*; *apnea* suspected",
        "The differential diagnosis includes *sepsis* and *myocarditis*.",
        "She had *stroke*-like symptoms. It felt like a *heart attack*.",
        "*Pneumonia* vs *embolism*. *Infarction* cannot be excluded.",
    ],
    "negated": [
        "*Myocarditis* ruled out. *Stroke* and *sepsis* were excluded.",
        "*seizure*:none. *Stroke* : No. *Sepsis*=neg; *rash* - absent",
        "No *fever*, *rash* or *cough*. Denies *chest pain*, *nausea*, *vomiting*.",
        "CT negative  for *stroke*. No evidence of\n*haemorrhage* or  *infarction*.",
        "She didn’t have a *seizure*. The scan did not show a *stroke*.",
    ],
    "hypothetical": [
        "There was a risk of *death*. Watch for *anaphylaxis*.",
        "Blood was drawn to see if she was experiencing *anaemia*.",
    ],
    "history": [
        "Medical history included *asthma* (diagnosed in 2001); *stroke* presented with a fall, and *epilepsy*.",
        "PMH: *CHF*, *dementia*. He has chronic *hepatitis*. An 80-year-old man with *epilepsy*.",
        "He died. He had *dementia* and advanced *COPD*. Her *cardiomyopathy* is followed in town.",
        "She previously took penicillin and experienced *anaphylaxis*.",
        "He had a *stroke* three years ago, *seizures* as a child, and *pneumonia* a week before the vaccine.",
    ],
    "indication": [
        "She started Cardivex for *hypertension*.",
        "Concomitant medication included insulin for *diabetes*.",
    ],
    "relative": ["Her father died of a *stroke*. Family history of *epilepsy* and *asthma*. mom w/*migraine*"],
    "product": [
        "Pt received *hepatitis* B vaccine. She recvd *Hepatitis* A. *Tetanus* 5/99.",
        "*Measles*, *mumps* and *rubella* virus vaccine live, the *pneumonia* shot and Japanese *encephalitis* vax",
    ],
    "boilerplate": [
        "Life threatening *illness* (immediate risk of *death* from the event), *disability* or permanent damage.",
        "The plaintiff sustained severe and permanent personal *injuries*. The event was considered *disabling*.",
    ],
    "other sense": [
        "In the *fall* of 1999 he was *shocked* twice and had *aggressive* care. His sats kept *falling*.",
        "Bone marrow *aspiration*, a *sepsis* work-up, an *apnea* monitor, ST *depression* and S. *pneumoniae*.",
    ],
}


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize("expected", SENTENCES)
def test_each_kind_in_any_letter_case(expected, case):
    # Only a capital tells a new line from two spaces.
    for marked in (each for each in SENTENCES[expected] if case is str or not re.search(r"  |\n", each)):
        marked = case(marked)
        context = NarrativeContext(marked.replace("*", ""))
        for number, found in enumerate(re.finditer(r"\*(.*?)\*", marked)):
            start = found.start() - 2 * number
            assert (found[1], context.assertion(start, start + len(found[1]))) == (found[1], expected), marked


def shown(data, name, case_id="T-1"):
    pharos("ingest", *(data / "awkward_narratives" / name).glob("*.csv"))
    return pharos("narratives", "show", case_id, "--json").json


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("negation-as-form-answer", ["negated"] * 3),
        ("negation-reaches-too-far", ["affirmed", "affirmed", "negated", "affirmed"]),
        ("narrative-history-or-relative", ["relative", "history", "history"]),
        ("narrative-ruled-out-or-suspected", ["suspected", "negated", "suspected", "suspected"]),
        ("narrative-word-in-another-sense", ["hypothetical", "other sense", "other sense"]),
    ],
)
def test_awkward_narratives(home, data, name, said):
    reading = shown(data, name)
    assert [span["assertion"] for span in reading["spans"] if span["kind"] == "reaction"] == said
    assert reading["findings"] == []


def test_an_ordinary_word_among_the_medicines_is_no_drug(home, data):
    assert shown(data, "narrative-ordinary-word-as-drug", "7700001")["findings"] == []
