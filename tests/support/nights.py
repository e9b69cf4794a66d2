"""Random nights at a company: new cases, follow-ups, withdrawals, decisions, changed settings and crashes."""

import itertools
import random
from contextlib import suppress
from unittest.mock import patch

from pharos.agents import pipeline
from pharos.records.signal import Signal
from pharos.review import decisions
from tests.support.company import MILD, Company

GRAVE = ("Hepatic failure", "Agranulocytosis", "Pancreatitis")
TERMS = (*GRAVE, "Aphasia", "Tinnitus", "Vomiting", "Rash")
_STATES = ("mild", "serious", "serious", "fatal")
_HISTORY_DAYS = 200


class Crash(BaseException):
    pass


class Nights(Company):
    def __init__(self, make_home, seed, *, background):
        self.chance, self._make_home = random.Random(seed), make_home
        self.settings = {
            "products": [{"name": "X"}, {"name": "Y"}],
            "people": {"safety_lead": ["lead@example.org"]},
            "sources": {"background": {"own": background}},
            "tiers": {"min_background": 100},
        }
        super().__init__(make_home(**self.settings))
        # The latest version of each case that is not withdrawn.
        self.live = {}
        # The cases that were stored already when their term became a targeted one.
        self.retargeted = set()
        others = [self._other() for _ in range(2500 * background)]
        self.bring(others + [case for drug in "XYZ" for case in self.usual(_HISTORY_DAYS, drug=drug)])

    def _other(self):
        """Of a drug with a few reactions of its own among common ones, so that EBGM has a prior."""
        drug, term = (int(40 * self.chance.random() ** 2) for _ in range(2))
        term = [*MILD, *TERMS, *(f"Ailment {n}" for n in range(40))][
            (drug + term % 3 if self.chance.random() < 0.2 else term)
        ]
        ago, state = self.chance.randrange(1, _HISTORY_DAYS), self.chance.choice(_STATES[:2])
        return self.cases(1, term, state, ago=ago, drug=f"OTHER {drug}")[0]

    def bring(self, cases):
        self.live = {
            id: c for id, c in (self.live | {c["case_id"]: c for c in cases}).items() if not c.get("withdrawn")
        }
        self.load(cases)

    def pass_a_week(self):
        """Anything may happen in it, but no run ends."""
        self.home.clock.advance(days=7)
        events = [self._arrive, self._arrive, self._follow_up, self._withdraw, self._decide, self._reset, self._crash]
        for event in (self._arrive, *self.chance.sample(events, 3)):
            event()

    def _arrive(self):
        pick = self.chance.choice
        cases = self.usual(7, drug=pick("XYZ")) + self.cases(
            pick([1, 1, 2, 4, 9]),
            "; ".join(self.chance.sample(TERMS, pick([1, 1, 2])) + [pick(MILD)] * pick([0, 1])),
            pick(_STATES),
            ago=pick([1, 1, 1, 1, 90, 700, -40]),
            over=pick([1, 5]),
            drug=pick(["X", "X", "Y", "X; Y", "Z", "OTHER 1"]),
            lot=pick([None, "A1", "B2"]),
        )
        self.bring(cases)

    def _some(self):
        recent = list(self.live.values())[-40:]
        return self.chance.sample(recent, self.chance.choice([1, 6, 15]))

    def _follow_up(self):
        recoded = {"reaction": self.chance.choice(TERMS)} if self.chance.random() < 0.4 else {}
        self.bring(self.followed_up(self._some(), self.chance.choice(_STATES), **recoded))

    def _withdraw(self):
        self.bring(self.followed_up(self._some()[:3], "mild", withdrawn="Yes"))

    def _decide(self):
        for signal in self.home.records.scan(Signal):
            if self.chance.random() < 0.5:
                state = self.chance.choice(decisions.choices(signal))
                decisions.decide(self.home, signal.id, state, "reviewer", "Read the cases.")

    def _reset(self):
        pick, products = self.chance.choice, ["X", "Y", *self.chance.sample(["Z"], self.chance.randrange(2))]
        self.settings |= pick(
            [
                {"products": [{"name": name, "targeted": pick([[], ["Tinnitus"]])} for name in products]},
                {"vocabulary": {"groups": {"Merged": self.chance.sample(TERMS, 3)}}},
                {"detection": {"alpha": pick([0.1, 0.3, 1])}},
            ]
        )
        self.home = self._make_home(**self.settings)
        self.retargeted |= {id for id, case in self.live.items() if "Tinnitus" in case["reaction"]}

    def _crash(self):
        """A run dies just before or just after one of its writes."""
        store, moments, last = self.home.engine.records, itertools.count(), self.chance.randrange(2, 24)
        write = store.write

        def dying(kind, rows):
            if kind != "lease" and next(moments) >= last:
                raise Crash
            written = write(kind, rows)
            if kind != "lease" and next(moments) >= last:
                raise Crash
            return written

        with patch.object(store, "write", dying), suppress(Crash):
            pipeline.run(self.home)
