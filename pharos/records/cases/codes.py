"""What the codes in a case mean."""

SEXES = {"F": "female", "M": "male"}
AGE_GROUPS = {"child": "under 18", "adult": "18 to 64", "elderly": "65 and over"}
REPORTERS = {"MD": "physician", "PH": "pharmacist", "HP": "other health professional", "LW": "lawyer", "CN": "consumer"}
OUTCOMES = {
    "DE": "death",
    "LT": "life-threatening",
    "HO": "hospitalisation",
    "DS": "disability",
    "CA": "congenital anomaly",
    "RI": "required intervention",
    "OT": "other serious",
}
