"""Whether a drug that is reported alongside the product explains a pair better."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import pyarrow as pa

from pharos.agents.analyst.facts import FactsByRow
from pharos.agents.analyst.pairs import Pair
from pharos.common.wording import commonest, figure
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SPELLING_SEPARATOR
from pharos.records.cases.selection import AnyOf, Selection, Sets
from pharos.records.figures import Reason

_FEW = 3
_RAISED = 2


def companions(pair: Pair, facts: FactsByRow) -> list[tuple[str, int]]:
    """The other drugs in the pair's cases, most frequent first."""
    drugs = Counter(drug for row in pair.rows.tolist() for drug in facts[row].drugs)
    spelt = (
        value.replace(SPELLING_SEPARATOR, INGREDIENT_SEPARATOR)
        for value in pair.product.portfolio.names[pair.product.name].values
    )
    own = {part for value in spelt for part in value.split(INGREDIENT_SEPARATOR)}
    return commonest({drug: number for drug, number in drugs.items() if number >= _FEW and drug not in own})


def co_drug_reasons(
    count: Callable[..., pa.Table], selection: Selection, alongside: Mapping[Pair, Sequence[tuple[str, int]]]
) -> dict[Pair, Reason]:
    """One does if it is in most of the cases, and the reaction follows it rather than the product.

    `count` is as `Dataset.count`.
    """
    suspects = {
        pair: (drug, both)
        for pair, others in alongside.items()
        for drug, both in others[:1]
        if 2 * both > len(pair.rows) and pair.reaction.level in ("term", "group")
    }
    if not suspects:
        return {}
    drugs = Sets("drug", {drug: AnyOf("all_drugs", [drug]) for drug, _ in suspects.values()})
    reactions = Sets("other", {str(pair.number): AnyOf("terms", pair.terms) for pair in suspects})
    products = Sets("other", {pair.product.name: pair.product.portfolio.names[pair.product.name] for pair in suspects})
    among = selection.where(AnyOf("all_drugs", drugs.members))
    exposed = dict(zip(*count(among, drugs).to_pydict().values(), strict=True))
    with_reaction = _cells(count(among, drugs, reactions), [(d, str(p.number)) for p, (d, _) in suspects.items()])
    with_product = _cells(count(among, drugs, products), [(d, p.product.name) for p, (d, _) in suspects.items()])
    reasons = {}
    for pair, (drug, both) in suspects.items():
        product, background = pair.product, pair.product.background
        usual = (background.cases[pair.number] - len(pair.rows) + 0.5) / (
            background.total_cases - len(product.rows) + 1
        )
        together = with_product[drug, product.name]
        theirs, ours = with_reaction[drug, str(pair.number)] - both, len(pair.rows) - both
        their_ratio = float(theirs / max(exposed[drug] - together, 1) / usual)
        our_ratio = ours / max(len(product.rows) - together, 1) / usual
        if theirs >= _FEW and their_ratio >= _RAISED and (ours < _FEW or our_ratio < _RAISED):
            reasons[pair] = Reason(
                code="co_drug",
                bearing="against",
                text=f"{drug} may explain it better. It is in {both:,} of the {len(pair.rows):,} cases, and has the "
                f"reaction in {theirs:,} cases without this product ({figure(their_ratio)} times the usual share).",
                figures={"drug": drug, "cases": both, "alone": theirs, "ratio": their_ratio},
            )
    return reasons


def _cells(counts: pa.Table, wanted: Sequence[tuple[str, str]]) -> dict[tuple[str, str], int]:
    """Few of the combinations that were counted are wanted."""
    keys = pa.table(list(zip(*wanted, strict=True)), ["drug", "other"])
    rows = counts.join(keys, ["drug", "other"], join_type="left semi").to_pylist()
    return {(row["drug"], row["other"]): row["cases"] for row in rows}
