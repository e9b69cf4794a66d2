"""Which reactions are grave in a source."""

import numpy as np

from pharos.records.cases.selection import FATAL, NON_SERIOUS
from pharos.records.signal import Level, SignalLevel
from pharos.store.dataset import Dataset

# Guesses. A term's shares are shrunk to the source's by this many cases, and a grave one kills in this share or more.
_PRIOR_CASES = 0.5
_OFTEN_FATAL = 0.2


def grave_reactions(dataset: Dataset) -> frozenset[tuple[SignalLevel, str]]:
    """The vocabulary says so, or its cases are serious or fatal far more often than the source's."""
    vocabulary = dataset.vocabulary
    everyone = dict(zip(*dataset.count(dataset.everything, "seriousness", keep=True).to_pydict().values(), strict=True))
    total = max(sum(everyone.values()), 1)
    usually_serious, usually_fatal = 1 - everyone.get(NON_SERIOUS, 0) / total, everyone.get(FATAL, 0) / total
    found: set[tuple[SignalLevel, str]] = {("deaths", "DEATHS")}
    level: Level
    for level in ("term", "group"):
        counts = dataset.count_reactions(dataset.everything, level, "seriousness", keep=True)
        names = counts["reaction"].combine_chunks().dictionary_encode()
        cases, seriousness = np.asarray(counts["cases"]), np.asarray(counts["seriousness"])
        in_all, serious, fatal = (
            np.bincount(names.indices, cases * among, len(names.dictionary))
            for among in (True, seriousness != NON_SERIOUS, seriousness == FATAL)
        )
        serious = (serious + _PRIOR_CASES * usually_serious) / (in_all + _PRIOR_CASES)
        fatal = (fatal + _PRIOR_CASES * usually_fatal) / (in_all + _PRIOR_CASES)
        # Half-way from the usual share to all. The margin is for a source of serious cases only.
        learned = (serious > (1 + usually_serious) / 2 + 1e-9) | (fatal > max(_OFTEN_FATAL, 3 * usually_fatal))
        listed = vocabulary.grave | vocabulary.designated
        found |= {(level, name) for name in (*names.dictionary.filter(learned).to_pylist(), *listed)}
    return frozenset(found)
