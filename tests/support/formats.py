"""One set of invented cases, and the same written in each format that PHAROS reads."""

import csv
import json
import random
from datetime import date, timedelta
from xml.sax.saxutils import escape, quoteattr

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from pharos.records.cases.schema import REPORT
from pharos.sources.faers.write import write_quarter

DRUGS = {f"BRAND {chr(65 + n)}": f"{chr(65 + n)}OLAMIDE" for n in range(24)}
DRUGS["DUO & CO"] = "AOLAMIDE\\BOLAMIDE"
TERMS = ["Nausea", "Rash", "Crohn's disease", "Sjögren's syndrome", "Headache", *(f"Term {n}" for n in range(25))]
ICH = "2.16.840.1.113883.3.989.2.1."


def invented(count, seed=1):
    """Rows of `REPORT`. Every tenth case also has an earlier version, which comes after it."""
    rng = random.Random(seed)
    for number in range(count):
        received = date(2026, 4, 1) + timedelta(rng.randrange(80))
        for version in (2, 1) if number % 10 == 0 else (1,):
            outcomes = rng.choice([[], ["HO"], ["DE", "HO"]])
            names = rng.sample(list(DRUGS), rng.randint(1, 5))
            yield {
                "case_id": str(10_000_000 + number),
                "version": version,
                "report_date": received,
                "latest_date": received + timedelta(5 * (version - 1)),
                "sex": rng.choice("FM"),
                "age_years": float(rng.randint(1, 90)),
                "country": rng.choice(["US", "NA", "JP"]),
                "reporter": rng.choice(["MD", "LW"]),
                "outcomes": outcomes,
                "drugs": [
                    {"seq": n + 1, "role": rng.choice(["SS", "C", "I"]) if n else "PS", "name": name}
                    | {"ingredients": DRUGS[name]}
                    for n, name in enumerate(names)
                ],
                "reactions": [{"term": term} for term in rng.sample(TERMS, rng.randint(1, 4))],
            }


def as_report(case):
    """Under E2B(R2)'s names, as openFDA has it."""
    return {
        "safetyreportversion": str(case["version"]),
        "safetyreportid": case["case_id"],
        "occurcountry": case["country"],
        "serious": "1" if case["outcomes"] else "2",
        "seriousnessdeath": "1" if "DE" in case["outcomes"] else "2",
        "seriousnesshospitalization": "1" if "HO" in case["outcomes"] else "2",
        "receivedateformat": "102",
        "receivedate": f"{case['report_date']:%Y%m%d}",
        "receiptdateformat": "102",
        "receiptdate": f"{case['latest_date']:%Y%m%d}",
        "primarysource": {"qualification": {"MD": "1", "LW": "4"}[case["reporter"]]},
        "patient": {
            "patientonsetage": str(int(case["age_years"])),
            "patientonsetageunit": "801",
            "patientsex": {"M": "1", "F": "2"}[case["sex"]],
            "reaction": [
                {"reactionmeddraversionpt": "29.0", "reactionmeddrapt": reaction["term"].replace("'", "^")}
                for reaction in case["reactions"]
            ],
            "drug": [
                {
                    "drugcharacterization": {"C": "2", "I": "3"}.get(drug["role"], "1"),
                    "medicinalproduct": drug["name"],
                    "drugadministrationroute": "048",
                    "activesubstance": {"activesubstancename": drug["ingredients"]},
                }
                for drug in case["drugs"]
            ],
        },
    }


def xml(name, value):
    if isinstance(value, list):
        return "".join(xml(name, item) for item in value)
    inner = "".join(map(xml, value, value.values())) if isinstance(value, dict) else escape(value)
    return f"<{name}>{inner}</{name}>\n"


def inside(path, content):
    names = path.split("/")
    return "".join([*(f"<{name}>" for name in names), content, *(f"</{name}>" for name in reversed(names))])


def observation(code, value, more="", tag="observation"):
    return f'<{tag}><code code="{code}" codeSystem="{ICH}1.19"/><value {value}/>{more}</{tag}>'


def r3_message(case, more="", created="20260701120000"):
    report = as_report(case)
    patient = report["patient"]
    criteria = "".join(
        f"<outboundRelationship2>{observation(code, said)}</outboundRelationship2>"
        for code, outcome in ((34, "DE"), (21, "LT"), (33, "HO"), (35, "DS"), (12, "CA"), (26, "OT"))
        for said in ['value="true"' if outcome in case["outcomes"] else 'nullFlavor="NI"']
    )
    place = inside("location/locatedEntity/locatedPlace", f'<code code="{case["country"]}"/>')
    entries = [observation(3, f'value="{patient["patientonsetage"]}" unit="a"')]
    entries += [observation(29, f"displayName={quoteattr(r['term'])}", place + criteria) for r in case["reactions"]]
    drugs = roles = ""
    for number, drug in enumerate(patient["drug"]):
        substances = drug["activesubstance"]["activesubstancename"].split("\\")
        product = {
            "name": drug["medicinalproduct"],
            "ingredient": [{"ingredientSubstance": {"name": s}} for s in substances],
        }
        consumable = xml("consumable", {"instanceOfKind": {"kindOfProduct": product}})
        drugs += inside("component/substanceAdministration", f'<id root="d{number}"/>{consumable}')
        use = f'<subject2><productUseReference><id root="d{number}"/></productUseReference></subject2>'
        role = observation(20, f'code="{drug["drugcharacterization"]}"', use, "causalityAssessment")
        roles += f"<component>{role}</component>"
    entries.append(f'<organizer><code code="4" codeSystem="{ICH}1.20"/>{drugs}</organizer>')
    return f"""<PORR_IN049016UV><controlActProcess><effectiveTime value="{created}"/><subject><investigationEvent>
<id root="{ICH}3.1" extension="SENDER-{case["case_id"]}-{case["version"]}"/>
<id root="{ICH}3.2" extension="{case["case_id"]}"/><text>{escape(case.get("narrative", ""))}</text>
<effectiveTime><low value="{report["receivedate"]}"/></effectiveTime><availabilityTime value="{report["receiptdate"]}"/>
<component><adverseEventAssessment><subject1><primaryRole>
<player1><administrativeGenderCode code="{patient["patientsex"]}"/><birthTime nullFlavor="MSK"/></player1>
{"".join(f"<subjectOf2>{entry}</subjectOf2>" for entry in entries)}
</primaryRole></subject1>{roles}</adverseEventAssessment></component>
<outboundRelationship><priorityNumber value="1"/><relatedInvestigation><code code="2"/><subjectOf2><controlActEvent>
<author><assignedEntity><assignedPerson><asQualifiedEntity><code code="{report["primarysource"]["qualification"]}"/>
</asQualifiedEntity></assignedPerson></assignedEntity></author></controlActEvent></subjectOf2></relatedInvestigation>
</outboundRelationship>{more}</investigationEvent></subject></controlActProcess></PORR_IN049016UV>
"""


def write_text(path, opening, pieces, closing):
    with path.open("w", encoding="utf-8") as file:
        file.write(opening)
        file.writelines(pieces)
        file.write(closing)
    return path


def write_r3_messages(messages, path):
    return write_text(path, '<MCCI_IN200100UV01 xmlns="urn:hl7-org:v3">\n', messages, "</MCCI_IN200100UV01>\n")


def write_r2_reports(reports, path):
    return write_text(path, "<ichicsr>\n", (xml("safetyreport", report) for report in reports), "</ichicsr>\n")


def write_json(cases, path):
    reports = (",\n" * bool(n) + json.dumps(as_report(case), indent=2) for n, case in enumerate(cases))
    return write_text(path, '{"meta": {"results": {"skip": 0}}, "results": [\n', reports, "]}\n")


def table_rows(cases):
    """A row for each drug and reaction."""
    yield [
        "case_id",
        "version",
        "date",
        "latest_date",
        "drug",
        "ingredients",
        "role",
        "reaction",
        "age",
        "sex",
        "country",
        "reporter",
        "outcomes",
    ]
    for case in cases:
        head = [case["case_id"], case["version"], case["report_date"], case["latest_date"]]
        tail = [case["age_years"], case["sex"], case["country"], case["reporter"], ";".join(case["outcomes"])]
        for drug in case["drugs"]:
            for reaction in case["reactions"]:
                yield [*head, drug["name"], drug["ingredients"], drug["role"], reaction["term"], *tail]


def listing_rows(cases):
    yield ["EU Local Number", "EV Gateway Receipt Date", "Reaction List PT (…)", "Suspect/interacting Drug List (…)"]
    for case in cases:
        reactions = (f"{reaction['term']} (n/a - Unknown - Disabling)" for reaction in case["reactions"])
        drugs = (f"{d['name']} [{d['ingredients']}] (S - n/a - n/a - [2d - 5mg - Oral use])" for d in case["drugs"])
        yield [f"EU-{case['case_id']}", case["latest_date"], ",<BR><BR>".join(reactions), ",<BR><BR>".join(drugs)]


def write_rows(rows, path):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy", "constant_memory": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    elif path.suffix == ".parquet":
        header, *body = rows
        pq.write_table(pa.table(dict(zip(header, zip(*body, strict=True), strict=True))), path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return path


WRITERS = {
    "faers_ascii_2026q2.zip": lambda cases, path: write_quarter(pa.Table.from_pylist(list(cases), REPORT), path),
    "openfda.json": write_json,
    "r2.xml": lambda cases, path: write_r2_reports(map(as_report, cases), path),
    "r3.xml": lambda cases, path: write_r3_messages(map(r3_message, cases), path),
    "table.csv": lambda cases, path: write_rows(table_rows(cases), path),
    "table.xlsx": lambda cases, path: write_rows(table_rows(cases), path),
    "table.parquet": lambda cases, path: write_rows(table_rows(cases), path),
}
"""Each holds the same cases."""

FORMATS = {name: write for name, write in WRITERS.items() if not name.startswith("faers")}
FORMATS["listing.csv"] = lambda cases, path: write_rows(listing_rows(cases), path)
