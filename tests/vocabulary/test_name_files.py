import csv
import gzip
from collections import Counter

import pytest

from pharos.common.errors import InputError
from pharos.settings import Product
from pharos.vocabulary.name_files import NameFiles
from pharos.vocabulary.spellings import counted
from tests.support.names import PRODUCTS, names_of, write_name_files

REPORTED = [
    *("Ozempic 1 mg pen", "Wegovy", "NN9535", "Kordivexol/metformin", "Duovex", "Halfvex", "Calmex", "Vexil"),
    *("Vexil PM", "Vexil Junior", "Hyrimoz", "Epogen", "Epoetin beta", "Tablets=Kordivexol"),
]
EXPECTED = {
    "semaglutide": {"OZEMPIC 1 MG PEN": "Drugs@FDA", "WEGOVY": "UNII"},
    "cardivexol": {
        "KORDIVEXOL/METFORMIN": "UNII",
        "DUOVEX": "UNII",
        "VEXIL": "Drugs@FDA",
        "VEXIL PM": "Drugs@FDA",
        "TABLETS": "the report gives",
    },
    "cardivexol sorbitex": {"VEXIL": "Drugs@FDA"},
    "Duovex": {"KORDIVEXOL/METFORMIN": "UNII", "DUOVEX": "UNII", "VEXIL PM": "Drugs@FDA"},
    "adalimumab-adaz": {"HYRIMOZ": "Purple Book"},
    "epoetin alfa": {"EPOGEN": "Purple Book"},
    "Calmex": {"CALMEX": "the name"},
}


@pytest.fixture
def paths(tmp_path):
    return write_name_files(tmp_path)


def test_each_match_has_its_source_and_a_doubtful_name_has_none(paths, tmp_path):
    names = names_of(REPORTED, NameFiles(paths, tmp_path))
    for name, expected in EXPECTED.items():
        found = {row.name: row.why for row in counted(names, Product(name=name))}
        assert found.keys() == expected.keys(), name
        assert all(source in found[spelling] for spelling, source in expected.items()), found
    unresolved = names.reported.unresolved("suspect_drugs")["name"].to_pylist()
    assert unresolved == ["CALMEX", "HALFVEX", "NN9535", "VEXIL JUNIOR"]


def test_reports_outrank_the_files(paths, tmp_path):
    names = names_of(["Wegovy=Tirzepatide", "Wegovy"], NameFiles(paths, tmp_path))
    assert not names.resolve(Product(name="semaglutide")).values


def test_the_fingerprint_follows_content_and_a_damaged_cache_is_rebuilt(paths, tmp_path):
    first = NameFiles(paths, tmp_path)
    table = first.dictionary().table
    for kept in (tmp_path / "cache/.names").iterdir():
        kept.write_bytes(kept.read_bytes().replace(b"A", b"B").replace(b"1", b"2"))
    paths[0].touch()
    again = NameFiles(paths[::-1], tmp_path)
    assert (again.fingerprint, again.dictionary().table) == (first.fingerprint, table)
    paths[1].write_text(PRODUCTS.replace("OZEMPIC", "OZEMPIK"))
    assert NameFiles(paths, tmp_path).fingerprint != first.fingerprint


@pytest.mark.parametrize("content", [None, b"", b"Drug,Reaction\na,b\n", b"PK\x03\x04 cut short"])
def test_a_wrong_file_is_refused_by_name(tmp_path, content):
    if content is not None:
        (tmp_path / "names.zip").write_bytes(content)
    with pytest.raises(InputError, match=r"names\.zip"):
        NameFiles([tmp_path / "names.zip"], tmp_path).dictionary()


def test_real_brands_are_counted_as_a_pharmacist_would(data, tmp_path):
    files = ["drug_names/UNII_Names.txt.gz", "drug_names/purplebook.csv.gz", "vocab/drugsatfda_products.txt"]
    with gzip.open(data / "tables/faers_2022q3_cases.csv.gz", "rt") as table:
        cases = Counter(drug.upper() for _, drug in {(row[0], row[1]) for row in csv.reader(table)})
    names = names_of(cases, NameFiles([data / file for file in files], tmp_path))
    with (data / "drug_names/expected.csv").open() as table:
        expected = {row["query"]: int(row["cases"]) for row in csv.DictReader(table)}
    shares = [
        sum(cases[spelling.rstrip("\t")] for spelling in names.resolve(Product(name=name), "spellings").values) / right
        for name, right in expected.items()
    ]
    assert max(shares) <= 1
    assert sum(share >= 0.95 for share in shares) >= 0.9 * len(shares)
    entresto, spelt_out = (names.resolve(Product(name=name)) for name in ("Entresto", "sacubitril valsartan"))
    assert entresto == spelt_out
