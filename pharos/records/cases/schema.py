"""The case model: one row for each version of a case.

Codes are FAERS's, whatever the source. Text that is missing is null, never empty. A clinical date may be partial,
so it is ISO text: `2024`, `2024-03` or `2024-03-09`.
"""

import pyarrow as pa

_TEXT = pa.string()
_TEXTS = pa.list_(_TEXT)

DRUG = pa.struct(
    {
        "seq": pa.int32(),  # Repeats when a drug has several doses.
        "role": _TEXT,  # PS, SS, I, and S where the source ranks none: suspect. C: concomitant. DN: not given.
        "name": _TEXT,
        "ingredients": _TEXT,  # Joined by a backslash.
        "route": _TEXT,
        "dose_text": _TEXT,
        "dose_amount": _TEXT,
        "dose_unit": _TEXT,
        "dose_form": _TEXT,
        "dose_frequency": _TEXT,
        "cumulative_dose": _TEXT,
        "cumulative_dose_unit": _TEXT,
        "action": _TEXT,  # What was done with the drug, in words.
        "dechallenge": _TEXT,  # Y, N, U (unknown), D (does not apply).
        "rechallenge": _TEXT,
        "lot": _TEXT,
        "expiry": _TEXT,
        "application": _TEXT,  # NDA, ANDA or BLA number.
    }
)
REACTION = pa.struct(
    {
        "term": _TEXT,  # A MedDRA name or, where the source gives no name, its code.
        "outcome": _TEXT,  # recovered, recovering, not recovered, recovered with sequelae, fatal, unknown.
        "recurred": pa.bool_(),  # On rechallenge.
        # Of this event, not of its case. Null where the source does not say.
        "serious": pa.bool_(),
        "listed": pa.bool_(),  # In the company's reference safety information, as the case itself records it.
        "related": pa.bool_(),  # The company does not rule out that its product caused it.
        "organ_class": _TEXT,  # As the case itself records it.
    }
)
INDICATION = pa.struct({"drug_seq": pa.int32(), "term": _TEXT})
THERAPY = pa.struct({"drug_seq": pa.int32(), "start": _TEXT, "end": _TEXT, "duration": _TEXT, "duration_unit": _TEXT})

REPORT = pa.schema(
    {
        "case_id": _TEXT,
        "report_id": _TEXT,
        "version": pa.int32(),
        "revision": pa.int64(),  # Decides between versions: see `pharos.records.cases.revision`.
        "withdrawn": pa.bool_(),  # A tombstone, for a deleted or nullified case.
        "report_date": pa.date32(),  # First receipt.
        "latest_date": pa.date32(),  # Receipt of this version.
        "event_date": _TEXT,
        "death_date": _TEXT,
        "sender_date": _TEXT,  # When the sender first had this version's information.
        "report_type": _TEXT,  # EXP, PER, DIR, 5DAY, 30DAY.
        "report_kind": _TEXT,  # spontaneous, solicited, trial, other.
        "sender": _TEXT,
        "sender_case_id": _TEXT,  # The company's own case number.
        "authority_case_id": _TEXT,
        "literature": _TEXT,
        "reporter": _TEXT,  # MD, PH, HP (other health professional), LW (lawyer), CN (consumer).
        "reporter_country": _TEXT,
        "country": _TEXT,  # Where it happened, else the reporter's. ISO alpha-2, or EU.
        "report_sources": _TEXTS,  # FGN, SDY, LIT, CSM, HP, UF, CR, DT, OTH.
        "age_years": pa.float64(),
        "age_in_decades": pa.bool_(),  # True if the source gives only the decade, and otherwise null.
        "age_group": _TEXT,  # child (under 18), adult, elderly (65 and over).
        "sex": _TEXT,  # F, M.
        "weight_kg": pa.float64(),
        "serious": pa.bool_(),  # Null where the source does not say.
        "outcomes": _TEXTS,  # DE, LT, HO, DS, CA, RI, OT.
        "narrative": _TEXT,
        "history": _TEXT,
        "tests": _TEXT,
        "drugs": pa.list_(DRUG),
        "reactions": pa.list_(REACTION),
        "indications": pa.list_(INDICATION),
        "therapies": pa.list_(THERAPY),
    }
)
"""What a reader gives."""

DERIVED = pa.schema(
    {
        "extract": _TEXT,  # The fingerprint of the extract that brought it.
        "complete": pa.bool_(),  # Has a drug and a reaction, and so is in the margins.
        # Flat lists without repeats, for counting. A drug is its ingredients or, where none is given, its name.
        "suspect_drugs": _TEXTS,
        "primary_drugs": _TEXTS,
        "all_drugs": _TEXTS,
        "spellings": _TEXTS,  # Each suspect drug's name and ingredients, with a tab between.
        "terms": _TEXTS,
    }
)

CASE = pa.schema([*REPORT, *DERIVED])
"""What an engine stores and returns."""

LOG = pa.schema({"position": pa.int32(), "replaced_at": pa.int32()})
"""Given only when asked for: the position that brought a version, and the one that replaced it, if any has."""

SUSPECT_ROLES = ("PS", "SS", "S", "I")
INGREDIENT_SEPARATOR = "\\"
SPELLING_SEPARATOR = "\t"
