"""How well narratives are read: real VAERS reports with labels, and PHEE (Sun et al., EMNLP 2022).

On PHEE, PHAROS and a plain look-up get the same dictionary: Drugs@FDA's ingredients and the FDA Medical Queries' terms.
"""

import argparse
import csv
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from pharos.evidence.narratives import affirmed_terms
from pharos.evidence.narratives.extraction import Extractor
from pharos.vocabulary.reactions import Vocabulary

Spans = dict[str, set[tuple[int, int]]]


def labelled_reports(data: Path, name: str) -> list[tuple[dict[str, str], dict[str, str]]]:
    """Each row of narratives/`name`, with the row of VAERS's DATA file that its `year` and `vaers_id` name."""
    with (data / "narratives" / name).open(encoding="utf-8-sig", newline="") as file:
        labels = list(csv.DictReader(file))
    wanted, reports = {int(label["vaers_id"]) for label in labels}, {}
    for year in {label["year"] for label in labels}:
        with zipfile.ZipFile(next(data.glob(f"*/{year}VAERSData.zip"))) as archive:
            member = next(each for each in archive.namelist() if each.upper().endswith("VAERSDATA.CSV"))
            rows = csv.DictReader(io.TextIOWrapper(archive.open(member), "latin-1"))
            reports |= {int(row["VAERS_ID"]): row for row in rows if int(row["VAERS_ID"]) in wanted}
    return [(label, reports[int(label["vaers_id"])]) for label in labels]


def affirmed_by_label(data: Path) -> dict[str, tuple[int, int]]:
    """For the labels yes, maybe and no to "did the patient have it?": how many are affirmed, and of how many."""
    hits, totals, vocabulary = Counter[str](), Counter[str](), Vocabulary()
    for label, report in labelled_reports(data, "vaers_mentions.csv"):
        history = f"{report['HISTORY']}\n{report['CUR_ILL']}"
        texts = {"narrative": report["SYMPTOM_TEXT"], "tests": report["LAB_DATA"], "history": history}
        case = pa.Table.from_pylist([texts | {"terms": None, "indications": None}])
        hits[label["label"]] += bool(affirmed_terms(case, [label["term"].upper()], vocabulary)[0])
        totals[label["label"]] += 1
    return {label: (hits[label], totals[label]) for label in sorted(totals)}


def examples(path: Path, part: str) -> Iterator[tuple[str, Spans]]:
    """The case reports whose PubMed id has an odd CRC-32 are held out from work on the rules."""
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        held_out = zlib.crc32(row["id"].split("_")[0].encode()) % 2 == 1
        if part == "all" or held_out == (part == "held-out"):
            gold: Spans = {"drug": set(), "reaction": set()}
            for event in (event for annotation in row["annotations"] for event in annotation["events"]):
                treatment = event.get("Treatment", {})
                for holder in (treatment, *treatment.get("Combination", [])):
                    gold["drug"].update(_pieces(holder.get("Drug")))
                if event["event_type"] == "Adverse_event":
                    gold["reaction"].update(_pieces(event.get("Effect")))
            yield row["context"], gold


def _pieces(argument: dict[str, Any] | None) -> Iterator[tuple[int, int]]:
    for texts, starts in zip(argument["text"], argument["start"], strict=True) if argument else ():
        yield from ((start, start + len(text)) for text, start in zip(texts, starts, strict=True))


def dictionaries(folder: Path) -> dict[str, set[str]]:
    with (folder / "drugsatfda_products.txt").open(encoding="utf-8", errors="replace") as file:
        drugs = {n.strip() for row in csv.DictReader(file, delimiter="\t") for n in row["ActiveIngredient"].split(";")}
    with (folder / "fda_medical_queries.csv").open(encoding="utf-8-sig") as file:
        terms = {row["PT"].upper() for row in csv.DictReader(file)}
    salts = r"(?: (?:\w*(?:CHLORIDE|BROMIDE|ATE)|SODIUM|POTASSIUM|CALCIUM))+$"
    return {"drug": drugs | {re.sub(salts, "", drug) for drug in drugs}, "reaction": terms}


def look_up(names: dict[str, set[str]]) -> Callable[[str], Spans]:
    """The longest name at each place, in any letter case."""

    def find(text: str) -> Spans:
        words, found = list(re.finditer(r"\w+", text)), Spans({kind: set() for kind in names})
        for kind, known in names.items():
            end = 0
            for at, first in enumerate(words):
                for last in reversed(words[at : at + 8]):
                    if first.start() >= end and text[first.start() : last.end()].upper() in known:
                        end = last.end()
                        found[kind].add((first.start(), end))
        return found

    return find


def extract(names: dict[str, set[str]]) -> Callable[[str], Spans]:
    extractor = Extractor({drug: drug for drug in sorted(names["drug"])}, sorted(names["reaction"]))

    def find(text: str) -> Spans:
        spans = [span for span in extractor.spans(text) if span.assertion == "affirmed"]
        return {kind: {(span.start, span.end) for span in spans if span.kind == kind} for kind in names}

    return find


def score(find: Callable[[str], Spans], rows: list[tuple[str, Spans]]) -> dict[str, dict[str, tuple[float, float]]]:
    """Precision and recall for each kind, counting an exact match, and counting any overlap."""
    counts: dict[str, Counter[str]] = {"drug": Counter(), "reaction": Counter()}
    for text, gold in rows:
        for kind, found in find(text).items():
            pairs = [(f, g) for f in found for g in gold[kind] if f[0] < g[1] and g[0] < f[1]]
            counts[kind].update(found=len(found), gold=len(gold[kind]), exact=len(found & gold[kind]))
            counts[kind].update(touching=len({f for f, _ in pairs}), touched=len({g for _, g in pairs}))
    return {
        kind: {
            "exact": (n["exact"] / n["found"], n["exact"] / n["gold"]),
            "overlap": (n["touching"] / n["found"], n["touched"] / n["gold"]),
        }
        for kind, n in counts.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds narratives/, vocab/ and folders of <year>VAERSData.zip")
    data = parser.parse_args().data
    for label, (hits, total) in affirmed_by_label(data).items():
        print(f"VAERS: affirmed where the label is {label}: {hits} of {total} ({hits / total:.0%})")
    rows, names = list(examples(data / "narratives/phee_dev.jsonl", "held-out")), dictionaries(data / "vocab")
    print(f"PHEE: {len(rows)} sentences; precision / recall")
    for method, find in (("PHAROS", extract(names)), ("dictionary", look_up(names))):
        for kind, scores in score(find, rows).items():
            print(f"{method:11}{kind:9}", *(f"{how} {p:.3f} / {r:.3f}  " for how, (p, r) in scores.items()))


if __name__ == "__main__":
    main()
