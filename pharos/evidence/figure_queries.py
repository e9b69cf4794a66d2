"""The ES|QL that gives each figure of a signal, ready to paste into Kibana."""

from typing import NamedTuple

from pharos.records.cases.selection import AnyOf
from pharos.records.signal import CurrentSignal
from pharos.settings import Settings
from pharos.store.dataset import Dataset
from pharos.store.queries import EVERY_CASE, Query, clipped, matching, of_pair, received_in


class FigureQuery(NamedTuple):
    title: str
    query: str
    # What the query leaves to be worked out, or why its answer may differ.
    note: str


def figure_queries(
    dataset: Dataset, settings: Settings, signal: CurrentSignal, *, case_ids: bool
) -> dict[str, FigureQuery]:
    """A query for each of the signal's figures. Without `case_ids`, those that would name cases are left out."""
    if signal.condition.column == "case_id" and not case_ids:
        return {}
    source, product = dataset.source, dataset.product(settings.product(signal.drug))
    # Only the signal of a product that is no longer watched can be behind its source.
    current = signal.data_cut == source.data_cut
    # Exclude later cases with NOT, since an upper bound would also drop the cases that have no date.
    among = EVERY_CASE if current else f"NOT report_date:{{{signal.cutoff} TO *]"
    late = "" if current else f"The figure is as of {signal.cutoff}. Late cases and follow-ups since can change it."
    found: dict[str, FigureQuery] = {}

    def offer(figure: str, title: str, query: Query, note: str = "") -> None:
        found[figure] = FigureQuery(title, query.filled(settings.elasticsearch.index_prefix), f"{note} {late}".strip())

    def pair(name: str, among: str = among, **more: str | int) -> Query:
        return of_pair(name, source.id, product, signal.condition, among, **more)

    offer("cases", "Cases, serious cases and deaths", pair("seriousness"))
    if signal.rise and case_ids:
        named = Query("named_cases", {"source": source.id, "among": matching(AnyOf("case_id", signal.rise_case_ids))})
        offer("rise", "The cases of the rise", named, "These are the new cases that PHAROS counted, a row each.")
    if signal.measures.prr is not None:
        note = "EBGM and the limits of IC take the four counts further than ES|QL can."
        offer("measures", "Measures", pair("prr", min_background=settings.tiers.min_background), note)
    if signal.weekly:
        covered = received_in(clipped(source.coverage, signal.weekly[0].week, signal.cutoff))
        offer("weekly", "Weekly cases", pair("weekly", covered), _expected(source.background))
    if signal.course:
        offer("course", "The PRR over time", pair("course", days=" ".join(str(each.until) for each in signal.course)))
    offer("countries", "Countries", pair("countries"))
    if signal.subgroups:
        offer("subgroups", "Subgroups", pair("subgroups"), _expected(True) if source.background else "")
    return found


def _expected(background: bool) -> str:
    whose = "the source's" if background else "the product's"
    return f"Expected is drug_cases times the reaction's share of all {whose} cases."
