"""What the codes in a case mean."""

SEXES = {"F": "female", "M": "male"}
AGE_GROUPS = {"child": "under 18", "adult": "18 to 64", "elderly": "65 and over"}
REPORTERS = {"MD": "physician", "PH": "pharmacist", "HP": "other health professional", "LW": "lawyer", "CN": "consumer"}
PROFESSIONALS = ("MD", "PH", "HP")
OUTCOMES = {
    "DE": "death",
    "LT": "life-threatening",
    "HO": "hospitalisation",
    "DS": "disability",
    "CA": "congenital anomaly",
    "RI": "required intervention",
    "OT": "other serious",
}
DEATH_TERMS = frozenset(
    {
        *("DEATH", "DEATH NOS", "DIED", "FOUND DEAD", "UNKNOWN CAUSE OF DEATH", "ACCIDENTAL DEATH", "BRAIN DEATH"),
        *("CARDIAC DEATH", "SUDDEN DEATH", "SUDDEN CARDIAC DEATH", "SUDDEN INFANT DEATH SYNDROME"),
        *("SUDDEN UNEXPLAINED DEATH IN EPILEPSY", "COMPLETED SUICIDE", "ASSISTED SUICIDE", "EUTHANASIA"),
    }
)
"""Terms that say that the patient died. A foetal or neonatal death is not one: the patient may be the mother."""
