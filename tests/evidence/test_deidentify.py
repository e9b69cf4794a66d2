import socket

import pytest

from benchmarks.deidentification import left_by_role, recall
from pharos.agents import scribe
from pharos.evidence.deidentify import WITHHELD, deidentify, identifiers, outgoing
from pharos.records.signal import CurrentSignal
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.findings import make_signal

TEXT = (
    "Jane Okafor, a 93-year-old from 12 Elm Street, Springfield (MRN 4471-22, jane@clinic.internal, 617-555-0142), "
    "started Cardivex 20 mg on 03-Mar-2026. Ten days later she had Stevens-Johnson syndrome; platelets 45000 /mm3."
)


def test_identifiers_go_and_the_clinical_story_stays(home, monkeypatch):
    load(home, [case(1, "CARDIVEX", "Nausea", narrative=TEXT)])
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("nothing may be downloaded"))
    assert pharos("narratives", "show", 1, "--deidentified").out == (
        "[NAME], a [AGE 90+]-year-old from [PLACE], [NAME] (MRN [NUMBER], [EMAIL], [PHONE]), "
        "started Cardivex 20 mg on [DATE]. Ten days later she had Stevens-Johnson syndrome; platelets 45000 /mm3.\n"
    )


def test_a_line_listing_is_de_identified_unless_the_settings_say_otherwise(make_home):
    def narratives(**settings):
        home = make_home(deidentify=settings)
        return scribe.line_listing(home, CurrentSignal(**dict(make_signal(home)), case_ids=["1"]), "reviewer")[
            "narrative"
        ].to_pylist()

    load(make_home(), [case(1, "CARDIVEX", "Blindness", narrative="Jane Okafor took Cardivex.")])
    assert narratives() == ["[NAME] took Cardivex."]
    assert narratives(exports=False) == ["Jane Okafor took Cardivex."]


def test_a_long_text_loses_them_everywhere(home):
    assert not {"Okafor", "617", "Mar", "4471", "clinic"} & set(deidentify(home, TEXT * 60).replace("-", " ").split())


def test_real_narratives_keep_their_medicine_and_lose_their_identifiers(data):
    share = {role: left / total for role, (left, total) in left_by_role(data).items()}
    assert share["keep"] >= 0.95
    assert share["remove"] <= 0.02


def test_recall_on_planted_identifiers():
    assert min(recall(70, 3, None).values()) >= 0.92


@pytest.mark.parametrize(
    "text",
    [
        "She met Hy's law. EBV, CMV and ANA were negative, troponin 0.4, and a UTI was treated. On methotrexate.",
        "At 6:40 pm she was hypoxic: CBC and CTA were done, bipap begun. Diagnosis was Acute Vestibular Neuronitis.",
        "pt recvd vax & devel convuls 1 1/2 hrs p/vax;dec appetite;rx Benadryl 1/2 tsp & Rocephin;adm to hosp",
        "Temp 97F, then fever of 102F. BP 120/80, pain 7/10, strength 4/5. Dose #2 of Moderna, lot EK9231 and 025J20A.",
        "Bell's palsy, Guillain-Barre and Epstein-Barr came up in the Emergency Room. Will see PCP. Dr said rest.",
        "PT HAD SHORTNESS OF BREATH AND WAS GIVEN EPINEPHRINE IN THE ER. She had diarhhea and a haedache.",
    ],
)
def test_clinical_words_stay(text):
    assert identifiers(text, None) == []


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Vaccinated 4/17, seen 4/19-20 and on 1.15.21.", "Vaccinated [DATE], seen [DATE] and on [DATE]."),
        ("1/14 dose given; pain since 1/10; Hep B 5/99", "[DATE] dose given; pain since [DATE]; Hep B [DATE]"),
        ("vax 24FEB91;sz 2MAR; died Jan 5th, on the 7th", "vax [DATE];sz [DATE]; died [DATE], on the [DATE]"),
        ("A 97F fell. Her husband, 93 YOM, is well.", "A [AGE 90+]F fell. Her husband, [AGE 90+] YOM, is well."),
        ("101 y/o, 95M, aged 92, 89 yo", "[AGE 90+] y/o, [AGE 90+]M, aged [AGE 90+], 89 yo"),
        ("Seen at Mercy General Hospital in Lake Forest.", "Seen at [PLACE] in [NAME]."),
        ("We spoke to Miller, and to john. PT IS JANE SMITH.", "We spoke to [NAME], and to [NAME]. PT IS [NAME]."),
    ],
)
def test_identifiers_go(home, text, left):
    assert deidentify(home, text) == left


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("age-shorthand-left", "A [AGE 90+]F fell at home. Her husband, [AGE 90+] YOM, called for help."),
        ("short-date-left", "She was vaccinated [DATE], admitted [DATE] and died the evening of [DATE]."),
        ("clinical-words-lost", None),
    ],
)
def test_awkward_narratives(home, data, name, left):
    pharos("ingest", data / f"awkward_narratives/deidentify-{name}/cases.csv")
    shown = pharos("narratives", "show", "T-1", "--deidentified", "--json").json["text"]
    assert shown == (left or pharos("narratives", "show", "T-1", "--json").json["text"])


def test_a_spacy_pipeline_adds_to_it_and_a_missing_one_withholds(make_home, tmp_path):
    spacy = pytest.importorskip("spacy")
    pipeline = spacy.blank("en")
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "hope"}])
    pipeline.to_disk(tmp_path / "pipeline")
    assert outgoing(make_home(deidentify={"model": str(tmp_path / "pipeline")}), "We told hope.") == "We told [NAME]."
    assert outgoing(make_home(deidentify={"model": "not_installed"}), "We told hope.") == WITHHELD
