"""A methods paragraph for a paper: the data cut, the funnel, and how each figure was reached."""

from importlib.metadata import version
from typing import NamedTuple

import pyarrow as pa

from pharos.common.countries import country_name
from pharos.common.wording import counted
from pharos.records.cases.codes import AGE_GROUPS, OUTCOMES, REPORTERS, SEXES
from pharos.records.cases.names import tidy
from pharos.screen.caveats import notes
from pharos.screen.filtering import select
from pharos.screen.names import BRAND_ALONE, Names, counted_as
from pharos.screen.request import Request
from pharos.screen.scores import prior_used
from pharos.settings import Settings
from pharos.statistics.prior import MAX_SHAPE
from pharos.store.dataset import Dataset

_DATABASES = {
    "fda": "the FDA Adverse Event Reporting System (FAERS)",
    "vaers": "the Vaccine Adverse Event Reporting System (VAERS)",
}
_ROLES = {
    "suspect": "a primary suspect, secondary suspect or interacting drug",
    "primary": "the primary suspect",
    "any": "reported in any role",
}


class Flow(NamedTuple):
    """From all the reports that a source was given to the cases that are counted."""

    reports: int
    set_aside: int
    # Earlier versions, and deleted cases.
    superseded: int
    cases: int
    incomplete: int
    complete: int


def flow_of(dataset: Dataset) -> Flow:
    source = dataset.source
    reports, set_aside = (sum(getattr(each, name) for each in source.extracts) for name in ("reports", "set_aside"))
    superseded, complete = reports - set_aside - source.cases, dataset.total(dataset.everything, keep=True)
    return Flow(reports, set_aside, superseded, source.cases, source.incomplete_cases, complete)


def methods(dataset: Dataset, settings: Settings, request: Request, table: pa.Table) -> str:
    """`table` is what `screen` gave for this request."""
    names = Names(dataset, settings, request)
    names.drugs([*request.drugs, *request.comparators])
    sentences = [
        *_data(dataset, request),
        *_studied(request),
        *map(counted_as, names.counted_as, names.counted_as.values()),
        *_counting(request, table),
        *(_measures(settings, request, table) if table["expected"].null_count < len(table) else ()),
        *(note for note in notes(table) if note != BRAND_ALONE),
        "Disproportionate reporting suggests a hypothesis; it shows neither causation nor incidence.",
        f"The analysis used PHAROS {version('pharos')} (data cut {dataset.source.data_cut}).",
    ]
    return " ".join(dict.fromkeys(sentences))


def _data(dataset: Dataset, request: Request) -> list[str]:
    source = dataset.source
    reports, set_aside, superseded, cases, incomplete, complete = flow_of(dataset)
    name = _DATABASES.get(source.id, f"the source “{source.id}”")
    periods = " and ".join(f"{period.start} to {period.end}" for period in source.coverage) or "no stated period"
    found = [
        f"We analysed {reports:,} reports from {name}, covering {periods}.",
        f"Of these, {set_aside:,} could not be read, and {superseded:,} were earlier versions "
        f"of a case or had been deleted, which left {cases:,} cases, each in its latest version.",
        f"After {incomplete:,} without a drug or a reaction were excluded, {complete:,} remained.",
        "Cases that shared a case number, or matched probabilistically on patient, dates, drugs and reactions, were "
        "taken for one patient, of whom a fatal case or else the most complete one was kept."
        if request.deduplicate
        else "Possible duplicates under different case numbers were not removed.",
    ]
    if limits := _filters(request):
        kept = dataset.total(select(dataset, request).cases, keep=True)
        found.append(f"The analysis, background included, was restricted to the {kept:,} cases {'; '.join(limits)}.")
    return found


def _studied(request: Request) -> list[str]:
    named = {"drug": request.drugs, "reaction": request.reactions}
    return [
        f"The {noun}{'s studied were' if names[1:] else ' studied was'} {'; '.join(map(tidy, names))}."
        for noun, names in named.items()
        if names
    ]


def _filters(request: Request) -> list[str]:
    bounds = {
        "first received on or after {}": request.since,
        "first received on or before {}": request.until,
        "aged at least {:g} years": request.min_age,
        "aged at most {:g} years": request.max_age,
    }
    choices = {
        "from {}": [country_name(code) for code in request.countries],
        "in {} patients": [SEXES[code] for code in request.sexes],
        "in patients aged {}": [AGE_GROUPS[code] for code in request.age_groups],
        "reported by a {}": [REPORTERS[code] for code in request.reporters],
        "in which a drug was given for {}": [name.upper() for name in request.indications],
        "that were {}": [] if request.serious is None else ["serious" if request.serious else "not serious"],
        "with the outcome {}": [OUTCOMES[code] for code in request.outcomes],
    }
    found = [text.format(bound) for text, bound in bounds.items() if bound is not None]
    return found + [text.format(" or ".join(names)) for text, names in choices.items() if names]


def _counting(request: Request, table: pa.Table) -> list[str]:
    unit = "group of terms" if request.groups else "preferred term"
    others = f"those with {' or '.join(request.comparators)}" if request.comparators else "all cases"
    least = f" with at least {request.fewest_cases:,} cases" if request.fewest_cases > 1 else ""
    return [
        f"A drug was counted where it was {_ROLES[request.role]}, and a case once for each drug and {unit}.",
        *["A brand was counted only where it was reported by name."] * request.brand_only,
        f"Each drug's cases were compared with {others} that lacked it.",
        f"We report {counted(len(table), 'combination')}{least}.",
    ]


def _measures(settings: Settings, request: Request, table: pa.Table) -> list[str]:
    if request.together_with:
        return [
            f"Interaction with {' or '.join(request.together_with)}, reported in any role, was measured by the "
            "shrunk observed-to-expected ratio omega, with its 95% credibility interval (Norén et al. 2008)."
        ]
    found = [
        "We calculated the proportional reporting ratio (Evans et al. 2001) and the reporting odds ratio (van "
        "Puijenbroek et al. 2002) with 95% confidence intervals, adding 0.5 to each cell where an empty one left a "
        "ratio or its interval undefined; chi-square with Yates's correction; and the information component with its "
        "95% credibility interval from the gamma distribution (Norén et al. 2013)."
    ]
    if prior := prior_used(table):
        cells = "all drug-term cells" if settings.statistics.empty_cells else "the reported pairs (zero-truncated)"
        origin = f"fitted by maximum likelihood to {cells}, with shapes of at most {MAX_SHAPE}"
        strata = "summed over strata of age group, sex and year of receipt" if request.stratify else "not stratified"
        found.append(
            "The empirical Bayes geometric mean and its 5th and 95th percentiles (DuMouchel 1999) used a two-gamma "
            f"prior {'fixed in advance' if settings.statistics.prior else origin} (α1 = {prior.alpha1:.4g}, β1 = "
            f"{prior.beta1:.4g}, α2 = {prior.alpha2:.4g}, β2 = {prior.beta2:.4g}, p = {prior.p:.4g}); its expected "
            f"counts were {strata}."
        )
    if request.fisher:
        found.append(
            "P-values are from the one-sided Fisher exact test, and q-values control the false-discovery rate over "
            "all screened pairs, whatever their counts (Benjamini and Hochberg 1995)."
        )
    if request.adjusts:
        drugs = f" and co-reported {', then '.join(request.adjust_for)}" if request.adjust_for else ""
        found.append(
            f"The adjusted odds ratio is the Mantel-Haenszel estimate over strata of age group, sex{drugs}, with "
            "unknown values as strata of their own and the interval of Robins, Breslow and Greenland (1986)."
        )
    return found
