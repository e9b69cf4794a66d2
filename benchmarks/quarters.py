"""Copies of a quarter in earlier years. They have their own ids and numbers, so they are not linked as duplicates."""

import re
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv


def earlier(quarter: Path, years: int, folder: Path) -> Path:
    """Left uncompressed, since compressing it would take longer than ingesting it."""
    path = folder / re.sub(r"\d{4}", lambda year: str(int(year[0]) - years), quarter.name)
    with zipfile.ZipFile(quarter) as original, zipfile.ZipFile(path, "w") as copy:
        for name in original.namelist():
            text = original.read(name)
            if "DELETE" in name:
                text = re.sub(rb"\d+", lambda case: b"%d%s" % (years + 1, case[0]), text)
            elif "DEMO" in name or "THER" in name:
                text = _relabelled(text, years)
            copy.writestr(re.sub(r"\d\d(?=Q)", lambda year: f"{int(year[0]) - years:02}", name), text)
    return path


def _relabelled(text: bytes, years: int) -> bytes:
    header = text[: text.index(b"\n") + 1]
    names = header.decode().strip().split("$")
    table = csv.read_csv(
        pa.BufferReader(text),
        parse_options=csv.ParseOptions(delimiter="$", quote_char=False),
        convert_options=csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )
    columns = {name: table[name] for name in names}
    columns["caseid"] = pc.utf8_replace_slice(columns["caseid"], 0, 0, str(years + 1))
    for name in {"mfr_num", "auth_num"} & set(names):
        columns[name] = pc.binary_join_element_wise(columns[name], f"Y{years}", "")
    for name in (name for name in names if name.endswith("_dt")):
        year = pc.subtract(pc.utf8_slice_codeunits(columns[name], 0, 4).cast(pa.int32()), years).cast(pa.string())
        columns[name] = pc.binary_join_element_wise(year, pc.utf8_slice_codeunits(columns[name], 4), "")
    lines = pc.binary_join_element_wise(*columns.values(), "$", null_handling="replace")
    return header + "\n".join([*lines.to_pylist(), ""]).encode()
