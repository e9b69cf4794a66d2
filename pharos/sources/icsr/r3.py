"""E2B(R3), put into R2's shape. A `nullFlavor` stands where the value would, so it reads as missing."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import IO

from pharos.common.resources import ingest_data
from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.sources.faers.layout import layout
from pharos.sources.icsr.elements import Element, elements
from pharos.sources.icsr.hl7 import HL7, attribute, below, bound, children, coded, concept, text
from pharos.sources.icsr.shape import Report

_ICH = "2.16.840.1.113883.3.989.2.1."
_IDS = {f"{_ICH}3.1": "safetyreportid", f"{_ICH}3.2": "worldwideid"}
_STAMP = re.compile(r"(\d{8})(\d{0,6})(?:\.\d+)?([+-]\d{4})?", re.ASCII)
_SINCE = datetime(1995, 1, 1, tzinfo=UTC)
_TRUE = ("true", "1")
# R2 has one place for the seriousness of a reaction, and these codes for it.
_NOT_SERIOUS, _SERIOUS = "2", "4"


def r3_reports(stream: IO[bytes], file: object) -> Iterator[Report]:
    for element in elements(stream, file, f"{HL7}controlActProcess"):
        # lxml frees an element far more slowly while Python holds any part of it, so this is done in a call.
        yield from _reports(element)


def _reports(message: Element) -> Iterator[Report]:
    created = attribute(below(message, "effectiveTime"), "value")
    for subject in children(message, "subject"):
        if (event := below(subject, "investigationEvent")) is not None:
            report = _report(event)
            report["line"], report["revision"] = event.sourceline, _revision(report.get("receiptdate"), created)
            yield report


def _revision(informed: str | None, created: str | None) -> int:
    """By the most recent information (C.1.5), then by creation (C.1.2). A case that has moved on to R3 outranks R2."""
    return 1 << 61 | min(_seconds(informed), 2**31 - 1) << 30 | min(_seconds(created) >> 1, 2**30 - 1)


@lru_cache(maxsize=4096)
def _seconds(stamp: str | None) -> int:
    if match := _STAMP.fullmatch((stamp or "").strip()):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(f"{match[1]}T{match[2]:0<6}{match[3] or 'Z'}")
            return max(0, int((moment - _SINCE).total_seconds()))
    return 0


def _report(event: Element) -> Report:
    patient: Report = {"reaction": [], "drug": []}
    report: Report = {"patient": patient, "primarysource": {}}
    for child in event:
        match str(child.tag).removeprefix(HL7):
            case "id" if name := _IDS.get(child.get("root", "")):
                report[name] = child.get("extension")
                report["companynumb"] = report.get("safetyreportid")
            case "text":
                patient["summary"] = {"narrativeincludeclinical": child.text}
            case "effectiveTime":
                report["receivedate"] = attribute(below(child, "low"), "value") or child.get("value")
            case "availabilityTime":
                report["receiptdate"] = child.get("value")
            case "component" if (assessment := below(child, "adverseEventAssessment")) is not None:
                _assessment(assessment, report)
            case part:
                _administration(part, child, report)
    return report


def _administration(part: str, child: Element, report: Report) -> None:
    """Sections C.1 to C.4."""
    source = report["primarysource"]
    if part == "component":
        code, value = coded(below(child, "observationEvent"))
        if code == "23":
            report["fulfillexpeditecriteria"] = {"true": "1", "false": "2"}.get(attribute(value, "value") or "")
    elif part == "subjectOf2":
        code, value = coded(below(child, "investigationCharacteristic"))
        # C.1.11.1 is 1 for a nullification, and 2 for an amendment.
        if name := {"1": "reporttype", "3": "casenullification"}.get(code or ""):
            report[name] = attribute(value, "code")
    elif part == "reference":
        source["literaturereference"] = source.get("literaturereference") or text(
            below(child, "document/bibliographicDesignationText")
        )
    elif part == "subjectOf1":
        unit = below(child, "controlActEvent/author/assignedEntity/representedOrganization")
        name = text(below(unit, "assignedEntity/representedOrganization/name")) or text(below(unit, "name"))
        report["sender"] = {"senderorganization": name}
    elif part == "outboundRelationship":
        related = below(child, "relatedInvestigation")
        is_primary = "qualification" not in source or attribute(below(child, "priorityNumber"), "value") == "1"
        if coded(related)[0] == "2" and is_primary:
            person = below(related, "subjectOf2/controlActEvent/author/assignedEntity/assignedPerson")
            source["qualification"] = attribute(below(person, "asQualifiedEntity/code"), "code")
            source["reportercountry"] = attribute(below(person, "asLocatedEntity/location/code"), "code")


def _assessment(assessment: Element, report: Report) -> None:
    patient, roles = report["patient"], {}
    for component in children(assessment, "component"):
        causality = below(component, "causalityAssessment")
        code, value = coded(causality)
        if code == "20":
            roles[_key(below(causality, "subject2/productUseReference/id"))] = attribute(value, "code")
    # A parent's own history lies deeper, under the patient, and is not read.
    role = below(assessment, "subject1/primaryRole")
    person = below(role, "player1")
    patient["patientsex"] = attribute(below(person, "administrativeGenderCode"), "code")
    patient["patientbirthdate"] = attribute(below(person, "birthTime"), "value")
    patient["patientdeath"] = {"patientdeathdate": attribute(below(person, "deceasedTime"), "value")}
    for subject in children(role, "subjectOf1"):
        report["primarysource"]["observestudytype"] = attribute(below(subject, "researchStudy/code"), "code")
    for subject in children(role, "subjectOf2"):
        for entry in subject:
            code, value = coded(entry)
            if entry.tag == f"{HL7}observation":
                _observation(code, value, entry, report)
            elif code == "4":
                for component in children(entry, "component"):
                    given = below(component, "substanceAdministration")
                    role_given = {"drugcharacterization": roles.get(_key(below(given, "id")))}
                    patient["drug"] += [course | role_given for course in _courses(given)]
            elif code in ("1", "3"):
                name = "patientmedicalhistorytext" if code == "1" else "resultstestsprocedures"
                found = (_finding(below(each, "observation")) for each in children(entry, "component"))
                patient[name] = "; ".join(filter(None, found))


def _key(identifier: Element | None) -> tuple[str, str | None]:
    return (attribute(identifier, "root") or "").lower(), attribute(identifier, "extension")


def _finding(observation: Element | None) -> str | None:
    """An item of history, or a test and its result."""
    code, value = coded(observation)
    if code in ("11", "18"):
        return text(value)
    amount = below(value, "center") if below(value, "center") is not None else value
    parts = (concept(below(observation, "code")), text(value), attribute(amount, "value"), attribute(amount, "unit"))
    return " ".join(filter(None, parts))


def _observation(code: str | None, value: Element | None, observation: Element, report: Report) -> None:
    patient = report["patient"]
    if code == "29":
        patient["reaction"].append(_reaction(observation, value, report))
    elif code == "3":
        patient["patientonsetage"], patient["patientonsetageunit"] = attribute(value, "value"), attribute(value, "unit")
    elif code == "4":
        patient["patientagegroup"] = attribute(value, "code")
    elif code == "7":
        with suppress(ValueError, KeyError):
            factor = layout().kilograms_per_unit[(attribute(value, "unit") or "kg").upper().replace("[LB_AV]", "LB")]
            patient["patientweight"] = str(float(attribute(value, "value") or "") * factor)


def _reaction(observation: Element, meddra: Element | None, report: Report) -> Report:
    onset = bound(below(observation, "effectiveTime"), "low")
    reaction = {"reactionmeddrallt": concept(meddra), "reactionstartdate": onset}
    if not report.get("occurcountry"):
        report["occurcountry"] = attribute(below(observation, "location/locatedEntity/locatedPlace/code"), "code")
    seriousness = ingest_data("e2b")["r3_seriousness"]
    for value in observation.iter(f"{HL7}value"):
        if value is meddra or (value.get("nullFlavor") and "termhighlighted" in reaction):
            continue
        code, _ = coded(value.getparent())
        if code in seriousness:
            # NI, which is no information anywhere else, is how R3 says that a criterion is not met.
            report["serious"] = "2"
            reaction.setdefault("termhighlighted", _NOT_SERIOUS)
            if value.get("value") in _TRUE:
                report[seriousness[code]], reaction["termhighlighted"] = "1", _SERIOUS
        elif code == "27":
            reaction["reactionoutcome"] = value.get("code")
        elif code == "30":
            reaction["primarysourcereaction"] = value.text
    return reaction


def _courses(given: Element | None) -> list[Report]:
    """The drug once for each of its dosages, as R2 has it."""
    product = below(given, "consumable/instanceOfKind/kindOfProduct")
    substances = [below(each, "ingredientSubstance") for each in children(product, "ingredient")]
    name, ingredients = _name(product), INGREDIENT_SEPARATOR.join(filter(None, map(_name, substances)))
    # A code is stored only for want of any name, since as an ingredient it would hide the product's.
    codes = [] if name or ingredients else [attribute(below(each, "code"), "code") for each in (product, *substances)]
    drug: Report = {
        "medicinalproduct": name or (codes[0] if codes else None),
        "activesubstance": {"activesubstancename": ingredients or INGREDIENT_SEPARATOR.join(filter(None, codes[1:]))},
        "coded": "1" if any(codes) else None,
        "drugauthorizationnumb": attribute(below(product, "asManufacturedProduct/subjectOf/approval/id"), "extension"),
    }
    dosages = []
    for relation in children(given, "outboundRelationship2"):
        if (dosage := below(relation, "substanceAdministration")) is not None:
            dosages.append(_dosage(dosage))
        elif (found := coded(below(relation, "observation")))[0] == "31" and drug.get(
            "drugrecurreadministration"
        ) != "1":
            drug["drugrecurreadministration"] = attribute(found[1], "code")
    for relation in children(given, "inboundRelationship"):
        code, value = coded(relation[0] if len(relation) else None)
        if relation.get("typeCode") == "CAUS":
            drug["actiondrug"] = code
        elif code == "19":
            drug.setdefault("drugindication", concept(value))
    return [drug | dosage for dosage in dosages] or [drug]


def _name(thing: Element | None) -> str | None:
    return (text(below(thing, "name")) or "").strip() or attribute(below(thing, "code"), "displayName")


def _dosage(dosage: Element) -> Report:
    time, route, dose = below(dosage, "effectiveTime"), below(dosage, "routeCode"), below(dosage, "doseQuantity")
    product = below(dosage, "consumable/instanceOfKind")
    return {
        "drugdosagetext": text(below(dosage, "text")),
        "drugstartdate": bound(time, "low"),
        "drugenddate": bound(time, "high"),
        "drugadministrationroute": text(below(route, "originalText")) or concept(route),
        "drugstructuredosagenumb": attribute(dose, "value"),
        "drugstructuredosageunit": attribute(dose, "unit"),
        "drugbatchnumb": text(below(product, "productInstanceInstance/lotNumberText")),
        "drugdosageform": concept(below(product, "kindOfProduct/formCode")),
    }
