import time

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import narratives as benchmark
from pharos import Pharos
from pharos.accounts.rights import Forbidden, Principal, Role
from pharos.common.errors import UsageError
from pharos.evidence import narratives
from pharos.evidence.narratives.extraction import Extractor, segments
from pharos.records.audit import AuditEntry
from pharos.vocabulary.reactions import Vocabulary
from tests.support.cases import case, load
from tests.support.command import pharos

EXTRACTOR = Extractor(
    {"CARDIVEX": "CARDIVEX", "ASPIRIN": "ASPIRIN", "POTASSIUM": "POTASSIUM"},
    ["PANCREATITIS", "PYREXIA", "RASH", "ASTHMA", "NAUSEA", "VOMITING", "HYPERTENSION"],
)
STORY = (
    "A 54-year-old woman with a history of asthma started Cardivex 20 mg daily for hypertension. Ten days after "
    "starting treatment she developed pancreatitis and\nfever, without rash. She denied nausea or vomiting and had "
    "never taken aspirin. Serum potassium was 4 mmol/L and lipase 900 U/L. Cardivex was stopped. The pain resolved. "
    "It recurred when the drug was restarted. She died a week later."
)
REVIEWER = Principal("reviewer", Role.REVIEWER)


def read(text, *kinds):
    return [
        (text[s.start : s.end], s.value, s.assertion) for s in EXTRACTOR.spans(text, ["CARDIVEX"]) if s.kind in kinds
    ]


def test_a_whole_story():
    assert read(STORY, "reaction") == [
        ("asthma", "ASTHMA", "history"),
        ("hypertension", "HYPERTENSION", "indication"),
        ("pancreatitis", "PANCREATITIS", "affirmed"),
        ("fever", "PYREXIA", "affirmed"),
        ("rash", "RASH", "negated"),
        ("nausea", "NAUSEA", "negated"),
        ("vomiting", "VOMITING", "negated"),
    ]
    assert {each[1:] for each in read(STORY, "drug")} == {("CARDIVEX", "affirmed"), ("ASPIRIN", "negated")}
    assert [each[:2] for each in read(STORY, "dose", "onset", "dechallenge", "rechallenge")] == [
        ("20 mg daily", "20 MG"),
        ("Ten days after", "10 days"),
        ("resolved", "Y"),
        ("recurred when the drug was restarted", "Y"),
    ]
    assert read(STORY, "outcome")[-1] == ("She died", "fatal", "affirmed")


@pytest.mark.parametrize(
    ("text", "kind", "values"),
    [
        ("The rash did not improve after withdrawal of Cardivex.", "dechallenge", ["N"]),
        ("The rash persisted despite stopping the drug.", "dechallenge", ["N"]),
        ("The drug was not stopped and the rash resolved.", "dechallenge", []),
        ("The rash resolved before discontinuation.", "dechallenge", []),
        ("Dechallenge: positive. Negative rechallenge.", "rechallenge", ["N"]),
        ("Cardivex was reintroduced without recurrence.", "rechallenge", ["N"]),
        ("She was not rechallenged for fear of recurrence.", "rechallenge", []),
        ("She has not yet recovered.", "outcome", ["not recovered"]),
        ("Her father died of cancer. The non-fatal event was mild.", "outcome", []),
        ("Two days after stopping treatment she was well.", "onset", []),
        ("She took Cardivex 1,000 mg, then 0,5 g of Cardivex and aspirin 75 mg.", "dose", ["1000 MG", "0.5 G"]),
        ("He stopped breathing, and then recovered.", "dechallenge", []),
        ("Aspirin was stopped and the rash resolved.", "dechallenge", []),
        ("The fever resolved. The dog died. She almost died. The vaccine had expired.", "outcome", []),
        ("2 wks p/vax pt devel rash; 5 wks p/vax pt exp fever", "onset", ["14 days"]),
        ("Pt devel rash; fever began 5 wks p/vax", "onset", []),
        ("He took zorvatinib.", "drug", ["ZORVATINIB"]),
        ("No relief came from aspirin, and she developed a rash.", "reaction", ["RASH"]),
        ("MEDICAL HISTORY: ASTHMA. PATIENT EXPERIENCED NAUSEA.", "reaction", ["NAUSEA"]),
        ("Pancreatitis was ruled out.", "reaction", []),
    ],
)
def test_what_is_affirmed(text, kind, values):
    assert [value for _, value, said in read(text, kind) if said == "affirmed"] == values


@given(
    st.lists(st.sampled_from([*STORY.split(), "İ", "ß", "😀", "\r\n", "(AB)", "AB", "•", ""]) | st.text(), max_size=60)
)
def test_spans_lie_in_the_text_and_segments_give_it_back(words):
    text = " ".join(words)
    spans = EXTRACTOR.spans(text)
    assert all(
        0 <= s.start < s.end <= len(text) and text[s.start : s.end].strip() == text[s.start : s.end] for s in spans
    )
    assert "".join(piece for piece, _ in segments(text, spans)) == text


def test_beats_a_dictionary_on_held_out_case_reports(data):
    rows = list(benchmark.examples(data / "narratives/phee_dev.jsonl", "held-out"))
    names = benchmark.dictionaries(data / "vocab")
    ours, plain = (benchmark.score(method(names), rows) for method in (benchmark.extract, benchmark.look_up))
    for kind in names:
        (p, r), (q, s) = ours[kind]["overlap"], plain[kind]["overlap"]
        assert p * r / (p + r) > q * s / (q + s)


def test_real_mentions_are_read_right(data):
    share = {label: hits / total for label, (hits, total) in benchmark.affirmed_by_label(data).items()}
    assert share["no"] <= 0.10
    assert share["yes"] >= 0.85


def stored(home, narrative=STORY, version=1):
    drug = {"seq": 1, "role": "PS", "name": "CARDIVEX", "dechallenge": "N", "dose_amount": "40", "dose_unit": "MG"}
    reactions = [{"term": "PANCREATITIS ACUTE", "outcome": "recovered"}, {"term": "RASH"}]
    dataset = load(home, [case(1, [drug], version=version, narrative=narrative) | {"reactions": reactions}])
    return narratives.read(home, dataset, dataset.case("1"))


def test_conflicts_are_settled_by_rule_or_left_to_a_person(home):
    found = {(f.type, f.span.kind, f.span.value, f.coded, f.state) for f in stored(home).findings}
    assert found == {
        ("conflict", "dose", "20 MG", "40 MG", "settled"),
        ("conflict", "dechallenge", "Y", "N", "open"),
        ("conflict", "outcome", "fatal", "recovered", "open"),
        ("suggestion", "reaction", "PYREXIA", None, "open"),
        ("suggestion", "onset", "10 days", None, "open"),
        ("suggestion", "rechallenge", "Y", None, "open"),
    }


def test_a_decision_is_kept_and_audited_until_a_follow_up_rewrites_the_text(engine, home):
    findings = {finding.span.value: finding for finding in stored(home).findings}
    fever = findings["PYREXIA"].id
    with pytest.raises(Forbidden):
        narratives.decide(home, Principal("viewer", Role.VIEWER), "fda", "1", fever, "accepted")
    with pytest.raises(UsageError, match="reason"):
        narratives.decide(home, REVIEWER, "fda", "1", findings["fatal"].id, "accepted")
    narratives.decide(home, REVIEWER, "fda", "1", fever, "accepted", "Mrs Doe had a fever")
    assert [f.state for f in stored(home).findings if f.span.value == "PYREXIA"] == ["accepted"]
    (entry,) = home.records.scan(AuditEntry, action="narrative accepted")
    assert "Doe" not in entry.model_dump_json()
    assert [f.state for f in stored(home, "She had a fever.", 2).findings] == ["open"]


def test_a_rejection_holds_until_a_follow_up_rewrites_the_text(engine, home):
    (fever,) = (finding for finding in stored(home).findings if finding.span.value == "PYREXIA")
    cases = home.dataset().cases(["1"], narratives.COLUMNS)
    assert narratives.affirmed_terms(cases, ["PYREXIA", "PANCREATITIS", "NAUSEA"], home.vocabulary) == [{"PYREXIA"}]
    assert narratives.rejected_terms(home, "fda") == set()
    narratives.decide(home, REVIEWER, "fda", "1", fever.id, "rejected")
    assert narratives.rejected_terms(home, "fda") == {("1", "PYREXIA")}
    stored(home, "She had a fever.", 2)
    assert narratives.rejected_terms(home, "fda") == set()


def test_rejecting_a_reaction_rejects_the_other_terms_that_its_words_suggest(home):
    findings = {each.span.value: each for each in stored(home, "She had acute renal failure, and a fever.").findings}
    narratives.decide(home, REVIEWER, "fda", "1", findings["RENAL FAILURE"].id, "rejected")
    rejected = {term for _, term in narratives.rejected_terms(home, "fda")}
    assert rejected == {"RENAL FAILURE", "RENAL FAILURE ACUTE", "ACUTE KIDNEY INJURY"}


def test_test_results_are_read_and_can_be_rejected(home):
    dataset = load(home, [case(1, "CARDIVEX", "Death", tests="CT neg for stroke; autopsy showed pancreatitis")])
    cases = dataset.cases(["1"], narratives.COLUMNS)
    assert narratives.affirmed_terms(cases, ["PANCREATITIS", "STROKE"], home.vocabulary) == [{"PANCREATITIS"}]
    (found,) = pharos("narratives", "check", "--json").json
    assert "“pancreatitis”: PANCREATITIS, affirmed" in pharos("narratives", "show", 1).out
    pharos("narratives", "reject", 1, found["id"])
    assert narratives.rejected_terms(home, "fda") == {("1", "PANCREATITIS")}


def test_a_rejection_takes_the_case_out_of_the_signals_narrative_count(home):
    told = [case(id, "CARDIVEX", "Vomiting", serious=True, narrative="She had acute renal failure.") for id in "AB"]
    load(home, [*told, case("C", "CARDIVEX", "Renal failure", serious=True)])
    api = Pharos()
    id = api.open_signal("cardivex", "Renal failure", origin="study", reason="Seen.").id
    assert sorted(api.signal(id).narrative_case_ids) == ["A", "B"]
    pharos("narratives", "reject", "A", pharos("narratives", "show", "A", "--json").json["findings"][0]["id"])
    assert api.signal(id).narrative_case_ids == ["B"]


def affirmed(narrative, terms, coded=(), history=None):
    row = {"narrative": narrative, "tests": None, "history": history, "terms": list(coded), "indications": None}
    return narratives.affirmed_terms(pa.Table.from_pylist([row]), terms, Vocabulary())[0]


def test_the_answer_for_a_term_does_not_depend_on_the_other_terms():
    text, terms = "She had a cerebral haemorrhage.", {"HAEMORRHAGE", "CEREBRAL HAEMORRHAGE"}
    assert affirmed(text, terms) == terms == {each for term in terms for each in affirmed(text, [term])}
    assert affirmed(text, terms, coded=["CEREBRAL HAEMORRHAGE"]) == set()


def test_a_condition_in_the_history_needs_words_that_say_it_happened_again():
    assert affirmed("Her asthma is well known to us.", ["ASTHMA"], history="asthma") == set()
    assert affirmed("She developed asthma that night.", ["ASTHMA"], history="asthma") == {"ASTHMA"}


def test_a_narrative_past_the_limit_is_skipped_and_named(home):
    long = "She had a fever. " * 60_000
    load(home, [case(1, "CARDIVEX", "Rash", narrative=long), case(2, "CARDIVEX", "Rash", narrative=long[:17])])
    done = pharos("narratives", "check", "--json")
    assert [each["case_id"] for each in done.json] == ["2"]
    assert "Case 1 was not read" in done.err
    assert affirmed(long, ["PYREXIA"]) == set()


@pytest.mark.parametrize("words", [STORY + " ", "no rash, fever (aspirin 5 mg for history of "])
def test_time_is_linear_in_the_length(home, words):
    dataset = load(home, [case(1, "CARDIVEX", "Rash", narrative="Rash.")])

    def seconds(length):
        long, start = dataset.case("1") | {"narrative": words * (length // len(words))}, time.process_time()
        assert narratives.read(home, dataset, long).segments
        return time.process_time() - start

    seconds(1_000)
    assert seconds(80_000) < 16 * seconds(10_000)


def test_commands(home):
    stored(home)
    assert "“fever”: PYREXIA, affirmed" in pharos("narratives", "show", 1).out
    (fever,) = (each for each in pharos("narratives", "check", "--json").json if each["span"]["value"] == "PYREXIA")
    assert "accepted" in pharos("narratives", "accept", 1, fever["id"]).out
    assert "no finding" in pharos("narratives", "reject", 1, "nothing", expect=2).err
