"""The shapes that real exports have. Each is read as the plain table is, or refused with its cause."""

import pytest

from pharos.common.errors import UsageError
from pharos.common.tables.read import delimited
from tests.support.command import pharos

WARFARIN = [(["WARFARIN"], ["OMEPRAZOLE"], ["ANAEMIA", "EPISTAXIS"]), (["WARFARIN"], [], ["RASH"])]
ONE_ROW = "case_id,drug,reaction\n1,{},{}\n2,Warfarin,Rash\n"
MANY = "case_id,drug,reaction\n" + "".join(f"K{n},A,Rash\n" for n in range(200))


def pairs(cases):
    """Each case's suspects, its other drugs, and its terms."""
    return [
        (sorted(c["suspect_drugs"]), sorted({*c["all_drugs"]} - {*c["suspect_drugs"]}), sorted(c["terms"]))
        for _, c in sorted(cases.items())
    ]


SHAPES = {
    "dashes": ONE_ROW.format('"- Warfarin (Suspect)\n- Omeprazole (Concomitant)"', '"- Epistaxis\r\n- Anaemia"'),
    "numbers": ONE_ROW.format('"1) Suspect: Warfarin\n2) Non-suspect: Omeprazole"', '"1. Epistaxis\n2. Anaemia"'),
    "bullets in a line": ONE_ROW.format("• Warfarin • Omeprazole – not suspected", "•Epistaxis •Anaemia"),
    "html": ONE_ROW.format("Warfarin<br>Omeprazole [concomitant]", '"Epistaxis,<BR><BR>Anaemia"'),
    "python": ONE_ROW.format("\"['Warfarin', 'Omeprazole (concomitant)']\"", "\"['Epistaxis', 'Anaemia']\""),
    "pasted from Word": ONE_ROW.format('"\uf0b7 Warfarin (S)\v\uf0b7 Omeprazole (C)"', '"-Epistaxis\n➢ Anaemia"'),
    "numbers in a line": ONE_ROW.format("1. Warfarin 2. Omeprazole not suspected.", "Epistaxis · Anaemia"),
    "r and postgres": ONE_ROW.format('"{Warfarin,Omeprazole [C]}"', '"c(""Epistaxis"", ""Anaemia"")"'),
    "julia and numpy": ONE_ROW.format(
        '"Set([""Warfarin"", ""Omeprazole (C)""])"', "\"array(['Epistaxis', 'Anaemia'], dtype='<U9')\""
    ),
    "spark and sets": ONE_ROW.format(
        '"WrappedArray(Warfarin, Omeprazole (C))"', "\"frozenset({'Epistaxis', 'Anaemia'})\""
    ),
    "lists with holes": ONE_ROW.format("\"ARRAY['Warfarin','Omeprazole (C)']\"", "\"[u'Epistaxis', nan, 'Anaemia']\""),
    "with codes": ONE_ROW.format("Warfarin;Omeprazole [C]", "Epistaxis (10015090);10002034 - Anaemia"),
    "words for missing": "id,age,drug,conmeds,pt1,pt2,pt3\n1,n.b.,Warfarin,Omeprazole,Epistaxis,Anaemia,n.b.\n"
    "2,5,Warfarin,[NULL],Rash,-99,---\n",
    "continued in words": "Case,Drug,Role,PT\n1,Warfarin,S,Epistaxis\n(cont.),ditto,,Anaemia\n1,Omeprazole,C,\n"
    "2,Warfarin,S,Rash\n",
    "continued from r": "Case,Date,Drug,Role,PT\n1,2026-01-05,Warfarin,S,Epistaxis\nNA,NA,NA,NA,Anaemia\n"
    "NA,NA,Omeprazole,C,NA\n2,2026-01-05,Warfarin,S,Rash\n",
    "an html list": ONE_ROW.format("Warfarin\uff1bOmeprazole (C)", "<ul><li>Epistaxis</li><li>Anaemia</li></ul>"),
    "some are not suspected": "Case,Drugs,Not suspected,PT\n1,Warfarin;Omeprazole,omeprazole,Epistaxis;Anaemia\n"
    "2,Warfarin,,Rash\n",
    "flags against": "Case,Drug,Is concomitant,PT\n1,Warfarin;Omeprazole,0;1,Epistaxis;Anaemia\n2,Warfarin,0,Rash\n",
    "primaryid": "primaryid,caseid,drugname,role_cod,pt\n110,1,Warfarin,PS,Epistaxis\n110,1,Omeprazole,C,Anaemia\n"
    "19,1,Aspirin,PS,Fall\n21,2,Warfarin,PS,Rash\n",
    "numbered": "Case,Drug 1,Drug 1 role,Drug 2,Drug 2 role,PT_1,PT_2,PT_3\n"
    "1,Warfarin,,Omeprazole,C,Epistaxis,None,Anaemia\n2,,,Warfarin,S,Rash,,\n",
    "numbered from the second": "Case,Drug,Role,Drug2,Role2,Reaction,Reaction (2)\n"
    "1,Omeprazole,C,Warfarin,S,Epistaxis,Anaemia\n2,Warfarin,S,,,Rash,<NA>\n",
    "numbered by pandas": "case_id,drug,conmeds,reaction,reaction.1\n1,Warfarin,Omeprazole,Epistaxis,Anaemia\n"
    "2,Warfarin,none,Rash,(blank)\n",
    "continued": "Case,Date,Drug,Role,PT\n1,2026-01-05,Warfarin,S,Epistaxis\n,,Omeprazole,C,Anaemia\n"
    "2,2026-01-06,Warfarin,S,Rash\n,,Total,,3\n",
    "continued by dittos": "Case,Drug,Concomitant,PT\n1,Warfarin,,Epistaxis\n〃,,,Anaemia\n"
    "-,,Omeprazole,\n2,Warfarin,,Rash\n",
    "continued versions": "Case,Version,Drug,Role,PT\n1,1,Aspirin,S,Fall\n,,,,Pain\n1,2,Warfarin,S,Epistaxis\n"
    ",,Omeprazole,C,Anaemia\n2,1,Warfarin,S,Rash\n",
    "other drugs": "Case,Suspected medicines,Not suspected,PT\n1,Warfarin,Omeprazole,Epistaxis;Anaemia\n"
    "2,Warfarin,,Rash\n",
    "a flag against": "Case,Drug,Not suspected,PT\n1,Warfarin,No,Epistaxis\n1,Omeprazole,Yes,Anaemia\n"
    "2,Warfarin,,Rash\n",
    "a flag for": "Case,Drug,Suspected?,PT\n1,Warfarin;Omeprazole,Y;N,Epistaxis;Anaemia\n2,Warfarin,Y,Rash\n",
    "a tick": "Case,Drug,Suspect,PT\n1,Warfarin,x,Epistaxis\n1,Omeprazole,,Anaemia\n2,Warfarin,,Rash\n",
    "a later date": "case_id,date,drug,role,reaction\n1,2026-02-01,Warfarin,S,Epistaxis\n1,2026-01-05,Aspirin,S,Fall\n"
    "1,2026-02-01,Omeprazole,C,Anaemia\n2,2026-01-05,Warfarin,S,Rash\n",
    "a follow-up date": "case_id,date,follow-up date,drug,concomitant,reaction\n1,2026-01-05,,Aspirin,,Fall\n"
    "1,2026-01-05,2026-02-01,Warfarin,Omeprazole,Epistaxis;Anaemia\n2,2026-01-05,,Warfarin,,Rash\n",
    "withdrawn": "case_id,drug,concomitant,reaction,withdrawn\n1,Warfarin,Omeprazole,Epistaxis;Anaemia,no\n"
    "2,Warfarin,,Rash,\nAB 3,Warfarin,,Rash,\nAB 3,,,,yes\n",
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("block", [1, 1 << 20])
def test_each_shape_gives_the_same_cases(stored, write, monkeypatch, shape, block):
    monkeypatch.setattr(delimited, "_BLOCK", block)
    assert pairs(stored(write("a.csv", SHAPES[shape]))) == WARFARIN


def test_a_list_of_headers_is_one_column(stored, write):
    path = write(
        "a.csv", "id,drug,conmeds,Main,Second event\n1,Warfarin,Omeprazole,Epistaxis,Anaemia\n2,Warfarin,,Rash,\n"
    )
    assert pairs(stored(path, table={"columns": {"reaction": ["Main", "Second event"]}})) == WARFARIN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('case_id,drug,reaction\n1,"Warfarin, Aspirin",Rash\n2,Aspirin,Rash\n', "line 2: this drug has a comma"),
        ('case_id,drug,reaction\n1,A,"Rash, Pain"\n1,B,"Rash, Pain"\n2,A,Pain\n', "line 2: this reaction has a comma"),
        ("case_id,drug,reaction\n1,A,Rash\n,B,Pain\n,C,Cough\n", "line 3: 2 rows have no case id.*fill the ids down"),
        ('case_id,drug,reaction\n1,"A, B",Rash\n1,"A, B",Pain\n2,"C, D",Rash\n', "line 2: this drug has a comma"),
        ('case_id,drug,reaction\n1,A,"Rash, pain"\n1,B,"Rash, pain"\n', "line 2: this reaction has a comma"),
        (MANY + '1,A,"Pain, Rash"\n', "line 202: this reaction has a comma"),
        (MANY + "1,A,Pain\n2,A,Pain / Rash\n", 'line 203: this reaction has `/`.*list_separator = "/"'),
        (MANY + ",A,Pain\n,A,Fall\n", "fill the ids down"),
        ("case_id,drug,PT,Typ\n1,A,Rash,S\n1,B,Rash,C\n", 'role = "Typ"'),
        ("case_id,drug,PT,Suspect medicine?(y/n)\n1,A,Rash,Y\n", "whether a drug is suspected"),
        ("case_id,drug,PT,Stage\n1,A,Rash,Initial\n1,A,Pain,Follow-up\n", 'version = "Stage"'),
        ("case_id,drug,PT,Last updated\n1,A,Rash,2026-01-01\n1,A,Pain,2026-02-01\n", "the date of a follow-up"),
        ("case_id,drug,PT,Case status\n1,A,Rash,Withdrawn\n", 'withdrawn = "Case status"'),
        ("case_id,drug,PT,Nebenwirkung2\n1,A,Rash,Pain\n2,A,Pain,\n", "further reactions"),
        ("case_id,drug,PT,\n1,A,Rash,Pain\n2,A,Pain,\n", "column 4 has no header"),
        ("case_id,drug,PT,Interacting drug(s)\n1,A,Rash,B\n", "further suspect drugs"),
        ("case_id,drug,reaction,Art\n1,A,Rash,Concomitant\n", r'`Art` would not be read.*role = "Art"'),
        ("case_id,drug,reaction,RoleInCase\n1,A,Rash,V\n", "`RoleInCase` would not be read"),
        ("case_id,drug,reaction,Case Rev.\n1,A,Rash,2\n", 'version = "Case Rev."'),
        ("case_id,drug,reaction,Status\n1,A,Rash,Nullified\n", 'withdrawn = "Status"'),
        ("case_id,drug,PT,Other events\n1,A,Rash,Pain\n", r'reaction = \["PT", "Other events"\]'),
        ("case_id,drug,PT,Reaction 2\n1,A,Rash,Pain\n", "further reactions"),
        ("case_id,drug,PT,Co-suspect drug\n1,A,Rash,B\n", "further suspect drugs"),
        ("case_id,drug,PT,Deceased?\n1,A,Rash,Y\n", 'death = "Deceased\\?"'),
    ],
)
def test_what_could_change_a_count_is_refused(stored, write, text, cause):
    with pytest.raises(UsageError, match=cause):
        stored(write("a.csv", text))


def test_harmless_columns_are_named_and_ignored(stored, write):
    titles = ["MedDRA version", "Reporter role", "Follow-up required", "Verbatim term", "Cause of death", "Art"]
    titles += ["Action taken", "Last updated", "Suspected defect"]
    rest = "Withdrawn,2026-01-01,No"
    path = write(
        "a.csv", f"Case No,drug,PT,{','.join(titles)}\n1,A,Rash,27.1,Nurse,Yes,Spots,Sepsis,Concomitant,{rest}\n"
    )
    stored(path, table={"ignore": ["Art"]})
    columns = stored.funnel.extracts[0].columns
    assert columns.used == {"case_id": ["Case No"], "drug": ["drug"], "reaction": ["PT"]}
    assert columns.ignored == titles


def test_a_refusal_names_every_cause_in_every_file(write):
    one = write("a.csv", 'case_id,drug,reaction,role,date,Rev\n1,A,"Rash,Pain",maybe,03/04/2026,1\n2,A,Rash,S,soon,1\n')
    other = write("b.csv", "case_id,drug,reaction\n1.2E+11,A,Rash\n")
    said = pharos("ingest", one, other, expect=2).err
    causes = ["`Rev`", "has a comma", "the role must be", "day-first or month-first", "whole date", "has rounded"]
    assert [cause for cause in causes if cause not in said] == []


@pytest.mark.parametrize(
    ("rows", "country"),
    [
        ("1,A,Rash,5,NA\n2,A,Rash,6,DE", "NA"),
        ("1,A,Rash,NC,NC\n2,A,Rash,6,DE", None),
        ("1,A,Rash,NA,NA\n2,A,Rash,6,DE", None),
        ("1,A,Rash,5,NI\n2,A,Rash,,Peru", None),
    ],
)
def test_na_is_namibia_only_where_it_can_mean_nothing_else(stored, write, rows, country):
    assert stored(write("a.csv", f"case_id,drug,reaction,age,country\n{rows}"))["1"]["country"] == country


@pytest.mark.parametrize(("missing", "country"), [([], "NA"), (["na"], None)])
def test_the_settings_say_what_na_is(stored, write, missing, country):
    path = write("a.csv", "case_id,drug,PT,country\n1,A,R,NA\n2,A,R,NA\n3,A,R,NA\n4,A,R,US\n")
    assert stored(path, table={"missing": missing})["1"]["country"] == country


def test_one_case_and_one_drug_however_they_are_typed(stored, write):
    text = 'case_id,drug,reaction\n990001,Humira,Rash\n"990,001",humira.,Pain\n990.001,Humira,Pain\n'
    text += "\uff1990001,Humira\xa0-\xa0Suspected,Fall\n"
    (case,) = stored(write("a.csv", text)).values()
    assert ([drug["name"] for drug in case["drugs"]], len(case["terms"])) == (["HUMIRA"], 3)


def test_neither_a_bracket_nor_a_wrapped_line_parts_an_item(stored, write):
    text = 'id,drug,pt\n1,Twinrix (hepatitis a; hepatitis b) - Suspected,"• Injection site\n  pain\n• Rash"\n'
    case = stored(write("a.csv", text))["1"]
    assert (len(case["drugs"]), sorted(case["terms"])) == (1, ["INJECTION SITE PAIN", "RASH"])


def test_a_comma_before_a_qualifier_is_part_of_the_name(stored, write):
    case = stored(write("a.csv", 'id,drug,pt\n1,"Estrogens, conjugated",Rash\n'))["1"]
    assert case["suspect_drugs"] == ["ESTROGENS, CONJUGATED"]


def test_a_semicolon_joins_ingredients_where_roles_are_on_lines(stored, write):
    case = stored(write("a.csv", 'case_id,drug,role,reaction\n1,"A;B\nC","Suspect\nConcomitant",Rash\n'))["1"]
    assert [(drug["name"], drug["role"]) for drug in case["drugs"]] == [("A;B", "S"), ("C", "C")]


@pytest.mark.parametrize(
    ("roles", "primary"), [("", []), ("suspect;suspect", []), ("S;I", []), ("SS;PS", ["B"]), ("C", [])]
)
def test_no_primary_suspect_is_invented(stored, write, roles, primary):
    assert stored(write("a.csv", f"case_id,drug,role,reaction\n1,A;B,{roles},Rash\n"))["1"]["primary_drugs"] == primary


def test_the_dashboard_pairs_only_what_it_has_one_of(stored, write):
    text = """Case ID\tSuspect Product Names\tSuspect Product Active Ingredients\tReason for Use\tReactions
1\tKeytruda;Opdivo\tNivolumab;Pembrolizumab\tMelanoma\tColitis
2\tKeytruda\tPembrolizumab\tLung neoplasm;Melanoma\tColitis
3\tHerbal\t-\t-\tColitis
"""
    cases = stored(write("a.tsv", text))
    assert [sorted(case["spellings"]) for _, case in sorted(cases.items())] == [
        ["NIVOLUMAB\tNIVOLUMAB", "PEMBROLIZUMAB\tPEMBROLIZUMAB"],
        ["KEYTRUDA\tPEMBROLIZUMAB"],
        ["HERBAL\t"],
    ]
    assert [[each["drug_seq"] for each in cases[n]["indications"]] for n in "123"] == [[None], [1, 1], []]


def test_a_dry_run_shows_the_reading_and_stores_nothing(write, tmp_path):
    path = write("a.csv", "Case No,Drugs,Role,PT,Site\nA-1,Warfarin;Aspirin,S;C,Rash,Leeds\n")
    said = pharos("ingest", path, "--dry-run").out
    assert "Columns used: Case No (as case_id), Drugs (as drug), Role (as role), PT (as reaction)" in said
    assert "Columns ignored: Site" in said
    assert "Case A-1\n  drug      WARFARIN: role S\n  drug      ASPIRIN: role C\n  reaction  RASH" in said
    assert pharos("ingest", path, "--dry-run", "--json").json[0]["first_cases"][0]["case_id"] == "A-1"
    assert not (tmp_path / "home" / "pharos-data").exists()
    assert "Columns ignored: Site" in pharos("ingest", path).out


@pytest.mark.parametrize("cell", ['["Rash", "Nau', '[{"pt": "Rash"}]', '{"pt": "Rash"}', 'Bag("Rash", "Fall")'])
def test_a_list_in_brackets_that_cannot_be_read_is_refused(stored, write, cell):
    quoted = cell.replace('"', '""')
    with pytest.raises(UsageError, match="line 2: this reaction looks like a list in brackets"):
        stored(write("cases.csv", ONE_ROW.format("Warfarin", f'"{quoted}"')))


def with_column(header, cells, ids="1234"):
    rows = (f"{id},A,Rash,{cell}\n" for id, cell in zip(ids, cells.split(","), strict=True))
    return f"case_id,drug,reaction,{header}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("header", "cells", "fatal"),
    [
        ("Died", "1,2,,14", "124"),
        ("Animals died", "1,2,0,1.0", "124"),
        ("No. died", "1,2,,", "12"),
        ("Died", "1,2,,9", "1"),
        ("Died (1=yes; 2=no)", "1,2,2,", "1"),
        ("Died", "Fatal,Alive,Deceased,2026-03-01", "134"),
        ("Verstorben", "ja,nein,,unknown", "1"),
    ],
)
def test_a_death_column_holds_answers_or_counts(stored, write, header, cells, fatal):
    cases = stored(write("cases.csv", with_column(header, cells)), table={"columns": {"death": header}})
    assert "".join(id for id, case in sorted(cases.items()) if case["outcomes"]) == fatal


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("Died", "0,1,2,1", "may be counts or codes"),
        ("Died", "no,no,probably,no", "line 4: the death must be yes, no, a count or a date"),
        ("Number of deaths", "0,1,5,1", 'set death = "Number of deaths"'),
        ("Valid case", "Yes,No,Yes,Yes", 'set valid = "Valid case"'),
        ("IsValidICSR", "1,1,1,1", "whether a case is valid"),
        ("Assessment", "Valid,Non-valid,Valid,Valid", "whether a case is valid"),
        ("Excluded", "N,Y,N,N", "whether a case was withdrawn"),
        ("Seq", "1,2,1,1", 'set version = "Seq"'),
        ("case_seq_no", "1,2,1,1", "the version of a case"),
    ],
)
def test_a_column_that_would_change_a_count_is_not_guessed_at(stored, write, header, cells, cause):
    with pytest.raises(UsageError, match=cause):
        stored(write("cases.csv", with_column(header, cells)))


def test_an_invalid_case_counts_once_a_follow_up_makes_it_valid(stored, write):
    table = {"columns": {"valid": "Valid case"}}
    assert set(stored(write("a.csv", with_column("Valid case", "Yes,No,,no")), table=table)) == {"1", "3"}
    assert set(stored(write("b.csv", with_column("Valid case", "Yes", "2")), table=table)) == {"1", "2", "3"}
