"""What one format knows under another name, or under none."""

import json

import pytest

from tests.support.formats import as_report, invented, r3_message, write_r3_messages


@pytest.mark.parametrize("order", [[[0], [1]], [[1], [0]], [[0, 1]]])
def test_a_legacy_report_from_openfda_and_from_its_quarter_counts_once(engine, stored, write, data, order):
    report = as_report(next(invented(1))) | {"receivedate": "20040102", "receiptdate": "20040102"}
    reports = [report | {"safetyreportid": number} for number in ("4263742-7", "9999999-X")]
    files = [data / "faers" / "aers_ascii_2004q1.zip", write("a.json", json.dumps({"results": reports}))]
    for together in order:
        cases = stored(*(files[n] for n in together))
    assert (len(cases), "4061110" in cases, "9999999-X" in cases) == (101, True, True)


@pytest.mark.parametrize(
    ("product", "counted"),
    [
        ('<code code="MPID-1"/>', ["MPID-1"]),
        ('<code code="MPID-1" displayName="Ozempic"/>', ["OZEMPIC"]),
        (
            '<ingredient><ingredientSubstance><code code="53AXN4NNHX"/></ingredientSubstance></ingredient>',
            ["53AXN4NNHX"],
        ),
        (
            '<name>Ozempic</name><ingredient><ingredientSubstance><code code="X"/></ingredientSubstance></ingredient>',
            ["OZEMPIC"],
        ),
    ],
)
def test_an_r3_drug_with_only_a_code_is_counted(stored, tmp_path, product, counted):
    case = next(invented(1))
    before, _, rest = r3_message(case | {"drugs": case["drugs"][:1], "outcomes": ["HO"]}).partition("<kindOfProduct>")
    message = f"{before}<kindOfProduct>{product}{rest[rest.index('</kindOfProduct>') :]}"
    (found,) = stored(write_r3_messages([message], tmp_path / "a.xml")).values()
    assert (found["suspect_drugs"], found["complete"]) == (counted, True)
    assert ["only a code" in note.why for note in stored.funnel.lines_set_aside] == [True] * (counted != ["OZEMPIC"])
    assert (found["sender_case_id"], {each["serious"] for each in found["reactions"]}) == ("SENDER-10000000-2", {True})
