"""Whether a drug that is reported alongside the product explains a signal better."""

from collections import Counter
from collections.abc import Sequence

from pharos.agents.analyst.details import Details
from pharos.common.wording import commonest, figure
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SPELLING_SEPARATOR
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.figures import Measures, Reason
from pharos.store.dataset import Dataset

_FEW = 3
_RAISED = 2


def companions(cases: Sequence[Details], product: AnyOf) -> list[tuple[str, int]]:
    """The other drugs in the cases, most frequent first."""
    drugs = Counter(drug for case in cases for drug in case.all_drugs)
    spelt = (value.replace(SPELLING_SEPARATOR, INGREDIENT_SEPARATOR) for value in product.values)
    own = {part for value in spelt for part in value.split(INGREDIENT_SEPARATOR)}
    return commonest({drug: number for drug, number in drugs.items() if number >= _FEW and drug not in own})


def co_drug_reasons(
    dataset: Dataset, among: Selection, product: AnyOf, reaction: AnyOf, drug: str, m: Measures
) -> list[Reason]:
    """For a drug that most of the cases have. It explains them if the reaction follows it rather than the product."""
    given = among.where(AnyOf("all_drugs", [drug]))
    exposed, together, with_reaction, both = (
        dataset.total(given.where(*each)) for each in ((), (product,), (reaction,), (product, reaction))
    )
    usual = (m.reaction_cases - m.cases + 0.5) / (m.total_cases - m.drug_cases + 1)
    theirs, ours = with_reaction - both, m.cases - both
    their_ratio = theirs / max(exposed - together, 1) / usual
    our_ratio = ours / max(m.drug_cases - together, 1) / usual
    if theirs < _FEW or their_ratio < _RAISED or (ours >= _FEW and our_ratio >= _RAISED):
        return []
    return [
        Reason(
            code="co_drug",
            bearing="against",
            text=f"{drug} may explain it better. It is in {both:,} of the {m.cases:,} cases, and has the "
            f"reaction in {theirs:,} cases without this product ({figure(their_ratio)} times the usual share).",
            figures={"drug": drug, "cases": both, "of": m.cases, "alone": theirs, "ratio": their_ratio},
        )
    ]
