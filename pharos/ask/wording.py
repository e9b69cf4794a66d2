"""Each tool's result in plain lines. With no model, these are the answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from pharos.common.wording import counted, number
from pharos.records.evidence import Listedness

Data = Mapping[str, Any]
BRAND_ALONE = "To count only the reports that name the brand, write “alone” after it."


def count(data: Data) -> str:
    return _block(data, counted(data["cases"], "case"), [])


def screen(data: Data, order: str) -> str:
    rows, noun = data["rows"], "reaction" if data["drug"] else "drug"
    first = f"The {len(rows)} {'most reported' if order == 'cases' else 'strongest'} of {counted(data['pairs'], noun)}"
    first += " with 3 cases or more" * (order != "cases")
    lines = [f"{row[noun]}: {_figures(row)}, tier {row['tier']}" for row in rows]
    return _block(data, first if len(rows) != 1 else "Disproportionality", lines)


def series(data: Data) -> str:
    lines = [f"{period}: {cases:,}" for period, cases in data["cases"].items()]
    return _block(data, f"Cases in each {data['by']} that has any", lines or ["None."])


def declined(unused: Sequence[str], link: str) -> str:
    why = f"it would leave out “{'”, “'.join(unused)}”" if unused else "it names no drug, reaction, signal or case"
    return (
        f"Ask does not answer this, since {why}. Set the filters yourself in Explore: {link}\n"
        "Ask takes one drug and one reaction that the data has, as in “fatal cases of pneumonia with rituximab in "
        "2025”, “rituximab and pneumonia by month” or “Which signals are open?”"
    )


def signals(data: Data) -> str:
    lines = []
    for row in data["rows"]:
        state = row["state"] + ", paged" * row["paged"]
        lines.append(f"{row['id']} {row['drug']} and {row['reaction']}: {row['tier']}, {state}; {_figures(row)}")
        related = row["related"] and f"Reported with these cases: {', '.join(row['related'][:10])}."
        lines += [f"  {reason}" for reason in filter(None, (related, row["held_back"], *row["reasons"]))]
    none = "None is stored. Signals are opened by `pharos run`, and only for watched products."
    return _block(
        data, f"{'Open signals' if data['open_only'] else 'Signals'} that match: {data['signals']:,}", lines or [none]
    )


def label(drug: str, reaction: str, listing: Listedness | None) -> str:
    if not listing:
        return f"Label: unknown, since none is stored for {drug}. `pharos fetch labels` gets one."
    quote = listing.sentence and f"{listing.section}: “{listing.sentence}”"
    return "\n  ".join(
        filter(None, (f"Label of {drug}, {reaction}: {listing.status}", listing.label, quote, listing.note))
    )


def literature(rows: Sequence[Data]) -> str:
    lines = []
    for row in rows:
        lines.append(f"Literature on {row['drug']} and {row['reaction']}. {row['summary']}")
        for article in row["articles"]:
            pmid = article["pmid"]
            marks = ["RETRACTED"] * article["retracted"] + ["no sentence on the pair"] * ("sentence" not in article)
            lines.append(f"  {', '.join([f'PMID {pmid}', *marks])}: {article.get('sentence', article['title'])}")
    return "\n".join(lines) or "Literature: not searched. PubMed is searched for signals, and none matches."


def cases(rows: Sequence[Data], notes: Sequence[str], newest: bool) -> str:
    lines = [f"The newest {len(rows)}:"] * newest
    for case in rows:
        patient = ", ".join(filter(None, (case["sex"], case["age_group"], *case["outcomes"])))
        parts = (patient, ", ".join(case["suspect_drugs"]), ", ".join(case["terms"]))
        lines.append(f"Case {case['case_id']}: {'; '.join(filter(None, parts))}")
        lines += [f"  {case['narrative']}"] if case["narrative"] else []
    return "\n".join([*lines, *notes])


def _figures(row: Data) -> str:
    text = counted(row["cases"], "case")
    if row["prr"] is not None:
        text += f", PRR {number(row['prr'])}"
    if None not in (row.get("prr_low"), row.get("prr_high")):
        text += f" (95% CI {number(row['prr_low'])} to {number(row['prr_high'])})"
    return text


def _block(data: Data, heading: str, lines: Sequence[str]) -> str:
    cutoff = f", to {data['cutoff']}" if data["cutoff"] else ""
    return "\n  ".join([f"{heading} (source {data['source']}{cutoff})", *lines, *data["notes"]])
