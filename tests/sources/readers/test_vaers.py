import zipfile
from datetime import date

import pytest

from pharos.common.errors import InputError
from pharos.records.cases.selection import AnyOf
from pharos.settings import Product
from pharos.sources.ingest import ingest

DATA = """\
VAERS_ID,RECVDATE,STATE,AGE_YRS,SEX,SYMPTOM_TEXT,DIED,DATEDIED,L_THREAT,ER_VISIT,HOSPITAL,X_STAY,DISABLE,RECOVD,\
VAX_DATE,ONSET_DATE,OTHER_MEDS,CUR_ILL,HISTORY,SPLTTYPE,BIRTH_DEFECT,ORDER
025001,01/04/2021,OH,.2,F,"Fever of 39°C,
then a fit",,,,Y,,,,Y,12/01/2020,12/02/2020,"Tylenol,Amoxil; vitamin D 1,000 IU",cold,NONE,W-1,,1
025002,03/02/2021,CA,80,M,Fell ill,,,,,,Y,,N,02/01/2021,,none,,asthma,,,1
025002,02/03/2022,CA,,U,Died later,Y,01/05/2022,,,,,,N,02/01/2021,,,,,,,2
"""
VAX = """\
VAERS_ID,VAX_TYPE,VAX_MANU,VAX_LOT,VAX_DOSE_SERIES,VAX_ROUTE,VAX_SITE,VAX_NAME,ORDER
025001,DTP,ACME,0965770,2,IM,LA,DTP (TRI-IMMUNOL),1
025001,RV5,ACME,unknown,UNK,PO,MO,ROTAVIRUS (ROTATEQ),1
025002,DT,ACME,,1,,,DT ADSORBED (NO BRAND NAME),1
025002,DT,ACME,,1,,,DT ADSORBED (NO BRAND NAME),2
"""
SYMPTOMS = """\
VAERS_ID,SYMPTOM1,SYMPTOMVERSION1,SYMPTOM2,SYMPTOMVERSION2,SYMPTOM3,SYMPTOMVERSION3,SYMPTOM4,SYMPTOMVERSION4,SYMPTOM5,\
SYMPTOMVERSION5,ORDER
025001,A,8,B,8,C,8,D,8,E,8,1
25001,F,8,,,,,,,,,1
025002,Malaise,8,,,,,,,,,1,,
025002,Death,8,Malaise
"""


def year(name="2021", **changed):
    tables = {"DATA": DATA, "VAX": VAX, "SYMPTOMS": SYMPTOMS} | changed
    return {f"{name}VAERS{kind}.csv": text.encode("cp1252") for kind, text in tables.items() if text}


@pytest.fixture
def zipped(tmp_path):
    def save(files):
        with zipfile.ZipFile(tmp_path / "AllVAERSDataCSVS.zip", "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return tmp_path / "AllVAERSDataCSVS.zip"

    return save


def test_a_report_is_read_whole(stored, zipped):
    case = stored(zipped(year()))["25001"]
    assert (case["report_date"], case["event_date"], case["age_years"]) == (date(2021, 1, 4), "2020-12-02", 0.2)
    assert (case["narrative"], case["history"]) == ("Fever of 39°C,\nthen a fit", "Ill when vaccinated: cold")
    assert (case["serious"], case["country"], case["sender_case_id"]) == (False, "US", "W-1")
    assert [reaction["term"] for reaction in case["reactions"]] == list("ABCDEF")
    assert [(drug["name"], drug["role"], drug["lot"]) for drug in case["drugs"]] == [
        ("DTP (TRI-IMMUNOL)", "S", "0965770"),
        ("ROTAVIRUS (ROTATEQ)", "S", None),
        ("TYLENOL", "C", None),
        ("AMOXIL", "C", None),
        ("VITAMIN D 1,000 IU", "C", None),
    ]
    assert [therapy["start"] for therapy in case["therapies"]] == ["2020-12-01"] * 2
    assert (case["suspect_drugs"], case["primary_drugs"]) == (["DTP", "RV5"], [])


def test_several_reports_of_one_patient_are_one_case(stored, write):
    case = stored(*(write(name, content) for name, content in year().items()))["25002"]
    assert (case["report_date"], case["latest_date"]) == (date(2021, 3, 2), date(2022, 2, 3))
    assert (case["outcomes"], case["death_date"], case["age_years"]) == (["DE", "HO"], "2022-01-05", 80)
    assert (case["terms"], len(case["drugs"])) == (["MALAISE", "DEATH"], 1)
    assert case["narrative"] == "Fell ill\n\nDied later"
    assert stored.funnel.sources[0].cutoff == date(2021, 3, 2)


def test_the_zip_of_all_years_holds_the_reports_from_abroad(stored, zipped):
    abroad = {
        name: text.replace(b"2500", b"2600").replace(b",OH,", b",FR,").replace(b"03/02/2021", b"09/02/2021")
        for name, text in year("NonDomestic").items()
    }
    cases = stored(zipped(year() | abroad))
    assert (len(cases), cases["26001"]["country"]) == (4, None)


def test_a_byte_that_windows_1252_lacks_does_not_refuse_a_year(stored, zipped):
    files = {name: text.replace(b"Fell", b"Fell\x9d") for name, text in year().items()}
    assert len(stored(zipped(files))) == 2


@pytest.mark.parametrize(("cells", "age"), [("4,5,", 4), (",5,", 5), (",1,.5", 1.5), (",,", None)])
def test_a_missing_age_is_the_one_that_cdc_calculated(stored, zipped, cells, age):
    data = "VAERS_ID,RECVDATE,DIED,L_THREAT,HOSPITAL,X_STAY,DISABLE,AGE_YRS,CAGE_YR,CAGE_MO\n"
    assert stored(zipped(year(DATA=f"{data}25001,01/04/2021,,,,,,{cells}\n")))["25001"]["age_years"] == age


def test_each_covid_vaccine_has_its_own_deaths(home, data):
    ingest(home, [data / "vaers_2021"])
    dataset = home.dataset("vaers")
    fatal = dataset.everything.where(AnyOf("terms", ["DEATH"]))
    names = ["COVID19 (COVID19 (MODERNA))", "Moderna", "Spikevax", "COVID19"]
    assert [dataset.total(fatal.where(dataset.product(Product(name=name)))) for name in names] == [169, 169, 169, 355]


def test_a_year_needs_its_three_files(stored, zipped):
    with pytest.raises(InputError, match="no VAERSVAX file"):
        stored(zipped(year(VAX=None)))


def test_a_file_that_is_cut_short_is_refused(stored, zipped):
    more = DATA + "".join(f"{n},01/04/2021\n" for n in range(200))
    with pytest.raises(InputError, match="no row for 200 of the reports in DATA"):
        stored(zipped(year(DATA=more)))


def test_all_of_1990_to_2002(make_home, data):
    home = make_home(products=[{"name": name} for name in ("DTP", "MMR", "OPV", "HEP")])
    funnel = ingest(home, sorted((data / "vaers").glob("*.zip")))
    dataset = home.dataset("vaers")
    assert (funnel.live_cases, funnel.lines_set_aside, dataset.source.gaps) == (138_448, [], [])
    assert dataset.source.background and not dataset.source.own
    pairs = [("DTP", "PYREXIA"), ("RV", "INTUSSUSCEPTION"), ("VARCEL", "HERPES ZOSTER")]
    selections = [dataset.everything.where(dataset.product(Product(name=p)), AnyOf("terms", [t])) for p, t in pairs]
    assert list(map(dataset.total, selections)) == [9593, 47, 798]
