"""`pharos narratives`."""

from dataclasses import replace
from typing import Annotated

import typer

from pharos.accounts.rights import local_principal
from pharos.cli.common import Json, SourceName, actor, open_home, print_json, print_plain, warn
from pharos.common.errors import UsageError
from pharos.common.wording import one_line
from pharos.evidence.deidentify import deidentify
from pharos.evidence.narratives import decide, read, read_all
from pharos.evidence.narratives.search import best_narratives
from pharos.records.cases.selection import Selection
from pharos.records.narrative import Discrepancy, FindingVerdict, Span
from pharos.review.case_states import find_case

narratives = typer.Typer(no_args_is_help=True)

CaseId = Annotated[str, typer.Argument(help="The case's id.")]
FindingId = Annotated[str, typer.Argument(help="The finding's id, as `pharos narratives show` prints it.")]
Reason = Annotated[str, typer.Option(help="Why. A conflict needs one.")]


@narratives.command()
def show(
    case_id: CaseId,
    deidentified: Annotated[
        bool, typer.Option("--deidentified", help="Print only the text, without identifiers.")
    ] = False,
    source: SourceName = None,
    json: Json = False,
) -> None:
    """A case's narrative, what was read from it, and where that differs from the coded fields."""
    home = open_home()
    source, case_id = find_case(home, case_id, source)
    dataset = home.dataset(source)
    case = dataset.case(case_id)
    if not (case["narrative"] or case["tests"]):
        raise UsageError(f"Case {case_id} has no narrative. FDA's public data has none.")
    if deidentified:
        text = deidentify(home, case["narrative"] or "", dataset)
        return print_json({"text": text}) if json else print_plain(text)
    reading = read(home, dataset, case)
    if reading.skipped:
        warn(reading.skipped)
    if json:
        return print_json(reading)

    def lines(spans: list[Span]) -> list[str]:
        return [f"{s.kind:12}{s.start}-{s.end} “{reading.quote(s)}”: {s.value}, {s.assertion}" for s in spans]

    tests = [f"Tests: {reading.tests}", "", *lines(reading.test_spans), ""] if reading.tests else []
    return print_plain(reading.text, "", *lines(reading.spans), "", *tests, *map(_line, reading.findings))


@narratives.command()
def check(source: SourceName = None, json: Json = False) -> None:
    """Read every narrative of a source, and list the suggestions and conflicts, with what was decided."""
    home = open_home()
    found = {}
    for case_id, reading in read_all(home, home.dataset(source)):
        found[case_id] = reading.findings
        if reading.skipped:
            warn(reading.skipped)
    if json:
        print_json([{"case_id": case_id, **dict(each)} for case_id, findings in found.items() for each in findings])
    else:
        print_plain(*(f"{case_id} {_line(each)}" for case_id, findings in found.items() for each in findings))
    if not found:
        warn("No case of this source has a narrative.")


@narratives.command()
def search(
    text: Annotated[str, typer.Argument(help='Words and "quoted phrases" that must all be in the narrative.')],
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most cases to print.")] = 10,
    source: SourceName = None,
    json: Json = False,
) -> None:
    """The cases whose narratives match best."""
    home = open_home()
    dataset = home.dataset(source)
    among = Selection(dataset.source.id, scope="live", narrated=True)
    cases = best_narratives(dataset, among, text, limit).to_pylist()
    home.audit.append(home.audit.event(actor(), "cases listed", among.source, new={"cases": len(cases)}))
    if json:
        print_json(cases)
    else:
        print_plain(*(f"{case['case_id']}: {one_line(case['narrative'])}" for case in cases))
    matches, narrated = dataset.total(replace(among, text=text)), dataset.total(among)
    warn(f"Of the {narrated:,} narratives in source {among.source}, {matches:,} match.")


@narratives.command()
def accept(case_id: CaseId, finding: FindingId, reason: Reason = "", source: SourceName = None) -> None:
    """Accept what the narrative says."""
    _decide(case_id, finding, "accepted", reason, source)


@narratives.command()
def reject(case_id: CaseId, finding: FindingId, reason: Reason = "", source: SourceName = None) -> None:
    """Let the coded fields stand."""
    _decide(case_id, finding, "rejected", reason, source)


def _decide(case_id: str, finding: str, verdict: FindingVerdict, reason: str, source: str | None) -> None:
    home, who = open_home(), local_principal()
    print_plain(_line(decide(home, who, *find_case(home, case_id, source), finding, verdict, reason)))


def _line(finding: Discrepancy) -> str:
    coded = f", coded as {finding.coded}" if finding.coded else ""
    why = f"By {finding.decided_by}. {finding.reason or ''}" if finding.decided_by else finding.rule
    return f"{finding.id} {finding.type}, {finding.state}: {finding.span.kind} {finding.span.value}{coded}. {why}"
