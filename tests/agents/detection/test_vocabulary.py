"""Groups from the user's files."""

import pytest

from pharos.common.errors import InputError
from tests.support.cases import case, load

MEDDRA = {
    "mdhier.asc": [
        "10000001$2$3$4$Lid twitch$Lid troubles$Eye things$Eye class$Eye$$4$Y$",
        "10000001$5$6$7$Lid twitch$Twitches$Nerve things$Nerve class$Nrv$$4$N$",
        "10000002$2$3$4$Lid droop$Lid troubles$Eye things$Eye class$Eye$$4$Y$",
    ],
    "llt.asc": ["10000001$Lid twitch$10000001$$$$$$$Y$$", "10000009$Flutter of lid$10000001$$$$$$$Y$$"],
    "smq_list.asc": ["1$Parent (SMQ)$1$d$s$n$27.0$A$N$", "2$Child (SMQ)$2$d$s$n$27.0$A$N$"],
    "smq_content.asc": ["1$2$0$0$S$0$A$1$1$", "2$10000001$4$2$A$0$A$1$1$", "2$10000002$4$1$A$0$A$1$1$"],
}


def counts(dataset, level):
    return {row["reaction"]: row["cases"] for row in dataset.count_reactions(dataset.everything, level).to_pylist()}


def test_meddra_applies_to_stored_cases_without_a_new_ingest(engine, make_home):
    home = make_home()
    load(home, [case(1, "A", "Lid twitch, Flutter of lid"), case(2, "A", "10000009"), case(3, "A", "Lid droop")])
    (home.path / "MedAscii").mkdir()
    for name, lines in MEDDRA.items():
        (home.path / "MedAscii" / name).write_text("\r\n".join(lines), "cp1252")
    dataset = make_home(vocabulary={"meddra": "MedAscii"}).dataset()
    assert counts(dataset, "term") == {"LID TWITCH": 2, "LID DROOP": 1}
    assert counts(dataset, "group") == {
        "LID TROUBLES (HLT)": 3,
        "TWITCHES (HLT)": 2,
        "EYE CLASS (SOC)": 3,
        "PARENT (SMQ)": 2,
        "CHILD (SMQ)": 2,
    }


def test_the_fda_medical_queries_and_the_ema_list(make_home, data):
    files = {"queries": data / "vocab/fda_medical_queries.csv", "dme": data / "vocab/ema_dme.csv"}
    narrow, broad = (make_home(vocabulary=files | {"scope": scope}).vocabulary for scope in ("narrow", "broad"))
    assert (len(narrow.groups) - len(narrow.builtin), len(narrow.designated)) == (104, 62)
    assert narrow.groups["SEIZURE"] < broad.groups["SEIZURE"]
    assert "SEIZURE" not in narrow.builtin


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("FMQ,PT,Scope\nA,Rash,Wide\n", "line 2: the scope `wide`"),
        ("FMQ,PT\nA,Rash\n,Itch\n", "line 3: this row lacks"),
    ],
)
def test_a_bad_row_is_named(make_home, text, cause):
    (make_home().path / "queries.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        _ = make_home(vocabulary={"queries": "queries.csv"}).vocabulary
