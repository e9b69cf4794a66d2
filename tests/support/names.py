"""Drug names without a store, and small files in the layouts of FDA's name files."""

import io
import zipfile
from collections import Counter

import pyarrow as pa

from pharos.records.cases.names import tidy
from pharos.vocabulary.drugs import DrugNames

UNII = """\
Name|TYPE|UNII|Display Name
SEMAGLUTIDE|of|1|SEMAGLUTIDE
WEGOVY|bn|1|SEMAGLUTIDE
NN9535|cd|1|SEMAGLUTIDE
CARDIVEXOL|of|2|CARDIVEXOL
KORDIVEXOL [INN]|cn|2|CARDIVEXOL
DUOVEX COMPONENT CARDIVEXOL|bn|2|CARDIVEXOL
HALFVEX COMPONENT CARDIVEXOL|bn|2|CARDIVEXOL
CALMEX|bn|2|CARDIVEXOL
METFORMIN|of|3|METFORMIN
DUOVEX COMPONENT METFORMIN|bn|3|METFORMIN
CALMEX|bn|3|METFORMIN
OZEMPIC|bn|3|METFORMIN
ADALIMUMAB|of|4|ADALIMUMAB
HYRIMOZ|bn|4|ADALIMUMAB
EPOETIN ALFA [INN]|cn|5|EPOETIN
EPOETIN BETA [INN]|cn|5|EPOETIN
""".replace("|", "\t")
PRODUCTS = """\
ApplNo|Strength|DrugName|ActiveIngredient
1|2MG|OZEMPIC|SEMAGLUTIDE
2|EQ 5MG BASE|VEXIL-XL|CARDIVEXOL SORBITEX
3|5MG;500MG|VEXIL PM|CARDIVEXOL; METFORMIN HYDROCHLORIDE
""".replace("|", "\t")
PURPLE_BOOK = """\
Purple Book Monthly Historical Data Changes Report,,
,,
N/R/U,Proprietary Name,Proper Name
N,Epogen,epoetin alfa
,,
N/R/U,Proprietary Name,Proper Name
,Hyrimoz,adalimumab-adaz
"""


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.txt", text)
    return packed.getvalue()


def write_name_files(folder):
    files = {"a.zip": zipped(README="Hello.", Names=UNII), "b.txt": PRODUCTS.encode(), "c": PURPLE_BOOK.encode()}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def names_of(reported, files=None):
    """Each of `reported` is `name` or `name=ingredients`, and is the one suspect of one case."""
    halves = [(tidy(name), tidy(given)) for name, _, given in (text.partition("=") for text in reported)]
    stored = Counter(tidy(part) for name, given in halves for part in (given or name).split("\\") if tidy(part))

    def count_by(column):
        counts = Counter("\t".join(each) for each in halves) if column == "spellings" else stored
        return pa.table({column: list(counts), "cases": list(counts.values())})

    return DrugNames(count_by, files=files)
