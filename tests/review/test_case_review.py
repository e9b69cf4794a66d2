"""A signal's reviewed series."""

import pytest

from pharos import Pharos
from pharos.accounts.rights import Principal, Role
from pharos.common.errors import Conflict, NotFound, UsageError
from pharos.evidence import narratives
from pharos.operations.current import current_signal
from pharos.records.audit import AuditEntry
from pharos.records.case_review import Causality, Judgement
from pharos.review.causality import Judge
from pharos.review.series import reviewed_series
from tests.support.cases import case, load, tombstone
from tests.support.command import pharos
from tests.support.findings import make_signal

TOLD = "She developed pancreatitis."
CASES = [
    *(case(n, "CARDIVEX", "Pancreatitis") for n in (1, 2, 3)),
    case(4, "CARDIVEX", "Nausea", narrative=TOLD),
    case(5, "NEUROZAN", "Nausea", narrative=TOLD),
]


@pytest.fixture
def signal(home):
    cut = load(home, CASES).source.data_cut
    signal = make_signal(home, "CARDIVEX", "PANCREATITIS", data_cut=cut)
    home.records.save(signal)
    return current_signal(home, signal.id)


def statuses(home, signal):
    return {member.case_id: member.status for member in reviewed_series(home, signal).members}


def test_only_a_follow_up_that_changes_a_case_asks_for_it_to_be_read_again(engine, home, signal):
    Pharos().assign(signal.id, "assessor")
    pharos("signals", "judge", signal.id, 1, "Probable", "--comment", "Recovered on stopping.")
    pharos("signals", "judge", signal.id, 2, "--exclude", "A duplicate of case 1.")
    assert statuses(home, signal) == {"1": "probable", "2": "excluded", "3": "not read"}
    load(home, [case(1, "CARDIVEX", "Pancreatitis", version=2, outcomes=["DE"]), CASES[1]])
    assert statuses(home, signal) == {"1": "read again", "2": "excluded", "3": "not read"}
    assert [task.kind for task in Pharos().waiting()] == ["signal", "cases"]
    Pharos().assign(signal.id, "colleague")
    kinds = {name: [task.kind for task in Pharos().waiting(name)] for name in ("assessor", "colleague", "other")}
    assert kinds == {"assessor": ["cases"], "colleague": ["signal", "cases"], "other": []}
    Pharos().judge(signal.id, "1", "certain")
    tally = reviewed_series(home, signal).tally
    assert {status: n for status, n in tally.items() if n} == {"certain": 1, "excluded": 1, "not read": 1}
    assert Pharos().case_review(signal.id)["excluded"].to_pylist() == [None, "A duplicate of case 1.", None]
    entries = [entry for entry in home.records.scan(AuditEntry, subject=signal.id) if entry.action == "case judged"]
    assert [entry.new["status"] for entry in entries] == ["probable", "excluded", "certain"]
    assert not any("duplicate" in entry.model_dump_json() for entry in entries)


def test_a_judgement_is_of_the_case_as_it_was_read(home, signal):
    seen = reviewed_series(home, signal, stamped=[("fda", "1")]).members[0].stamp
    load(home, [case(1, "CARDIVEX", "Pancreatitis", version=2, outcomes=["DE"])])
    with pytest.raises(Conflict, match="follow-up"):
        Judge("1", category=Causality.UNLIKELY, seen=seen).record(home, signal, "a")


def test_what_is_no_judgement(home, signal):
    for given in ({}, {"excluded": " "}, {"excluded": "A copy.", "category": Causality.CERTAIN}):
        with pytest.raises(UsageError, match="a category, or else a reason"):
            Judge("1", **given).record(home, signal, "a")
    load(home, [tombstone(3)])
    for case_id in "35":
        with pytest.raises(NotFound):
            Judge(case_id, category=Causality.CERTAIN).record(home, signal, "a")


def test_an_accepted_suggestion_joins_the_series_of_its_own_product(engine, home, signal):
    def settle(case_id, verdict):
        dataset = home.dataset()
        found = narratives.read(home, dataset, dataset.case(case_id)).findings
        (finding,) = (each for each in found if each.span.kind == "reaction")
        narratives.decide(home, Principal("a", Role.REVIEWER), "fda", case_id, finding.id, verdict)

    settle("4", "accepted")
    settle("5", "accepted")
    series = reviewed_series(home, signal)
    assert ([(each.case_id, each.basis) for each in series.added], len(series.members)) == ([("4", "narrative")], 4)
    assert Judge("4", category=Causality.POSSIBLE).record(home, signal, "a").status == "possible"
    settle("4", "rejected")
    assert list(statuses(home, current_signal(home, signal.id))) == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("reason", "duplicate"),
    [
        *((each, True) for each in ("Duplicate of 7", "A copy.", "It is the same patient as 7", "reported twice")),
        *((each, False) for each in ("Dosed twice", "Not a duplicate, but miscoded", "Onset the same as before use")),
    ],
)
def test_only_a_reason_that_opens_with_the_claim_excludes_as_a_duplicate(reason, duplicate):
    assert Judgement.model_construct(excluded=reason).is_duplicate is duplicate
