import json
from urllib.parse import parse_qs, urlsplit

import pytest

from benchmarks.labels import measure
from pharos.evidence import labels
from pharos.records.evidence import Label, Passage
from pharos.sources.ingest import ingest
from tests.support.answering import serving
from tests.support.command import pharos


def listing(text, term, indications=""):
    passages = [
        Passage(section="Adverse reactions", text=text),
        Passage(section="Indications and usage", text=indications),
    ]
    return labels.term_listings(Label(id="X", title="X", passages=passages), [term], {})[term]


@pytest.mark.parametrize(
    ("text", "term", "status"),
    [
        ("The most common adverse reactions are nausea, diarrhea and rash.", "DIARRHOEA", "listed"),
        ("Acute pancreatitis has been reported.", "PANCREATITIS ACUTE", "listed"),
        ("Reactions included hives and increases in blood pressure.", "URTICARIA", "listed"),
        ("Reactions included hives and increases in blood pressure.", "BLOOD PRESSURE INCREASED", "listed"),
        ("Reactions included hives and increases in blood pressure.", "BLOOD PRESSURE DECREASED", "unknown"),
        ("Table 1 Nausea 19 31 Back pain 15 27", "BACK PAIN", "listed"),
        ("No cases of rhabdomyolysis were reported.", "RHABDOMYOLYSIS", "not listed"),
        ("Hepatic failure has not been observed.", "HEPATIC FAILURE", "not listed"),
        ("The drug did not cause seizures, but headache was reported.", "HEADACHE", "listed"),
        ("Trials enrolled patients with heart failure.", "CARDIAC FAILURE", "not listed"),
        ("Use with care given a history of seizures.", "SEIZURE", "not listed"),
        ("Pulmonary hypertension has been reported.", "HYPERTENSION", "unknown"),
        ("It may lower the seizure threshold, as reported.", "SEIZURE", "unknown"),
        ("If jaundice occurs, stop treatment.", "JAUNDICE", "unknown"),
        ("The incidence of stroke was similar to placebo.", "CEREBROVASCULAR ACCIDENT", "unknown"),
        ("Cataracts occurred in dogs.", "CATARACT", "unknown"),
        ("Pancreatitis has been reported.", "PANCREATITIS NECROTISING", "not listed"),
        ("Nausea has been reported.", "10028813", "unknown"),
    ],
)
def test_what_counts_as_a_listing(text, term, status):
    assert listing(text, term).status == status


def test_an_indication_is_no_listing():
    indicated = "Cardivex is indicated for migraine."
    assert listing("Nausea was reported.", "MIGRAINE", indicated).status == "not listed"
    assert listing("Adverse reactions were nausea, migraine.", "MIGRAINE", indicated).status == "unknown"


@pytest.mark.parametrize(
    ("text", "fatal"),
    [
        ("Fatal and non-fatal pancreatitis has been reported.", True),
        ("Pancreatitis, sometimes fatal, has been reported.", True),
        ("Non-fatal pancreatitis has been reported.", False),
        ("Reactions were fatal bleeding, pancreatitis, and rash.", False),
        ("Reactions were pancreatitis, including fatal bleeding.", False),
    ],
)
def test_fatal_only_where_the_label_says_so_of_this_reaction(text, fatal):
    assert listing(text, "PANCREATITIS").fatal is fatal


def own(make_home, path):
    home = make_home(products=[{"name": "cardivex", "label": str(path)}])
    return home, lambda **sets: labels.listings(home, home.settings.products[0], sets)


def test_real_spl(make_home, data):
    _, ask = own(make_home, data / "openfda/humira.xml")
    found = ask(tb=["TUBERCULOSIS"], ra=["RHEUMATOID ARTHRITIS"], other=["RHABDOMYOLYSIS"])
    assert (found["tb"].status, found["tb"].section) == ("listed", "Boxed warning")
    assert "tuberculosis" in found["tb"].sentence
    assert found["ra"].status != "listed"
    assert found["other"].status == "not listed"


def test_precision_on_the_held_out_pairs(data):
    count = measure(data / "openfda")["PHAROS"]
    assert count.total() >= 100
    assert count[True, True] / (count[True, True] + count[True, False]) >= 0.95


def test_a_list_of_terms_and_a_group_that_is_listed_only_in_part(make_home, tmp_path):
    (path := tmp_path / "terms.csv").write_text("Core terms\n\nPT;Listed;Fatal\nNausea;yes;\nIleus;no;\nSepsis;Y;x\n")
    home, ask = own(make_home, path)
    found = ask(a=["NAUSEA"], b=["ILEUS"], c=["SEPSIS"], group=["NAUSEA", "ILEUS"])
    assert [each.status for each in found.values()] == ["listed", "not listed", "listed", "unknown"]
    assert (found["a"].fatal, found["c"].fatal) == (False, True)
    before = labels.fingerprint(home)
    path.write_text("Ileus\n")
    assert labels.fingerprint(home) != before
    assert ask(b=["ILEUS"])["b"].status == "listed"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", "<document>"),
        ("b.xml", "<a/>"),
        ("c.csv", ""),
        ("e.csv", "Name,Listed\nNausea,no\n"),
        ("f.csv", "PT,Listed\nNausea,\n"),
        ("d", None),
    ],
)
def test_a_bad_label_silences_nothing_and_says_why(make_home, tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_text(content)
    found = own(make_home, tmp_path / name)[1](a=["NAUSEA"])["a"]
    assert found.status == "unknown"
    assert name in found.note


def result(set_id, generic, text, application="NDA1", version="1"):
    names = {"brand_name": [set_id.title()], "generic_name": [generic], "application_number": [application]}
    return {"set_id": set_id, "version": version, "openfda": names, "adverse_reactions": [text]}


def test_fetch_takes_the_ingredients_own_label_and_a_failure_keeps_it(engine, home):
    results = [
        result("combo", "CARDIVEX AND METFORMIN", "Lactic acidosis was reported."),
        result("copy", "CARDIVEX", "Rash was reported.", "ANDA2"),
        result("first", "CARDIVEX HYDROCHLORIDE", "Nausea was reported."),
    ]

    def answer(request):
        if "CARDIVEX" not in parse_qs(urlsplit(request.path).query)["search"][0]:
            return 404, {}, b'{"error": {"code": "NOT_FOUND"}}'
        return 200, {}, json.dumps({"results": results} if results else {"error": {}}).encode()

    def statuses():
        asked = {term: [term] for term in ("NAUSEA", "LACTIC ACIDOSIS")}
        return [each.status for each in labels.listings(home, home.settings.product("Cardivex"), asked).values()]

    def fetch(expect=0):
        return [each["outcome"] for each in pharos("fetch", "labels", "--json", expect=expect).json]

    assert statuses() == []
    with serving(answer) as url:
        products = '[[products]]\nname = "cardivex"\n[[products]]\nname = "other"\n'
        (home.path / "pharos.toml").write_text(f'[fetch]\nopenfda_url = "{url}"\n{products}')
        assert fetch() == ["new", "not found"]
        first = labels.fingerprint(home)
        assert (fetch()[0], labels.fingerprint(home)) == ("unchanged", first)
        results[2]["version"] = "2"
        assert fetch()[0] == "updated"
        assert labels.fingerprint(home) != first
        results.clear()
        assert fetch(expect=1)[0] == "failed"
    assert statuses() == ["listed", "not listed"]


def test_the_latest_word_of_the_company_can_make_a_term_unlisted_everywhere(make_home):
    home = make_home(products=[{"name": "X"}])
    home.records.save(Label(id="X", title="X", terms=dict.fromkeys(("Stroke", "Sepsis", "Death"), True)))
    (home.path / "own.csv").write_text(
        "case_id,drug,reaction,date,listedness\n"
        "1,X,Stroke,2026-05-01,Listed\n2,X,Stroke,2026-06-01,Unlisted\n"
        "3,X,Sepsis,2026-05-01,Unlisted\n4,X,Sepsis,2026-06-01,Listed\n"
    )
    ingest(home, [home.path / "own.csv"])
    found = labels.listings(home, home.settings.product("X"), {term: [term] for term in ("Stroke", "Sepsis", "Death")})
    assert [each.status for each in found.values()] == ["not listed", "listed", "not listed"]
