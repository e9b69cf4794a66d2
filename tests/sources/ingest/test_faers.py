"""FAERS tables of every era, as they really come."""

from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pharos.common.errors import InputError
from pharos.settings import Settings
from pharos.sources.faers import lines
from pharos.sources.ingest import ingest, recognise
from tests.support.cases import case
from tests.support.faers import TABLES, quarter, stored, typed, zipped

LEGACY = {
    "DEMO": "ISR$CASE$I_F_COD$FDA_DT$MFR_NUM$MFR_SNDR$AGE$AGE_COD$GNDR_COD$OCCP_COD$REPORTER_COUNTRY\n"
    "8000001$3$I$20120105$X-1$ACME$4$DEC$F$OT$KOREA, REPUBLIC OF$\n"
    "8000002$3$F$20120220$X-1$ACME$41$YR$F$OT$KOREA, REPUBLIC OF$\n"
    "8000003$$I$20120301$$$$$M$CN$UNITED STATES$\n",
    "DRUG": "ISR$DRUG_SEQ$ROLE_COD$DRUGNAME$VAL_VBM$ROUTE$DOSE_VBM$DECHAL$NDA_NUM\n"
    "8000001$1016572490$PS$DUO$1$$$$$\n"
    "8000002$1016572491$PS$DUO$1$ORAL$$$$8000002$1016572492$SS$WARFARIN$1$$$$$\n"
    "8000003$1016572493$PS$ASPIRIN.$1$$$$$\n",
    "REAC": "ISR$PT\n8000001$RASH$\n8000002$NAUSEA$\n8000003$FALL$\n",
}


def read(path):
    (extract,) = recognise([path], Settings())[0]
    return pa.concat_tables(extract.read()).to_pylist(), extract.set_aside


def with_line(kind, line):
    return {kind: TABLES[kind] + line + "\n"}


def test_all_seven_tables_come_back_as_written(home, tmp_path):
    drug = {"seq": 2, "role": "PS", "name": "DUO", "ingredients": "A\\B", "route": "Oral", "dose_text": '5" patch'}
    drug |= {"dose_amount": "0.5", "dechallenge": "Y", "lot": "007", "expiry": "2027-03", "application": "020972"}
    details = {
        "event_date": "2026-03",
        "sender": "Société",
        "reporter": "LW",
        "country": "NA",
        "age_years": 70.0,
        "weight_kg": 61.5,
        "outcomes": ["DE", "HO"],
        "report_sources": ["LIT"],
        "reactions": [
            {"term": "RASH", "outcome": None, "recurred": True}
            | dict.fromkeys(["serious", "listed", "related", "organ_class"])
        ],
        "indications": [{"drug_seq": 2, "term": "PAIN"}],
        "therapies": [{"drug_seq": 2, "start": "2025", "end": "2026-01-02", "duration": "3", "duration_unit": "MON"}],
    }
    ingest(home, [quarter(tmp_path, "2026Q2", [case(1, [drug], **details), case(2, "A", "Rash")])])
    one, other = stored(home).values()
    assert {name: one[name] for name in details} == details
    assert {name: one["drugs"][0][name] for name in drug} == drug
    assert (one["suspect_drugs"], one["age_group"], one["serious"]) == (["A", "B"], "elderly", True)
    assert other["serious"] is False


def test_seriousness_is_unknown_without_an_outcome_table(home, tmp_path):
    ingest(home, [typed(tmp_path)])
    assert [each["serious"] for each in stored(home).values()] == [None] * 3


def test_seriousness_is_unknown_when_a_large_quarter_has_no_outcome(tmp_path):
    reports, _ = read(quarter(tmp_path, "2026Q2", [case(n, "A", "Rash") for n in range(101)]))
    assert {report.get("serious") for report in reports} == {None}


def test_tables_filed_by_kind(tmp_path):
    files = {f"{kind}/{kind}2026Q2.csv": text for kind, text in TABLES.items()}
    assert read(zipped(tmp_path / "by-kind.zip", files)) == read(typed(tmp_path))


def test_a_legacy_quarter(home, tmp_path):
    funnel = ingest(home, [typed(tmp_path, "12Q1", **LEGACY)])
    cases = stored(home)
    assert (funnel.older_versions, funnel.lines_set_aside) == (1, [])
    assert [cases["3"][name] for name in ("report_id", "country", "reporter")] == ["8000002", "KR", "HP"]
    assert cases["3"]["suspect_drugs"] == ["DUO", "WARFARIN"]
    assert cases["ISR8000003"]["suspect_drugs"] == ["ASPIRIN"]


def test_a_case_is_one_across_the_change_of_keys(home, tmp_path):
    ingest(home, [typed(tmp_path)])
    ingest(home, [typed(tmp_path, "12Q1", **LEGACY)])
    assert {key: each["report_id"] for key, each in stored(home).items()} == {
        "1": "11",
        "2": "21",
        "3": "32",
        "ISR8000003": "8000003",
    }


def reordered(text):
    return "".join("$".join(reversed(line.split("$"))) + "\n" for line in text.splitlines())


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n$$\n"),
    "upper-case header": lambda text: text.split("\n")[0].upper() + text[text.index("\n") :],
    "closing $ everywhere": lambda text: text.replace("\n", "$\n"),
    "closing $ in rows": lambda text: text.replace("\n", "$\n").replace("$\n", "\n", 1),
    "closing $ in the header": lambda text: text.replace("\n", "$\n", 1),
    "columns reordered": reordered,
    "pandas numbers": lambda text: text.replace("11$", "11.0$").replace("0403", "0403.0").replace("20001", "20001.0"),
    "iso dates": lambda text: text.replace("20260403", "2026-04-03"),
    "ctrl-z": lambda text: text + "\x1a",
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("block", [lines.BLOCK, 150])
def test_however_it_was_saved(tmp_path, monkeypatch, save, block):
    clean = read(typed(tmp_path))
    monkeypatch.setattr(lines, "BLOCK", block)
    assert read(typed(tmp_path, **{kind: save(text) for kind, text in TABLES.items()})) == clean


def test_latin_1_and_utf_8_in_one_file(tmp_path):
    demo = TABLES["DEMO"].encode().replace(b"ACME", "Société".encode()).replace(b"BETA", "Müller".encode("latin-1"))
    assert [each["sender"] for each in read(typed(tmp_path, DEMO=demo))[0]] == ["Société", "Société", "Müller"]


@pytest.mark.parametrize(
    ("age", "years"),
    [
        ("7$DEC", 70),
        ("18$MON", 1.5),
        ("52$WK", 0.9966),
        ("730$DY", 1.9986),
        ("24$HR", 0.0027),
        ("1,5$yr", 1.5),
        ("40$", None),
        ("999$YR", None),
        ("-1$YR", None),
        ("nan$YR", None),
    ],
)
def test_ages(tmp_path, age, years):
    found = read(typed(tmp_path, DEMO=TABLES["DEMO"].replace("61$YR", age)))[0][0]["age_years"]
    assert found == pytest.approx(years, abs=1e-4)


def test_weights_and_partial_dates(tmp_path):
    demo = "primaryid$caseid$fda_dt$event_dt$wt$wt_cod\n11$1$202605$2026$150$LBS\n21$2$20260501$20260231$3200$GMS\n"
    found = [(r["report_date"], r["event_date"], round(r["weight_kg"], 1)) for r in read(typed(tmp_path, DEMO=demo))[0]]
    assert found == [(date(2026, 5, 1), "2026", 68.0), (date(2026, 5, 1), None, 3.2)]


def test_a_dollar_inside_a_field_shifts_nothing(tmp_path):
    demo, drug = TABLES["DEMO"].replace("A-1", "A$1"), TABLES["DRUG"].replace("Oral$5 MG", "$US$5 WORTH")
    (first, *_), set_aside = read(typed(tmp_path, DEMO=demo, DRUG=drug))
    assert (first["age_years"], first["sex"], first["report_date"], set_aside) == (61, "F", date(2026, 4, 3), [])
    assert first["sender"] is None
    assert [first["drugs"][0][name] for name in ("name", "dose_text", "dechallenge")] == ["Cardivex", "US$5 WORTH", "Y"]


@pytest.mark.parametrize(
    ("kind", "line", "why"),
    [
        ("DRUG", "21$2$2$SS$A$B$C$1$$$$", "12 fields, not 11"),
        ("DRUG", "21$2$2$SS$CUT", "5 fields, not 11"),
        ("REAC", "x21$2$Fall$", "not a whole number"),
        ("REAC", "99$9$Fall$", "no report in DEMO"),
    ],
)
def test_a_bad_line_is_set_aside_and_named(tmp_path, kind, line, why):
    clean, _ = read(typed(tmp_path))
    reports, (set_aside,) = read(typed(tmp_path, **with_line(kind, line)))
    assert reports == clean
    assert set_aside.file.endswith(f"{kind}26Q2.txt")
    assert (set_aside.line, set_aside.whole_report) == (TABLES[kind].count("\n") + 1, False)
    assert why in set_aside.why


def test_a_repeated_report_keeps_its_drugs(home, tmp_path):
    funnel = ingest(home, [typed(tmp_path, **with_line("DEMO", TABLES["DEMO"].splitlines()[1]))])
    assert (funnel.reports, funnel.set_aside, funnel.live_cases, funnel.incomplete_cases) == (4, 1, 3, 0)


def test_with_no_suspect_the_lowest_numbered_drug_is(home, tmp_path):
    ingest(home, [typed(tmp_path, DRUG="primaryid$drug_seq$role_cod$drugname\n11$10$C$B\n21$1$PS$C\n11$2$C$A\n")])
    assert stored(home)["1"]["suspect_drugs"] == ["A"]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"DRUG": None}, "no DRUG table"),
        ({"DRUG": ""}, "DRUG26Q2.txt: it is empty"),
        ({"DRUG": TABLES["DRUG"].replace("drugname", "name")}, "line 1: .* lacks drugname"),
        ({"DRUG": TABLES["DRUG"].replace("route", "drugname")}, "drugname twice"),
        ({"DRUG": TABLES["DRUG"] + "11$1\n" * 11}, "line 6: 2 fields, not 11. With 11 such lines"),
        ({"DRUG": TABLES["DRUG"].encode("utf-16")}, "UTF-16"),
        ({"REAC": "primaryid$pt\n" + "99$Rash\n" * 101}, "another quarter"),
        ({"DEMO": "primaryid$caseid$fda_dt\n11$1$03/04/2026\n"}, "line 2: the receipt date is not YYYYMMDD"),
    ],
)
def test_refusals(tmp_path, tables, message):
    with pytest.raises(InputError, match=message):
        read(typed(tmp_path, **tables))


@pytest.mark.parametrize(
    "name", ["deleted/ADR19Q1DeletedCases.txt", "DELETED/AllDeletedCases.txt", "DELETE21Q4.TXT", "Deleted/list.txt"]
)
def test_oddly_named_members(home, tmp_path, name):
    files = {"ascii\\DEMO18Q1_new.txt": TABLES["DEMO"], "ascii\\drug18q1.TXT": TABLES["DRUG"], name: " \r\n2\r\n"}
    files |= {"ascii\\REAC18Q1.txt": TABLES["REAC"], "ascii/STAT18Q1.TXT": "", "__MACOSX/ascii/._DRUG18Q1.txt": "x"}
    funnel = ingest(home, [zipped(tmp_path / "quarter.ZIP", files)])
    assert (sorted(stored(home)), funnel.deleted, funnel.not_read) == (["1", "3"], 1, [])


def test_a_note_in_the_deleted_folder_deletes_nothing(tmp_path):
    with pytest.raises(InputError, match="nothing in it"):
        read(zipped(tmp_path / "notes.zip", {"Deleted/notes.txt": "Ask about these:\n1\n2\n"}))


WORD = st.text("ABC xyz", max_size=4)


@given(st.lists(WORD, min_size=4, max_size=4), st.integers(0, 3), st.tuples(WORD, WORD).filter(all))
def test_a_mended_field_is_right_or_empty(words, place, halves):
    words[place] = "$".join(halves)
    fields = ["11", "1", "1", "PS", words[0], words[1], "1", words[2], words[3], "Y", "20001"]
    for record in lines.Mender(TABLES["DRUG"].split("\n")[0].split("$")).mend("$".join(fields)):
        assert record[:7] == fields[:7]
        assert all(found in (true, "") for found, true in zip(record, fields, strict=True))


@given(
    st.sampled_from(list(TABLES)), st.lists(st.tuples(st.integers(0, 300), st.binary(max_size=4), st.integers(0, 6)))
)
def test_damage_is_read_or_refused_clearly(tmp_path, kind, edits):
    text = bytearray(TABLES[kind].encode())
    for place, new, length in edits:
        text[place : place + length] = new
    try:
        reports, _ = read(typed(tmp_path, **{kind: bytes(text)}))
    except InputError as refusal:
        assert "faers_26Q2.zip" in str(refusal)
    else:
        assert all(report["case_id"] and report["revision"] for report in reports)


# Each sample's cases, and those of them with a drug and a reaction.
SAMPLES = {
    "aers_ascii_2004q1.zip": (100, 100),
    "2012q4_head": (9, 3),
    "faers_ascii_2015q1_example.zip": (499, 90),
    "faers_ascii_2015q2_example.zip": (499, 80),
    "faers_ascii_2022Q4.zip": (1562, 755),
    "2025q4_1000": (1000, 1000),
    "faers_real_sample_2026q2.zip": (25, 4),
}


def test_fda_samples(engine, home, data):
    for number, (name, (cases, complete)) in enumerate(SAMPLES.items()):
        funnel = ingest(home, [data / "faers" / name], source=f"sample{number}")
        assert (funnel.reports, funnel.live_cases, funnel.incomplete_cases) == (cases, cases, cases - complete), name
        assert funnel.not_read == []
