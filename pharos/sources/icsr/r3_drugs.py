"""A drug of E2B(R3), section G, put into R2's shape."""

from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.sources.icsr.elements import Element
from pharos.sources.icsr.hl7 import attribute, below, bound, children, coded, concept, text
from pharos.sources.icsr.shape import Report


def courses(given: Element | None) -> list[Report]:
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
