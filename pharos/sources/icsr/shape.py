"""A report as nested dictionaries under E2B(R2)'s element names, which are also openFDA's."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from pharos.common.resources import ingest_data
from pharos.records.cases.schema import INGREDIENT_SEPARATOR

Report = dict[str, Any]


def _block(texts: str, **blocks: pa.DataType) -> pa.StructType:
    return pa.struct(dict.fromkeys(texts.split(), pa.string()) | blocks)


_DRUG = _block(
    """drugcharacterization medicinalproduct drugbatchnumb drugauthorizationnumb drugstructuredosagenumb
    drugstructuredosageunit drugcumulativedosagenumb drugcumulativedosageunit drugdosagetext drugdosageform
    drugadministrationroute drugindication drugstartdate drugenddate drugtreatmentduration drugtreatmentdurationunit
    actiondrug drugadditional drugrecurreadministration""",
    activesubstance=_block("activesubstancename"),
    # Not R2's: an R3 drug has a code and no name.
    coded=pa.string(),
)
_REACTION = _block(
    "reactionmeddrapt reactionmeddrallt primarysourcereaction reactionoutcome reactionstartdate termhighlighted"
)
SHAPE = _block(
    f"""safetyreportid safetyreportversion @case_number casenullification receivedate receiptdate serious companynumb
    authoritynumb primarysourcecountry occurcountry reporttype fulfillexpeditecriteria
    {" ".join(ingest_data("e2b")["seriousness"])}""",
    primarysource=_block("qualification reportercountry literaturereference observestudytype"),
    sender=_block("senderorganization"),
    reportduplicate=_block("duplicatesource duplicatenumb"),
    patient=_block(
        """patientonsetage patientonsetageunit patientbirthdate patientagegroup patientsex patientweight
        patientmedicalhistorytext resultstestsprocedures""",
        patientdeath=_block("patientdeathdate"),
        summary=_block("narrativeincludeclinical"),
        reaction=pa.list_(_REACTION),
        drug=pa.list_(_DRUG),
    ),
    # These are not R2's. R3 has no version number, and brings a revision of its own.
    line=pa.int64(),
    revision=pa.int64(),
    worldwideid=pa.string(),
)


def as_arrays(reports: Iterator[Report]) -> Iterator[pa.StructArray]:
    # A few at a time stay in the processor's cache.
    while batch := list(islice(reports, 128)):
        try:
            array = pa.array(batch, SHAPE)
        except (pa.ArrowException, ValueError, TypeError):
            array = pa.array([_conformed(report, SHAPE) for report in batch], SHAPE)
        yield array


def _conformed(value: Any, shape: pa.DataType) -> Any:
    """For JSON that has one block where there may be several, several where there is usually one, or odd values."""
    if isinstance(shape, pa.ListType):
        items = value if isinstance(value, list) else [value]
        return [_conformed(item, shape.value_type) for item in items if isinstance(item, dict)]
    if isinstance(value, list):
        if shape == _DRUG.field("activesubstance").type:
            names = (each["activesubstancename"] for each in _conformed(value, pa.list_(shape)))
            return {"activesubstancename": INGREDIENT_SEPARATOR.join(filter(None, names))}
        value = value[0] if value else None
    if isinstance(shape, pa.StructType):
        return {f.name: _conformed(value.get(f.name), f.type) for f in shape} if isinstance(value, dict) else None
    if isinstance(value, bool):
        return "1" if value else "2"
    return (
        value.encode(errors="replace").decode() if isinstance(value, str) else value if isinstance(value, int) else None
    )
