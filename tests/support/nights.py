"""Random nights at a company: cases, follow-ups, full exports, undone ingests, renames, decisions and crashes."""

import itertools
import random
from contextlib import suppress
from unittest.mock import patch

from pharos.agents import pipeline
from pharos.records.signal import Signal
from pharos.review import decisions
from pharos.sources.ingest import ingest, undo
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
        # The drugs that are watched, each with its targeted terms.
        self.watched = {"X": [], "Y": []}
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

    def events(self):
        """For each live case, drug and term, its gravity: 0 non-serious, 1 serious and 2 fatal."""
        return {
            (id, drug, term.upper()): {"HO": 1, "DE": 2}.get(case["outcome"], 0)
            for id, case in self.live.items()
            for drug in case["drug"].split("; ")
            for term in case["reaction"].split("; ")
        }

    def bring(self, cases):
        self.live = {
            id: c for id, c in (self.live | {c["case_id"]: c for c in cases}).items() if not c.get("withdrawn")
        }
        self.load(cases)

    def pass_a_week(self):
        """Anything may happen in it, but no run ends."""
        self.home.clock.advance(days=7)
        if self.chance.random() < 0.4:
            self._change_settings()
        events = [self._arrive, self._follow_up, self._follow_up, self._withdraw, self._decide, self._crash]
        for event in (self._arrive, *self.chance.sample([*events, self._export_everything, self._undo], 4)):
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
        """It may change the term, add one, or add a product."""
        pick, cases = self.chance.choice, self.followed_up(self._some(), self.chance.choice(_STATES))
        term, drug = pick(TERMS), pick("XY")
        change = pick(
            [
                lambda case: {},
                lambda case: {"reaction": term},
                lambda case: {"reaction": f"{case['reaction']}; {term}"},
                lambda case: {"drug": f"{case['drug']}; {drug}"},
            ]
        )
        self.bring([case | change(case) for case in cases])

    def _export_everything(self):
        self.load([case for case in self.live.values() if 0 < (self.today - case["date"]).days <= 400])

    def _undo(self):
        """A wrong file, which a run may have seen."""
        wrong = self.cases(5, self.chance.choice(GRAVE), "fatal") + self.followed_up(self._some())
        ingest(self.home, [path := self.export(wrong)])
        if self.chance.random() < 0.5:
            pipeline.run(self.home)
        undo(self.home, path)

    def _withdraw(self):
        self.bring(self.followed_up(self._some()[:3], "mild", withdrawn="Yes"))

    def _decide(self):
        for signal in self.home.records.scan(Signal):
            if self.chance.random() < 0.5:
                state = self.chance.choice(decisions.choices(signal))
                decisions.decide(self.home, signal.id, state, "reviewer", "Read the cases.")

    def _change_settings(self):
        """Z comes and goes. X and Y go by their own names or by their brands, with the other as a synonym."""
        pick = self.chance.choice
        self.watched = {drug: pick([[], ["Tinnitus"]]) for drug in pick(["XY", "XYZ"])}
        names = {drug: [drug, f"{drug}BRAND"][:: pick([1, -1]) if drug != "Z" else 1] for drug in self.watched}
        self.settings |= {
            "products": [
                {"name": a, "synonyms": [b], "targeted": self.watched[drug]} for drug, (a, b) in names.items()
            ],
            "vocabulary": {"groups": {"Merged": self.chance.sample(TERMS, 3)}},
            "detection": {"alpha": pick([0.4, 1.6, 4])},
        }
        self.home = self._make_home(**self.settings)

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
