"""Whether two cases are one patient: by a number that they share, or by the weight of what they have in common.

Weights are in bits, after Fellegi and Sunter. An agreement weighs as much as its value is rare. The fixed weights are
estimates.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pharos.common.arrays import Ints, Mask, factorized
from pharos.duplicates.fingerprints import NUMBERS, TAILS, column, event_day, items, whole_age
from pharos.duplicates.frequencies import MONTH, Frequencies
from pharos.statistics.arrays import Floats

PLAUSIBLE = -4
"""A match needs 4 bits more than it takes to single out a case. Without those 4 a pair is still plausible."""
# A patient's drugs go together, as do the terms, so n of them weigh only as much as n ** 0.7 would apart.
_INDEPENDENCE = 0.7
# Senders code one case differently, so a drug or term that only one has counts little against a match.
_UNSHARED = 0.15


class _Overlap(NamedTuple):
    shared: Ints
    bits: Floats


class _Lists:
    """Each case's drugs, or its terms."""

    def __init__(self, rows: Ints, codes: NDArray[Any], size: int, kind: str, frequencies: Frequencies) -> None:
        distinct, places = factorized(codes)
        self._bits = frequencies.bits(kind, distinct)
        self._held = csr_array((np.ones(len(rows), np.bool_), (rows, places)), (size, len(distinct)))
        self._lengths, self._totals = np.diff(self._held.indptr), self._held @ self._bits

    def overlap(self, a: Ints, b: Ints) -> _Overlap:
        """For each two cases: how many items they share, and the evidence in bits, less a penalty for the others."""
        both = self._held[a].multiply(self._held[b])
        shared, bits = np.diff(both.indptr), both @ self._bits
        unshared = self._lengths[a] + self._lengths[b] - 2 * shared
        unshared_bits = self._totals[a] + self._totals[b] - 2 * bits
        return _Overlap(shared, _discounted(bits, shared) - _UNSHARED * _discounted(unshared_bits, unshared))


class Comparison:
    """Compares the rows `a` of some fingerprints with the rows `b`. The answer is the same either way round."""

    def __init__(self, prints: pa.Table, frequencies: Frequencies) -> None:
        self._frequencies = frequencies
        self._columns = {field.name: column(prints, field.name) for field in prints.schema if _is_number(field)}
        self._columns |= {"years": whole_age(prints), "event": event_day(prints)}
        self._columns["month"] = self._columns["received"] // MONTH
        rows, drugs = items(prints["drugs"])
        self._drugs = _Lists(rows, frequencies.ingredients(np.asarray(drugs)), len(prints), "drugs", frequencies)
        rows, terms = items(prints["terms"])
        self._terms = _Lists(rows, np.asarray(terms), len(prints), "terms", frequencies)

    def share_a_number(self, a: Ints, b: Ints) -> Mask:
        """Numbers also collide by chance, so the cases must have something else in common, and must not clash."""
        numbers_a, numbers_b = ([self._columns[name][rows] for name in NUMBERS] for rows in (a, b))
        tails_a, tails_b = ([self._columns[name][rows] for name in TAILS] for rows in (a, b))
        quoted = np.zeros(len(a), np.bool_)
        for (own, *others), tails, theirs in ((numbers_a, tails_a, numbers_b), (numbers_b, tails_b, numbers_a)):
            for number in (*others, *tails):
                quoted |= (number > 0) & (number != own) & (number == np.array(theirs)).any(axis=0)
        drug, term = self._drugs.overlap(a, b).shared > 0, self._terms.overlap(a, b).shared > 0
        same_event = drug & term & ~self._events_differ(a, b)
        same_patient = self._same("years", a, b) | self._same("event", a, b)
        # Two tables may both count from 10001.
        same_report = self._same("sender", a, b) & self._same("received", a, b)
        same_id = self._same("own_number", a, b) & same_event & (same_patient | same_report)
        fitting = np.where(self._same("source", a, b), same_event, drug | (term & same_patient))
        return np.asarray((same_id | (quoted & fitting)) & ~self._differ("sex", a, b) & ~(self._gap("age", a, b) > 2))

    def may_match(self, a: Ints, b: Ints) -> Mask:
        """Whether the pair is worth weighing. These rules keep apart the strangers who look most alike."""
        consumer, lawyer = self._columns["consumer"], self._columns["lawyer"]
        lay, one_sender = lawyer[a] | lawyer[b] | (consumer[a] & consumer[b]), self._same("sender", a, b)
        same_day, same_age = self._same("event", a, b), self._same("years", a, b)
        # One sender's cases and plaintiffs' often repeat a list of terms, so they need both the day and the age.
        known = np.where(lay | one_sender, same_day & same_age, same_day | same_age)
        # A sender knows the people who write to it by name, and does not send one case twice on one day.
        numbered_apart = one_sender & ((lay & self._columns["named_sender"][a]) | self._same("received", a, b))
        return np.asarray(known & ~numbered_apart & ~self._differ("sex", a, b) & ~(self._gap("age", a, b) > 1))

    def margin(self, a: Ints, b: Ints) -> Floats:
        """For pairs that `may_match`: the bits beyond what a match needs, or negative if short of it."""
        drugs, terms = self._drugs.overlap(a, b), self._terms.overlap(a, b)
        bits = drugs.bits + terms.bits + self._patient(a, b) + self._dates(a, b)
        bits += 3 * self._same("lot", a, b) - 6 * self._differ("lot", a, b) + 10 * self._same("article", a, b)
        # A sender looks for duplicates among its own cases.
        bits -= 10 * self._same("sender", a, b)
        margin = bits - self._frequencies.prior_bits + PLAUSIBLE
        # One drug with one term is what the cases of any signal share.
        enough = (drugs.shared > 0) & (terms.shared > 0) & (drugs.shared + terms.shared + self._same("event", a, b) > 2)
        return np.where(enough, margin, np.minimum(margin, -1))

    def _patient(self, a: Ints, b: Ints) -> Floats:
        kilos = self._gap("weight", a, b)
        bits = self._rarity("years", a, b) + self._same("sex", a, b) + 4 * (kilos <= 0.6) - 5 * (kilos > 3)
        bits += self._rarity("country", a, b) - 4 * self._differ("country", a, b)
        bits -= 6 * ((self._columns["age"][a] + self._columns["age"][b] < 4) & (self._gap("age", a, b) > 0.15))
        return np.asarray(bits - 5 * (self._columns["fatal"][a] != self._columns["fatal"][b]))

    def _dates(self, a: Ints, b: Ints) -> Floats:
        dated = (self._columns["event_from"][a] > 0) & (self._columns["event_from"][b] > 0)
        event = np.select(
            [self._same("event", a, b), self._events_differ(a, b), dated], [self._rarity("event", a, b), -8, 2]
        )
        # The same event's day makes the same start likely.
        start = np.minimum(self._rarity("start", a, b), np.where(self._same("event", a, b), 2, 8)) - 6 * self._differ(
            "start", a, b
        )
        # Duplicates tend to arrive close together, which says more in a store that spans many years.
        month = np.minimum(*(self._frequencies.bits("month", self._columns["month"][rows]) for rows in (a, b)))
        days = np.where(self._columns["month"][a] * self._columns["month"][b], self._gap("received", a, b), np.nan)
        close = [np.maximum(month - 2, 0), np.maximum(month - 6, 0), -2]
        return np.asarray(event + start + np.select([days <= MONTH, days <= 365, days > 365], close))

    def _events_differ(self, a: Ints, b: Ints) -> Mask:
        first, last = self._columns["event_from"], self._columns["event_to"]
        return np.asarray((first[a] > 0) & (first[b] > 0) & ((first[a] > last[b]) | (first[b] > last[a])))

    def _same(self, name: str, a: Ints, b: Ints) -> Mask:
        values = self._columns[name][a]
        return np.asarray((values > 0) & (values == self._columns[name][b]))

    def _differ(self, name: str, a: Ints, b: Ints) -> Mask:
        first, second = self._columns[name][a], self._columns[name][b]
        return np.asarray((first > 0) & (second > 0) & (first != second))

    def _gap(self, name: str, a: Ints, b: Ints) -> Floats:
        return np.asarray(abs(self._columns[name][a] - self._columns[name][b]))

    def _rarity(self, name: str, a: Ints, b: Ints) -> Floats:
        """The weight of the value where both have the same, and otherwise 0."""
        bits, same = np.zeros(len(a)), self._same(name, a, b)
        bits[same] = self._frequencies.bits(name, self._columns[name][a[same]])
        return bits


def _is_number(field: pa.Field) -> bool:
    return bool(pa.types.is_primitive(field.type))


def _discounted(bits: Floats, number: Ints) -> Floats:
    return np.asarray(bits * np.maximum(number, 1) ** (_INDEPENDENCE - 1))
