"""A study's tables can be worked out from its cases, and its text says what became of each finding."""

import csv
import io
import zipfile
from collections import Counter
from datetime import date
from statistics import median

import docx
import pytest
from scipy.stats import weibull_min

from pharos.api import DataWarning, Pharos
from pharos.screen import Request, screen
from pharos.sources.ingest import ingest
from pharos.study import run_study
from tests.support.cases import case, load
from tests.support.command import pharos

PROTOCOL = """
question = "Do the gliptides go with pancreatitis?"
drugs = ["Gliptides"]
reactions = ["Sore pancreas", "Rash"]
since = 2023-01-01
comparators = ["metformin"]
indications = ["diabetes"]
max_onset_days = 12

[classes]
Gliptides = ["Alpha", "Beta"]

[terms]
"Sore pancreas" = ["Pancreatitis", "Pancreatitis acute"]
"""


def cases():
    """Lawyers sent most of Alpha's pancreatitis. Nothing of 2024 is stored."""
    kinds = [
        # How many, drugs, terms, reporter, sex, year
        (12, "ALPHA", "Pancreatitis", "LW", "F", 2025),
        (1, "ALPHA, BETA", "Pancreatitis, Pancreatitis acute", "MD", "M", 2023),
        (2, "OTHER, BETA", "Pancreatitis acute", None, None, 2025),
        (100, "ALPHA", "Nausea", "MD", "F", 2023),
        (5, "ALPHA", "Pancreatitis", "MD", "F", 2022),
        (10, "METFORMIN", "Pancreatitis", "MD", "F", 2025),
        (190, "METFORMIN", "Rash", "MD", "F", 2025),
        (10, "OTHER", "Pancreatitis", "MD", "M", 2025),
        (590, "OTHER", "Nausea", "MD", "M", 2025),
    ]
    rows = [kind[1:] for kind in kinds for _ in range(kind[0])]
    return [
        case(n, drugs, terms, f"{year}-06-01", reporter=reporter, sex=sex, sender="ACME")
        | {"indications": [{"drug_seq": 1, "term": "GOUT" if drugs == "OTHER" else "DIABETES"}]}
        | {"therapies": [{"drug_seq": 1, "start": "2022-01-01"}], "event_date": f"2022-01-{1 + n % 28:02}"}
        for n, (drugs, terms, reporter, sex, year) in enumerate(rows)
    ]


def study(home, tmp_path, text):
    (tmp_path / "p.toml").write_text(text)
    return run_study(home, tmp_path / "p.toml", tmp_path / "out")


def rows(path, **where):
    with path.open() as file:
        return [row for row in csv.DictReader(file) if row.items() >= where.items()]


def test_every_table_on_each_engine(engine, make_home, tmp_path):
    home = make_home(tiers={"min_background": 100})
    load(home, [c for c in cases() if c["report_date"].year < 2024], covers=("2022-01-01", "2023-12-31"))
    dataset = load(home, [c for c in cases() if c["report_date"].year > 2024], covers=("2025-01-01", "2025-06-30"))
    done = study(home, tmp_path, PROTOCOL)
    out, pair = done.folder, {"drug": "GLIPTIDES", "reaction": "SORE PANCREAS"}

    counts = ("cases", "drug_cases", "reaction_cases", "total_cases")
    assert [(r["analysis"], *(int(r[name]) for name in counts)) for r in rows(out / "results.csv", **pair)] == [
        ("main", 15, 115, 35, 915),
        ("primary suspect", 13, 113, 35, 915),
        ("health professionals", 1, 101, 21, 901),
        ("without lawyers", 3, 103, 23, 903),
        ("without duplicates", 15, 115, 35, 915),
        ("comparator", 15, 115, 25, 315),
        ("indication", 15, 115, 25, 315),
        ("female", 12, 112, 22, 312),
        ("male", 1, 1, 11, 601),
    ]
    assert rows(out / "results.csv", drug="BETA", analysis="primary suspect")[0]["drug_cases"] == "0"
    request = Request.of(drugs=["alpha"], reactions=["rash"], since="2023-01-01")
    (screened,) = screen(dataset, home.settings, request).to_pylist()
    assert screened | {"analysis": "main", "counted_as": None} in done.tables["results"].to_pylist()

    assert [int(r["count"]) for r in rows(out / "flow.csv")] == [920, 0, 0, 920, 0, 5, 915, 115, 15, 113, 13, 3, 3]
    sexes = rows(out / "characteristics.csv", drug="GLIPTIDES", characteristic="Sex")
    assert {r["value"]: r["cases"] for r in sexes} == {"Female": "12", "Male": "1", "Not reported": "2"}
    assert not rows(out / "characteristics.csv", characteristic="Age")
    assert [(r["year"], r["cases"], r["covered"]) for r in rows(out / "years.csv", **pair)] == [
        ("2023", "1", "yes"),
        ("2024", "", "no"),
        ("2025", "14", "partly"),
    ]
    (onset,) = rows(out / "onset.csv", **pair)
    assert [onset[name] for name in ("cases", "all_cases", "q1", "median", "q3")] == ["13", "15", "3", "6", "9"]

    report = docx.Document(out / "study.docx")
    text = " ".join(paragraph.text for paragraph in report.paragraphs)
    assert all(paragraph in text for paragraph in done.summary)
    assert "does not survive the analysis in health professionals' reports only (1 case) and without lawyers" in text
    assert "holds with the primary suspect only, against metformin and among cases treated for diabetes" in text
    assert "without duplicates, which therefore tests nothing" in text
    assert "not run. Source fda does not record the age" in text
    assert len(rows(out / "readus.csv")) == 14
    assert len(list(out.glob("figure-*.svg"))) == len(report.inline_shapes) == 5
    assert (out / "study.pdf").read_bytes().startswith(b"%PDF")


def test_the_written_protocol_runs_again_without_the_homes_classes(make_home, tmp_path):
    home = make_home(vocabulary={"classes": {'The "gliptides"': ["Alpha", "Beta"]}})
    load(home, [case(1, "ALPHA", "Pancreatitis"), case(2, "BETA", "Pancreatitis acute")])
    first = study(home, tmp_path, """drugs = 'The "gliptides"'\ngroups = ["Pancreatitis"]""")
    (first.folder / "figure-9.svg").write_text("of an earlier run")
    load(home, [case(3, "OTHER", "Rash")])
    with pytest.warns(DataWarning) as warned:
        again = Pharos(home.path).study(first.folder / "protocol.toml", first.folder)
    assert "last run with data cut" in str(warned[0].message)
    assert again.tables["results"]["cases"].to_pylist()[:3] == [2, 1, 1]
    assert again.summary == first.summary
    assert "No ratio can be given" in again.summary[0]
    assert not (first.folder / "figure-9.svg").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('drugs = ["alpha"]\nreaction = ["rash"]', "line 2: `reaction` is not a setting; did you mean `reactions`?"),
        ('drugs = ["alpha"]\nreactions = [rash]', "not valid TOML: Invalid value (at line 2"),
        ('reactions = ["rash"]', "p.toml: `drugs` is missing"),
        ('drugs = ["alpha"]', "p.toml: it names no reaction"),
        ('reactions = ["rash"]\ndrugs = 5', "line 2: `drugs`: write a list of names"),
        ('reactions = ["rash"]\ndrugs = ["alpah"]', "line 2: No case in source fda has ALPAH."),
        ('drugs = ["alpha"]\nreactions = ["rahs"]', "line 2: No case in source fda has RAHS."),
        ('drugs = "alpha"\nreactions = "rash"\nsince = "3/4/2020"', "line 3: `since`: write `3/4/2020` as YYYY-MM-DD"),
        ('drugs = "alpha"\nreactions = "rash"\ncomparators = "none"', "line 3: No case in source fda has NONE."),
        ('drugs = "alpha"\nreactions = "rash"\nindications = "x"', "line 3: No case in source fda has the indication"),
        ('drugs = "alpha"\nreactions = "rash"\nsource = "vaers"', "line 3: There is no source `vaers`."),
        ('drugs = "alpha"\nreactions = "rash"\nsexes = "F"', "p.toml: Source fda does not record the sex"),
        ('drugs = "A"\n[classes]\nA = ["alpha"]\nreactions = ["rash"]', "line 4: move `reactions` above [classes]"),
        ('drugs = "alpha"\nclasses = ["statins"]', "line 2: give the names in `drugs`"),
        (f"drugs = {list(map(str, range(201)))}\nreactions = 'rash'", "a study takes 200 pairs"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_is_named_and_nothing_is_written(home, tmp_path, text, message):
    load(home, [case(1, "ALPHA", "Rash", indications=[{"drug_seq": 1, "term": "GOUT"}])])
    (tmp_path / "p.toml").write_text(text)
    assert message in pharos("study", tmp_path / "p.toml", "--out", tmp_path / "out", expect=2).err
    assert not (tmp_path / "out").exists()


def test_the_users_own_protocol_is_never_replaced(home, tmp_path):
    (path := tmp_path / "protocol.toml").write_text(PROTOCOL)
    assert "Choose another folder" in pharos("study", path, "--out", tmp_path, expect=2).err
    assert path.read_text() == PROTOCOL


def test_anaphylaxis_after_covid_19_vaccines_equals_a_count_from_the_files(home, data, tmp_path):
    path, terms = data / "vaers_2021" / "2021VAERSData.zip", {"Anaphylactic reaction", "Anaphylactic shock"}
    with zipfile.ZipFile(path) as files:
        reports, symptoms, vaccines = (
            list(csv.DictReader(io.TextIOWrapper(files.open(name), "cp1252", errors="replace")))
            for name in sorted(files.namelist())
        )
    exposed = {row["VAERS_ID"] for row in vaccines if row["VAX_TYPE"] == "COVID19"}
    affected = {row["VAERS_ID"] for row in symptoms if terms.intersection(map(str, row.values()))}
    own = [row for row in reports if row["VAERS_ID"] in exposed and row["VAERS_ID"] in affected]
    dates = [(row["VAX_DATE"], row["ONSET_DATE"]) for row in own]
    days = [[date(int(day[6:]), int(day[:2]), int(day[3:5])) for day in both] for both in dates if all(both)]
    days = [(event - start).days for start, event in days if start <= event]

    ingest(home, [path])
    done = study(home, tmp_path, f'drugs = ["COVID19"]\ngroups = ["A"]\n[terms]\nA = {sorted(terms)}')
    found = {row["analysis"]: row for row in done.tables["results"].to_pylist()}
    assert (found["main"]["cases"], found["main"]["drug_cases"], found["main"]["ror"]) == (len(own), len(exposed), None)
    sexes = Counter(row["SEX"] for row in own)
    assert (found["female"]["cases"], found["male"]["cases"]) == (sexes["F"], sexes["M"])
    (onset,) = done.tables["onset"].to_pylist()
    assert (onset["cases"], onset["median"], onset["padded"]) == (len(days), median(days), 0)
    shape, _, scale = weibull_min.fit([day or 0.5 for day in days], floc=0)
    assert (onset["shape"], onset["scale"]) == pytest.approx((shape, scale), rel=1e-3)
