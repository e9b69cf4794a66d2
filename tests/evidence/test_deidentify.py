import socket

import pytest

from benchmarks.deidentification import recall
from pharos.agents import scribe
from pharos.evidence import deidentify as package
from pharos.evidence.deidentify import WITHHELD, Unavailable, deidentify, outgoing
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


def test_recall_on_planted_identifiers():
    assert min(recall(70, 3, None).values()) >= 0.85


def test_without_the_extra_no_text_leaves(home, monkeypatch):
    monkeypatch.setattr(package, "find_spec", lambda _: None)
    with pytest.raises(Unavailable, match=r"pharos\[deidentify\]"):
        deidentify(home, TEXT)
    assert (outgoing(home, TEXT), outgoing(home, None)) == (WITHHELD, None)


def test_a_spacy_pipeline_adds_to_it_and_a_missing_one_withholds(make_home, tmp_path):
    import spacy

    pipeline = spacy.blank("en")
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "hope"}])
    pipeline.to_disk(tmp_path / "pipeline")
    assert outgoing(make_home(deidentify={"model": str(tmp_path / "pipeline")}), "We told hope.") == "We told [NAME]."
    assert outgoing(make_home(deidentify={"model": "not_installed"}), "We told hope.") == WITHHELD
