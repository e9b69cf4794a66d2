"""Invented FAERS files: whole quarters from cases, or tables typed out line by line."""

import zipfile

import pyarrow as pa

from pharos.records.cases.schema import REPORT
from pharos.records.cases.selection import Selection
from pharos.sources.faers.write import write_quarter

TABLES = {
    "DEMO": "primaryid$caseid$caseversion$init_fda_dt$fda_dt$mfr_num$mfr_sndr$age$age_cod$sex$occr_country\n"
    "11$1$1$20260403$20260403$A-1$ACME$61$YR$F$US\n"
    "21$2$1$20260511$20260511$A-2$ACME$6$MON$M$NA\n"
    "32$3$2$20251201$20260620$B-7$BETA$$$$JP\n",
    "DRUG": "primaryid$caseid$drug_seq$role_cod$drugname$prod_ai$val_vbm$route$dose_vbm$dechal$nda_num\n"
    "11$1$1$PS$Cardivex$CARDIVEXOL$1$Oral$5 MG$Y$20001\n"
    "11$1$2$C$ASPIRIN$ASPIRIN$1$$$$\n"
    "21$2$1$PS$ASPIRIN$ASPIRIN$1$$$$\n"
    "32$3$1$PS$DUO$ASPIRIN\\CAFFEINE$1$$$$\n",
    "REAC": "primaryid$caseid$pt$drug_rec_act\n11$1$Blindness$\n21$2$Rash$Rash\n32$3$Nausea$\n",
}


def quarter(folder, name, cases, deleted=()):
    path = folder / f"faers_ascii_{name.lower()}.zip"
    return write_quarter(pa.Table.from_pylist(cases, REPORT), path, name, deleted)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def typed(folder, tag="26Q2", **tables):
    """A zip of `TABLES`, with any of them replaced or, by None, left out."""
    files = {f"ASCII/{kind}{tag}.txt": text for kind, text in (TABLES | tables).items() if text is not None}
    return zipped(folder / f"faers_{tag}.zip", files)


def stored(home, source="fda"):
    """The live cases by id, less the name of the extract that brought each."""
    rows = home.engine.cases.find(Selection(source, scope="live")).drop_columns("extract").to_pylist()
    return {row["case_id"]: row for row in rows}
