"""Which reactions are grave in a source: the vocabulary says so, or they are unusually often serious or fatal."""

import numpy as np

from pharos.agents.sentinel.constants import OFTEN_FATAL
from pharos.agents.sentinel.subjects import ANY_REACTION, Subjects
from pharos.agents.sentinel.totals import WHOLE_SOURCE, Population, Totals, series_number
from pharos.common.arrays import Mask
from pharos.records.cases.selection import FATAL, NON_SERIOUS
from pharos.records.signal import Level, SignalLevel
from pharos.statistics.arrays import Floats
from pharos.store.dataset import Dataset


def grave_subjects(totals: Totals, subjects: Subjects) -> Mask:
    """By subject. Lawyers' and late reports do not count as serious here, so a lawsuit makes no term grave."""
    populations = np.array([Population.REPORTS, Population.SERIOUS, Population.FATAL])
    counts = totals.count(series_number(WHOLE_SOURCE, np.arange(len(subjects)), populations[:, None]))
    grave, learned = subjects.listed_grave, np.flatnonzero(_learned(counts, counts[:, ANY_REACTION])).tolist()
    # Tests are made on the gravely ill, whatever their results.
    grave[[number for number in learned if not subjects.is_test(number)]] = True
    grave[ANY_REACTION] = True
    return grave


def grave_reactions(dataset: Dataset) -> frozenset[tuple[SignalLevel, str]]:
    """By the counts that `screen` gives."""
    vocabulary, everything = dataset.vocabulary, dataset.everything
    overall = dataset.count(everything, "seriousness", keep=True)
    source = np.array([each.sum() for each in _by_gravity(overall["cases"], overall["seriousness"])])
    found: set[tuple[SignalLevel, str]] = {("deaths", "DEATHS")}
    level: Level
    for level in ("term", "group"):
        counts = dataset.count_reactions(everything, level, "seriousness", keep=True)
        names = counts["reaction"].combine_chunks().dictionary_encode()
        cases = _by_gravity(counts["cases"], counts["seriousness"])
        learned = _learned(
            np.array([np.bincount(names.indices, each, len(names.dictionary)) for each in cases]), source
        )
        listed = vocabulary.grave | vocabulary.designated
        found |= {(level, name) for name in (*names.dictionary.filter(learned).to_pylist(), *listed)}
    return frozenset(found)


def _by_gravity(cases: object, seriousness: object) -> list[Floats]:
    kinds = np.asarray(seriousness)
    return [np.asarray(cases) * among for among in (True, kinds != NON_SERIOUS, kinds == FATAL)]


def _learned(counts: Floats, source: Floats) -> Mask:
    """The rows of `counts` are each reaction's cases: all, serious and fatal. `source` has the same of all cases."""
    usual = source[1:] / max(source[0], 1)
    # Half a case like the source's, so that one case decides nothing.
    serious, fatal = (counts[1:] + usual[:, None] / 2) / (counts[0] + 1 / 2)
    # Half-way from the usual share to all. The margin is for a source of serious cases only.
    return np.asarray((serious > (1 + usual[0]) / 2 + 1e-9) | (fatal > max(OFTEN_FATAL, 3 * usual[1])))
