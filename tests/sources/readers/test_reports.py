"""JSON and XML."""

import gzip
import json
from datetime import date

import pytest

from pharos.common.errors import InputError
from pharos.sources.icsr import elements, openfda
from tests.support.formats import (
    as_report,
    inside,
    invented,
    r3_message,
    write_r2_reports,
    write_r3_messages,
    xml,
)

CASES = list(invented(4))[2:]
REPORTS = [as_report(case) for case in CASES]
IDS = {case["case_id"] for case in CASES}
ONE = CASES[0]["case_id"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"results": REPORTS, "meta": {"results": {"total": 3}}}),
        json.dumps(REPORTS),
        "\n".join(map(json.dumps, REPORTS)),
        json.dumps([{"results": [report]} for report in REPORTS]),
        "\r\n".join(json.dumps({"results": [report]}) for report in REPORTS),
        json.dumps([report | {"safetyreportid": int(report["safetyreportid"])} for report in REPORTS]),
    ],
    ids=["reply", "list", "lines", "pages", "pages on lines", "numbers"],
)
def test_shapes_of_json(stored, write, monkeypatch, text):
    monkeypatch.setattr(openfda, "_READ", 64)
    assert set(stored(write("a.json", text, "utf-16"))) == IDS


def test_json_with_blocks_where_lists_belong_and_the_reverse(stored, write):
    substances = [{"activesubstancename": "A"}, {"activesubstancename": "B"}]
    patient = {"drug": {"activesubstance": substances}, "reaction": [{"reactionmeddrapt": "Rash"}, None]}
    report = REPORTS[0] | {"patient": patient, "reportduplicate": [{}, {}], "seriousnessdeath": True}
    case = stored(write("a.json.gz", gzip.compress(json.dumps(report).encode())))[ONE]
    assert (case["suspect_drugs"], case["terms"], case["serious"]) == (["A", "B"], ["RASH"], True)


def test_a_report_without_an_id_is_set_aside(stored, write):
    assert set(stored(write("a.json", "\n".join(map(json.dumps, [*REPORTS, {"serious": "1"}]))))) == IDS
    assert [(line.line, line.why) for line in stored.funnel.lines_set_aside] == [(4, "the report has no id")]


def test_fdas_event_date_is_no_narrative(stored, write):
    patient = REPORTS[0]["patient"] | {"summary": {"narrativeincludeclinical": "CASE EVENT DATE: 201206"}}
    case = stored(write("a.json", json.dumps(REPORTS[0] | {"patient": patient})))[ONE]
    assert (case["event_date"], case["narrative"]) == ("2012-06", None)


@pytest.mark.parametrize("order", [1, -1])
def test_r2_follow_up_and_nullification(stored, tmp_path, order):
    later = [
        REPORTS[0] | {"safetyreportversion": "2", "patient": {"reaction": [{"reactionmeddrallt": "10028813"}]}},
        {"safetyreportid": REPORTS[1]["safetyreportid"], "casenullification": "1"},
    ]
    for path in [write_r2_reports(REPORTS, tmp_path / "a.xml"), write_r2_reports(later, tmp_path / "b.xml")][::order]:
        cases = stored(path)
    assert set(cases) == IDS - {REPORTS[1]["safetyreportid"]}
    assert (cases[ONE]["terms"], cases[ONE]["drugs"]) == (["10028813"], [])


@pytest.mark.parametrize("order", [1, -1])
def test_r3_follow_up_amendment_and_nullification(stored, tmp_path, order):
    def marked(code):
        return inside("subjectOf2/investigationCharacteristic", f'<code code="3"/><value code="{code}"/>')

    later = [
        r3_message(CASES[0] | {"latest_date": date(2026, 7, 1), "narrative": "Follow-up"}, created="2020"),
        r3_message(CASES[1], marked(1)),
        r3_message(CASES[2] | {"narrative": "Amended"}, marked(2), created="20260701120000-0500"),
    ]
    first = write_r3_messages(map(r3_message, CASES), tmp_path / "a.xml")
    for path in [first, write_r3_messages(later, tmp_path / "b.xml")][::order]:
        cases = stored(path)
    assert {key: case["narrative"] for key, case in cases.items()} == {ONE: "Follow-up", CASES[2]["case_id"]: "Amended"}


def test_a_file_for_each_case_is_one_delivery(stored, tmp_path):
    (tmp_path / "day").mkdir()
    for number, case in enumerate(invented(60)):
        write_r3_messages([r3_message(case)], tmp_path / "day" / f"{number}.xml")
    assert len(stored(tmp_path / "day")) == 60
    assert len(stored.funnel.extracts) == 1


def r2(term, prolog=""):
    report = {"safetyreportid": "1", "patient": {"reaction": {"reactionmeddrapt": "X"}}}
    return f"{prolog}<ichicsr>{xml('safetyreport', report)}</ichicsr>".replace("X", term)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (r2("Sj&ouml;gren", '<!DOCTYPE ichicsr SYSTEM "absent.dtd">'), "utf-8"),
        (r2("Sjögren", '\n<?xml version="1.0" encoding="ISO-8859-1"?>'), "latin-1"),
        (r2("Sj<!-- a -->ö<![CDATA[gren]]>"), "utf-16"),
        (r2("Sjögren").replace("<ichicsr>", '<ichicsr xmlns="urn:example">'), "utf-8-sig"),
        (r2("Sjögren").upper(), "utf-8"),
    ],
    ids=["named letter", "latin-1", "comment", "namespace", "upper case"],
)
def test_ways_of_writing_xml(stored, write, text, encoding):
    assert stored(write("a.xml", text, encoding))["1"]["terms"] == ["SJÖGREN"]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
PADDING = f"<!-- <ichicsr> {' ' * 70_000} -->"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("bomb.xml", r2("&e9;", f'<!DOCTYPE ichicsr [<!ENTITY e0 "ha">{LAUGHS}]>'), "declares XML entities"),
        ("late.xml", r2("&e;", f'{PADDING}<!DOCTYPE ichicsr [<!ENTITY e SYSTEM "a.txt">]>'), "declares XML entities"),
        ("unknown.xml", r2("&nope;", '<!DOCTYPE ichicsr SYSTEM "absent.dtd">'), "&nope; is not defined"),
        ("cut.xml", r2("Rash")[:-20], "line 5: this XML is cut short"),
        ("long.xml", r2("a" * 400_000), "one report is over"),
        ("cut.json", json.dumps({"results": REPORTS})[:-2], "cut short"),
        ("long.json", '{"safetyreportid": "' + "a" * 3_000_000, "a report is over"),
        ("deep.json", '{"safetyreportid": ' + "[" * 100_000, "nested too deeply"),
        ("labels.json", '{"results": [{"set_id": "1"}]}', "this is not"),
    ],
    ids=lambda value: value[:14],
)
def test_refusals(stored, write, monkeypatch, name, text, cause):
    monkeypatch.setattr(elements, "MAX_REPORT", 200_000)
    monkeypatch.setattr(openfda, "MAX_REPORT", 200_000)
    with pytest.raises(InputError, match=cause):
        stored(write(name, text))
