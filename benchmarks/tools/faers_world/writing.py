"""A quarter as FDA's zip, and the right answers."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from faers_world.world import OUTCOMES, SUSPECT, Cases, World


def yyyymmdd(dates: pd.Series) -> pd.Series:
    return (dates.dt.year * 10000 + dates.dt.month * 100 + dates.dt.day).astype("Int64")


def write_quarter(world: World, quarter: pd.Period, cases: Cases, deleted: np.ndarray, out: Path) -> None:
    rng = world.rng
    demo = cases.demo.sort_values("case").reset_index(drop=True)
    demo["primaryid"] = demo["case"] * np.where(demo["version"] > 9, 100, 10) + demo["version"]
    key = demo[["case", "primaryid", "onset", "first"]]
    drug = cases.drug.merge(key, on="case").sort_values(["case", "seq"], ignore_index=True)
    reac = cases.reac.merge(key, on="case").sort_values("case", kind="stable")
    once = drug.drop_duplicates(["case", "seq"])
    indi = once[(once["seq"] == 1) | (rng.random(len(once)) < 0.58)]
    ther = once[rng.random(len(once)) < np.where(once["seq"] == 1, 0.6, 0.22)]
    start = ther["onset"].fillna(ther["first"]) - pd.to_timedelta(rng.geometric(1 / 120, len(ther)), unit="D")
    outc = demo.melt(["primaryid", "case"], list(OUTCOMES)).query("value").sort_values("case", kind="stable")
    rpsr = demo[rng.random(len(demo)) < 0.028]
    sender = "COMPANY " + demo["sender"].astype(str)
    weight = pd.Series(rng.normal(76, 17, len(demo)).clip(30).round(1)).where(rng.random(len(demo)) < 0.17)
    n, dosed = len(drug), rng.random(len(drug)) < 0.45
    dose = rng.choice([5, 10, 20, 40, 100, 300], n)
    tables = {
        "DEMO": (
            demo,
            {
                "caseversion": demo["version"],
                "i_f_code": np.where(demo["version"] > 1, "F", "I"),
                "event_dt": yyyymmdd(demo["onset"]),
                "mfr_dt": yyyymmdd(demo["latest"]),
                "init_fda_dt": yyyymmdd(demo["first"]),
                "fda_dt": yyyymmdd(demo["latest"]),
                "rept_cod": np.where(demo[list(OUTCOMES)].any(axis=1), "EXP", "PER"),
                "auth_num": "",
                "mfr_num": demo["country"] + "-" + sender + "-" + (demo["case"] * 7).astype(str),
                "mfr_sndr": sender,
                "lit_ref": "",
                "age": demo["age"].astype("Int64"),
                "age_cod": np.where(demo["age"].isna(), "", "YR"),
                "age_grp": "",
                "sex": demo["sex"],
                "e_sub": "Y",
                "wt": weight,
                "wt_cod": np.where(weight.isna(), "", "KG"),
                "rept_dt": yyyymmdd(demo["latest"]),
                "to_mfr": "",
                "occp_cod": demo["reporter"],
                "reporter_country": demo["country"],
                "occr_country": demo["country"],
            },
        ),
        "DRUG": (
            drug,
            {
                "drug_seq": drug["seq"],
                "role_cod": drug["role"],
                "drugname": np.where(rng.random(n) < 0.6, world.brands[drug["drug"]], world.drugs[drug["drug"]]),
                "prod_ai": world.drugs[drug["drug"]],
                "val_vbm": 1,
                "route": world.pick({"": 36, "Unknown": 30, "Oral": 17, "Subcutaneous": 9, "Intravenous use": 8}, n),
                "dose_vbm": np.where(dosed, dose.astype(str).astype(object) + " MILLIGRAM, QD", "UNK"),
                "cum_dose_chr": "",
                "cum_dose_unit": "",
                "dechal": world.pick({"Y": 6, "N": 1.3, "U": 36.5, "D": 13, "": 43}, n),
                "rechal": world.pick({"Y": 0.2, "N": 0.4, "U": 9.3, "D": 0.3, "": 89.8}, n),
                "lot_num": np.where(rng.random(n) < 0.25, rng.integers(10**6, 10**7, n).astype(str), ""),
                "exp_dt": "",
                "nda_num": (drug["drug"] + 20000).astype("Int64").where(drug["role"] != "C"),
                "dose_amt": pd.Series(dose, dtype="Int64").where(dosed),
                "dose_unit": np.where(dosed, "MG", ""),
                "dose_form": world.pick({"": 55, "Tablet": 25, "Solution for injection": 20}, n),
                "dose_freq": np.where(dosed, "QD", ""),
            },
        ),
        "REAC": (reac, {"pt": world.term_text[reac["term"]], "drug_rec_act": ""}),
        "INDI": (
            indi,
            {
                "indi_drug_seq": indi["seq"],
                "indi_pt": np.where(
                    rng.random(len(indi)) < 0.35,
                    "Product used for unknown indication",
                    world.term_text[world.indication[indi["drug"]]],
                ),
            },
        ),
        "THER": (
            ther,
            {
                "dsg_drug_seq": ther["seq"],
                "end_dt": "",
                "dur": "",
                "dur_cod": "",
                "start_dt": yyyymmdd(start) // rng.choice([1, 100, 10000], len(ther), p=[0.75, 0.17, 0.08]),
            },
        ),
        "OUTC": (outc, {"outc_cod": outc["variable"]}),
        "RPSR": (rpsr, {"rpsr_cod": world.pick({"HP": 5, "CSM": 4, "FGN": 1}, len(rpsr))}),
    }
    tag = f"{quarter.year % 100:02}Q{quarter.quarter}"
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="$", quoting_style="none")
    with zipfile.ZipFile(
        out / f"faers_ascii_{str(quarter).lower()}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=3
    ) as z:
        for name, (rows, columns) in tables.items():
            frame = pd.DataFrame({"primaryid": rows["primaryid"], "caseid": rows["case"], **columns})
            if name == "THER":
                frame = frame[["primaryid", "caseid", "dsg_drug_seq", "start_dt", "end_dt", "dur", "dur_cod"]]
            text = io.BytesIO()
            text.write(("$".join(frame.columns) + "\n").encode())
            pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), text, options)
            z.writestr(f"ASCII/{name}{tag}.txt", text.getvalue())
        z.writestr(f"Deleted/DELETE{tag}.txt", " \n" + "".join(f"{case}\n" for case in deleted))


def tally(world: World, cases: Cases, portfolio: np.ndarray) -> dict:
    drug = cases.drug[cases.drug["role"].isin(SUSPECT) & cases.drug["drug"].isin(portfolio)]
    drug, reac = drug[["case", "drug"]].drop_duplicates(), cases.reac.drop_duplicates()
    return {
        "total": len(cases.demo),
        "drug": drug["drug"].value_counts(),
        "term": reac["term"].value_counts(),
        "pair": drug.merge(reac, on="case").groupby(["drug", "term"]).size(),
    }


def write_truth(world: World, tallies: list[dict], portfolio: np.ndarray, stories: list[dict], out: Path) -> None:
    def summed(name: str) -> pd.Series:
        whole = pd.concat(t[name] for t in tallies)
        return whole.groupby(level=list(range(whole.index.nlevels))).sum()

    pairs, total = summed("pair").rename("cases").reset_index(), sum(t["total"] for t in tallies)
    pd.DataFrame(
        {
            "drug": world.drugs[pairs["drug"]],
            "reaction": world.terms[pairs["term"]],
            "cases": pairs["cases"],
            "drug_cases": pairs["drug"].map(summed("drug")),
            "reaction_cases": pairs["term"].map(summed("term")),
            "total_cases": total,
        }
    ).to_csv(out / "counts.csv", index=False)
    standing = world.profile[world.profile["drug"].isin(portfolio)].groupby("drug")["term"]
    (out / "truth.json").write_text(
        json.dumps(
            {
                "cases": total,
                "portfolio": list(world.drugs[portfolio]),
                "stories": stories,
                "standing": {world.drugs[d]: list(world.terms[t]) for d, t in standing},
            },
            indent=1,
        )
    )
    (out / "pharos.toml").write_text("".join(f'[[products]]\nname = "{d.lower()}"\n\n' for d in world.drugs[portfolio]))
