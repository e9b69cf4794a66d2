"""The patients who have come since a signal's assessment was signed."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from pharos import duplicates
from pharos.common.wording import counted
from pharos.home import Home
from pharos.records.cases.selection import AnyOf
from pharos.records.draft import Draft
from pharos.records.link import CaseKey
from pharos.records.signal import CurrentSignal
from pharos.review.series import Member, reviewed_series


@dataclass(frozen=True)
class Since:
    patients: int
    # For each death that the assessment did not have, that patient's fatal cases. The patient need not be new.
    deaths: list[set[CaseKey]]

    @property
    def text(self) -> str:
        if not (self.patients or self.deaths):
            return "No new patient has come since the data of this assessment."
        deaths = f", and {counted(len(self.deaths), 'death')} that it does not cover" * bool(self.deaths)
        return f"Since the data of this assessment: {counted(self.patients, 'new patient')}{deaths}."


def since_signed(home: Home, report: Draft, signal: CurrentSignal) -> Since:
    """Count new patients and deaths. Probable duplicates are not new patients, but can still be new deaths."""
    series = reviewed_series(home, signal)
    before, fatal_before, fatal = set[CaseKey](), set[CaseKey](), set[CaseKey]()
    for source in sorted({member.source for member in series.members}):
        members = [member for member in series.members if member.source == source]
        then = _as_signed(home, report, signal, source, members)
        before |= then.keys()
        fatal_before |= {case for case, died in then.items() if died}
        now = home.dataset(source).cases(
            [each.case_id for each in members if not each.excluded], ["case_id", "outcomes"]
        )
        fatal |= {(source, case["case_id"]) for case in now.to_pylist() if "DE" in case["outcomes"]}
    patient_of = duplicates.patients(home, fatal | fatal_before, certain=True)
    known, deaths = {patient_of[case] for case in fatal_before}, dict[CaseKey, set[CaseKey]]()
    for case in sorted(fatal):
        if patient_of[case] not in known:
            deaths.setdefault(patient_of[case], set()).add(case)
    return Since(sum(before.isdisjoint(patient.cases) for patient in series.patients), list(deaths.values()))


def _as_signed(
    home: Home, report: Draft, signal: CurrentSignal, source: str, members: Collection[Member]
) -> dict[CaseKey, bool]:
    """Those of these members that were in the series at signing, and whether each was fatal then."""
    dataset, evidence = home.dataset(source), signal.figures_in(source)
    then = replace(dataset.everything, scope="live").where(dataset.product(home.settings.product(signal.drug)))
    if source in report.positions:
        then = replace(then, at=report.positions[source])
    elif not report.positions and source == report.source:
        # It was signed before there was a log.
        then = replace(then, until=report.cutoff)
    else:
        return {}
    coded = {member.case_id for member in members if member.basis == "coded"}
    terms = set(evidence.terms if evidence else ())
    found = {}
    wanted = then.where(AnyOf("case_id", (member.case_id for member in members)))
    for case in dataset.find(wanted, ["case_id", "terms", "outcomes"]).to_pylist():
        fatal = "DE" in case["outcomes"]
        had_reaction = {"deaths": fatal, "lot": True}.get(signal.level, not terms.isdisjoint(case["terms"]))
        if had_reaction or case["case_id"] not in coded:
            found[source, case["case_id"]] = fatal
    return found
