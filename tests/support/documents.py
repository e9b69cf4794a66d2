"""A small source with one signal, and ways to read what was drafted from it."""

import csv
import io
from datetime import date, timedelta
from itertools import chain

import docx
import pyarrow as pa
import pypdfium2

from pharos.documents.description import Document
from pharos.operations.reports import Reports
from pharos.records.figures import Measures, Reason, Tier, Week
from pharos.records.signal import CurrentSignal, Signal, signal_id
from pharos.screen.scores import score
from tests.support.cases import case, load

MARKUP = '#panic("x") *b* _i_ $x^2$ <b>&amp; {{ 7*7 }} `r` @ref // ] ['
JAPANESE = "投与三日後に突然の視力喪失を認めた。"
REACTIONS = "All spont., cum."


def drug(name, seq=1, role="PS", **fields):
    return {"seq": seq, "role": role, "name": name, "ingredients": name, **fields}


def full_case(case_id="FULL", **changes):
    """Has every field that the forms show."""
    main = {"name": "VEXA", "route": "Oral", "dose_amount": "10", "dose_unit": "MG", "dose_frequency": "QD"}
    fields = {
        "drugs": [
            drug("ASPIRIN", 2, "C"),
            drug("CARDIVEX", dechallenge="Y", rechallenge="D", lot="L-77", application="214000") | main,
            drug("CARDIVEX", dechallenge="U", dose_text="20 mg at night") | {"name": "VEXA"},
        ],
        "terms": "Blindness, Headache",
        "event_date": "2026-03-09",
        "sender_date": "2026-04",
        "age_years": 61.0,
        "sex": "F",
        "weight_kg": 55.5,
        "country": "JP",
        "reporter_country": "JP",
        "reporter": "MD",
        "report_type": "EXP",
        "sender": "ACME",
        "sender_case_id": "JP-ACME-1",
        "serious": True,
        "outcomes": ["DE", "HO"],
        "narrative": JAPANESE,
        "indications": [{"drug_seq": 1, "term": "Hypertension"}],
        "therapies": [{"drug_seq": 1, "start": "2026-03-01", "end": "2026-03-10"}],
    }
    return case(case_id, **fields | changes)


def crowded_case():
    """Sixty drugs, markup, control characters and words that are too long for any box."""
    names = [MARKUP, "X" * 150, *(f"HYDROCHLOROTHIAZIDE\\OLMESARTAN MEDOXOMIL {n}" for n in range(57))]
    others = [drug(name, n + 2, "SS" if n < 12 else "C", route="Oral") for n, name in enumerate(names)]
    narrative = f"{MARKUP}\x00\x0b\n\n{JAPANESE * 20}\n" + "The patient was seen again. " * 400 + "THE END"
    terms = ", ".join(["Blindness", *(f"Acute generalised exanthematous pustulosis {n}" for n in range(30))])
    return full_case("CROWDED", drugs=[drug("CARDIVEX"), *others], terms=terms, narrative=narrative, outcomes=["OT"])


def story(home, extra=()):
    """Loads 12 cases of CARDIVEX and BLINDNESS, and `extra` more, among 600 others. Stores and returns the signal."""
    plain = [case(f"P{n}", "CARDIVEX", "Blindness", "2026-06-02", serious=n < 4 or None) for n in range(10)]
    pair = [full_case(), case("LAW", "CARDIVEX", "Blindness", "2026-06-29", reporter="LW"), *plain, *extra]
    older = [case(f"N{n}", "CARDIVEX", "Nausea", "2025-02-03", serious=False) for n in range(8)]
    others = [case(n, "OTHER", "Blindness" if n < 6 else "Rash") for n in range(600)]
    dataset = load(home, pair + older + others, covers=("2025-01-01", "2026-06-30"))
    margins = {"drug_cases": len(pair) + 8, "reaction_cases": len(pair) + 6, "total_cases": len(pair) + 608}
    counts = pa.Table.from_pylist([{"drug": "CARDIVEX", "reaction": "BLINDNESS", "cases": len(pair), **margins}])
    signal = CurrentSignal(
        id=signal_id("CARDIVEX", "term", "BLINDNESS"),
        source="fda",
        drug="CARDIVEX",
        level="term",
        reaction="BLINDNESS",
        opened_at=home.clock(),
        opened_as="rising",
        changed_at=home.clock(),
        cutoff=dataset.source.cutoff,
        data_cut=dataset.source.data_cut,
        tier=Tier.CRITICAL,
        measures=Measures(**score(dataset, home.settings, counts).to_pylist()[0]),
        terms=["BLINDNESS"],
        serious_cases=5,
        deaths=1,
        reasons=[Reason(code="rise", bearing="for", text="Ten cases came in one week.")],
        weekly=[Week(week=date(2026, 6, 1) - timedelta(weeks=n), cases=10 * (not n), expected=0.2) for n in range(9)],
        countries={"JP": 1},
        onset_days=[8],
        case_ids=[each["case_id"] for each in reversed(pair)],
    )
    home.records.save(Signal.model_validate(signal.model_dump()))
    return signal


def psur_of(home, product, actor, source=None, start=None, end=None):
    return Reports(home, actor).draft("psur", product=product, source=source, since=start, until=end)


def blocks(report, kind):
    parts = Document.model_validate_json(report.content).parts
    return [block for part in parts for block in part.blocks if block.type == kind]


def table(report, column):
    """The rows of the first table that has this column."""
    return next(each.rows for each in blocks(report, "table") if column in each.header)


def under(report, number):
    """All the words of the section whose heading begins so."""
    found, level = [], None
    for block in Document.model_validate_json(report.content).parts[0].blocks:
        if block.type == "heading" and level and block.level <= level:
            break
        if block.type == "heading" and block.text.startswith(f"{number} "):
            level = block.level
        if level:
            found += [*getattr(block, "items", []), *chain(*getattr(block, "rows", [])), getattr(block, "text", "")]
    return " ".join(found)


def complete(work, report, conclusion="The balance is unchanged."):
    """Leaves no gap. `work` is a `Reports`."""
    work.write(report.series, {each.key: conclusion for each in work.sections(report.series) if each.conclusion})
    return work.mark(report.series, "not applicable", "Nothing to report.")


def items(report):
    """A form's boxes by item number; of those that repeat, the first."""
    return {item.label.split(". ")[0]: item for row in reversed(blocks(report, "boxes")) for item in row.items}


def ticked(item):
    return [name for name, on in item.choices if on]


def pdf_pages(pdf):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(pdf)]


def word_text(file):
    document = docx.Document(io.BytesIO(file))
    margins = [part._element for section in document.sections for part in (section.header, section.footer)]
    return " ".join(text for part in (document.element, *margins) for text in part.xpath(".//w:t/text()"))


def company_tabulation(file, start, end, duplicates=()):
    """The seven columns of a PSUR's 6.3 for each class and term, counted from the export's rows."""
    expected = {}
    for row in csv.DictReader(file.read_text().splitlines()):
        kind, serious, received = row["Report Type"], row["Serious"] == "Yes", row["Initial Receipt Date"]
        own, asked = kind == "Spontaneous", kind == "Patient Support Programme" and serious
        if received <= end and (own or asked) and row["Case Number"] not in duplicates:
            now = received >= start
            cells = [own and serious and now, own and serious, own and not serious and now, own and not serious]
            for name in (row["Event SOC"].upper(), row["Event PT"].upper()):
                sums = zip(expected.get(name, [0] * 7), [*cells, own, asked and now, asked], strict=True)
                expected[name] = [before + one for before, one in sums]
    return expected
