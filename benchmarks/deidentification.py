"""What de-identification keeps and leaves in real VAERS narratives, and how many planted identifiers it removes.

VAERS has few names, so those are Faker's, in model-written sentences. One counts as removed only if none of its
words is left.
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from faker import Faker

from benchmarks.narratives import dictionaries, examples, labelled_reports
from pharos.evidence.deidentify import identifiers
from pharos.evidence.narratives.extraction import Extractor

_LOCALES = ["en_US", "en_GB", "en_IN", "en_CA", "de_DE", "fr_FR", "es_MX"]
_DATES = ["%d-%b-%Y", "%m/%d/%Y", "%Y-%m-%d", "%B %d, %Y", "%d %B %Y", "%d%b%Y", "%d.%m.%y", "%b-%Y", "%Y%m%d"]
_KINDS: dict[str, tuple[Callable[[Faker], str], list[str]]] = {
    "name": (
        lambda fake: fake.random_element(
            [fake.first_name(), fake.last_name(), f"{fake.first_name()} {fake.last_name()}"]
        ),
        [
            "{} developed a rash.",
            "She was seen by Dr. {} that day.",
            "Her daughter, {}, called.",
            "We spoke to {} again.",
        ],
    ),
    "place": (
        lambda fake: fake.random_element([fake.city(), fake.street_address().replace("\n", ", "), fake.postcode()]),
        ["The patient lives at {} with family.", "He was taken to a clinic in {} by ambulance.", "Address: {}."],
    ),
    "contact": (
        lambda fake: fake.random_element([fake.phone_number(), fake.email(), fake.url(), fake.ipv4()]),
        ["The reporter can be reached at {} for follow-up.", "Contact: {}."],
    ),
    "number": (
        lambda fake: fake.random_element([fake.ssn(), fake.bothify("??-#######").upper(), fake.numerify("########")]),
        ["MRN {} was checked.", "The chart ({}) shows no allergy.", "Insurance number: {}."],
    ),
    "date": (
        lambda fake: fake.date_between_dates(date(1940, 1, 1), date(2026, 1, 1)).strftime(fake.random_element(_DATES)),
        ["On {} the dose was raised.", "Treatment ended {}.", "Date of birth: {}."],
    ),
}


def planted(each: int, seed: int) -> Iterator[tuple[str, str, str, str]]:
    """The kind, and the text before, of and after an identifier."""
    Faker.seed(seed)
    fakers = [Faker(locale) for locale in _LOCALES]
    for kind, (make, frames) in _KINDS.items():
        for number in range(each):
            fake = fakers[number % len(fakers)]
            before, after = fake.random_element(frames).split("{}")
            yield kind, before, make(fake), after


def removed(text: str, extractor: Extractor | None) -> set[int]:
    return {at for found in identifiers(text, extractor) for at in range(found.start, found.end)}


def recall(each: int, seed: int, extractor: Extractor | None, case: Callable[[str], str] = str) -> dict[str, float]:
    found = Counter[str]()
    for kind, *parts in planted(each, seed):
        before, value, after = map(case, parts)
        gone = removed(before + value + after, extractor)
        found[kind] += all(len(before) + letter.start() in gone for letter in re.finditer(r"\w", value))
    return {kind: found[kind] / each for kind in _KINDS}


def left_by_role(data: Path) -> dict[str, tuple[int, int]]:
    """For the strings labelled keep and remove: how many are left in their narratives, and of how many."""
    left, totals = Counter[str](), Counter[str]()
    for label, report in labelled_reports(data, "vaers_words.csv"):
        text = " ".join(report["SYMPTOM_TEXT"].split())
        gone = removed(text, None)
        places = re.finditer(re.escape(" ".join(label["text"].split())), text)
        left[label["role"]] += any(gone.isdisjoint(range(*place.span())) for place in places)
        totals[label["role"]] += 1
    return {role: (left[role], totals[role]) for role in sorted(totals)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds narratives/, vocab/ and folders of <year>VAERSData.zip")
    parser.add_argument("--each", type=int, default=700, help="identifiers of each kind")
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    for role, (left, total) in left_by_role(arguments.data).items():
        print(f"VAERS: left of those to {role}: {left} of {total}")
    names = dictionaries(arguments.data / "vocab")
    extractor = Extractor({drug: drug for drug in names["drug"]}, names["reaction"])
    for name, case in (("as written", str), ("upper case", str.upper), ("lower case", str.lower)):
        lost = Counter[bool]()
        for text, _ in examples(arguments.data / "narratives/phee_dev.jsonl", "held-out"):
            gone = removed(case(text), extractor)
            lost.update(word.start() in gone for word in re.finditer(r"\w+", case(text)))
        shares = recall(arguments.each, arguments.seed, extractor, case)
        print(
            f"{name}:",
            *(f"{k} {v:.3f}" for k, v in shares.items()),
            f"| other words lost {lost[True] / lost.total():.3f}",
        )


if __name__ == "__main__":
    main()
