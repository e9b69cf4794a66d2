"""SENTINEL: looks at each series that a fresh case touches, by counts alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pharos.agents.sentinel.background import Background
from pharos.agents.sentinel.calendar import Calendar, Ints, Mask
from pharos.agents.sentinel.excess import ExcessTest, Exposure, Window
from pharos.agents.sentinel.portfolio import BANDS, FATAL, LATE_DAYS, NON_SERIOUS, SERIOUS, Portfolio
from pharos.agents.sentinel.reactions import Reaction
from pharos.agents.sentinel.series import Key, Series, peers_of, running, touched
from pharos.agents.sentinel.told import Paged, Watched
from pharos.settings.detection import DetectionSettings

# A guess: with fewer serious cases of other products than this, a product has only its own history to go by.
_MIN_PEERS = 100
# A guess: a team with fewer products than this would not bear a large portfolio's chance pages.
_MIN_PRODUCTS = 10


@dataclass(frozen=True)
class View:
    """What is known of a source at one run."""

    portfolio: Portfolio
    products: Mapping[str, Watched]
    # Of coded terms. `grave` and all ratios go by it.
    background: Background
    # The portfolio's complete serious cases by reactions: what their narratives add to their codes.
    uncoded: csr_array
    calendar: Calendar
    # False for a source that was collected around its own products.
    has_background: bool
    settings: DetectionSettings

    @cached_property
    def with_narratives(self) -> Background:
        """Narratives count for the peers as they do for the product."""
        rows, coded = np.flatnonzero(np.diff(self.uncoded.indptr)), self.background
        if not len(rows):
            return coded
        more = Background.of(self.portfolio, rows, self.uncoded[rows], coded.quarters)
        return replace(coded, by_band=coded.by_band + more.by_band, by_quarter=coded.by_quarter + more.by_quarter)

    def reported(self, rows: Ints) -> csr_array:
        """These cases by reactions, from codes and narratives."""
        coded = self.portfolio.coded[rows]
        return coded + self.uncoded[rows] if self.uncoded.nnz else coded

    def having(self, rows: Ints, series: Series) -> Mask:
        """Which of these cases would be in a single series, if they were its product's."""
        found = self.reported(rows) @ series.picks.toarray()[0]
        return np.asarray(found & (self.portfolio.gravity[rows] == FATAL) if series.keys[0].part == "fatal" else found)

    def is_final(self, reaction: Reaction) -> bool:
        """Whether no reaction is graver than this, so that a page under it is the last word on its cases."""
        number = self.portfolio.reactions.number.get(reaction)
        return number is None or bool(self.background.grave[number])

    def graver(self, reactions: Ints | int) -> Mask:
        """Whether a case that was paged under a mild reaction is still untold under these."""
        return np.asarray(self.background.grave[reactions] & (reactions != self.portfolio.reactions.deaths))


class Candidate(NamedTuple):
    """One series that is beyond chance, or nearly so, with the test that found it."""

    product: Watched
    series: Series
    window: Window
    test: Callable[[Series], dict[int, Window]]

    @property
    def key(self) -> Key:
        return self.series.keys[0]

    @property
    def passes(self) -> bool:
        return self.window.beyond_chance

    @property
    def rows(self) -> Ints:
        """Its evidence."""
        return self.series.rows[self.series.evidence & self.window.holds(self.series.day)]

    def again(self, series: Series) -> "Candidate | None":
        """As it stands on fewer of its cases."""
        window = self.test(series).get(0)
        return self._replace(series=series, window=window) if window else None


def scan(
    view: View, product: Watched, paged: Paged, *, least: int = SERIOUS, prompted: bool = False
) -> list[Candidate]:
    """Among the cases of at least this gravity. Lawyers' and late reports count only with `prompted`."""
    portfolio, settings = view.portfolio, view.settings
    grave_enough = portfolio.gravity[product.rows] >= least
    kept = grave_enough & (prompted | ~portfolio.prompted(product.rows))
    if not (kept & product.fresh).any():
        return []
    places = np.flatnonzero(grave_enough)
    places = places[np.argsort(product.day[places], kind="stable")]
    rows, kept, found = product.rows[places], kept[places], view.reported(product.rows[places])
    died = portfolio.gravity[rows] == FATAL
    keys, picks = touched(
        view.background, found, kept & product.fresh[places], died, product.day[places], settings.min_cases
    )
    if not keys:
        return []
    reaction, fatal = np.array([key.reaction for key in keys]), np.array([key.part == "fatal" for key in keys])
    members = csr_array((found @ picks.T).T)
    number, case = np.repeat(np.arange(len(keys)), np.diff(members.indptr)), members.indices
    number, case = (each[~fatal[number] | died[case]] for each in (number, case))
    peers = None
    if least > NON_SERIOUS and view.has_background and _serious(view.background) - len(rows) >= _MIN_PEERS:
        peers = peers_of(view.with_narratives, picks, fatal, portfolio, rows, (number, rows[case]))
    late, timely = (np.bincount(number[each[case]], minlength=len(keys)) for each in _late_and_timely(portfolio, rows))
    number, case = number[kept[case]], case[kept[case]]
    # Where most of a series' cases came late, so did those that give no date.
    presumed_late = ((late > timely) & (late >= settings.min_cases))[number] & (portfolio.lag[rows[case]] < 0)
    entries, grave = places[case], view.background.grave
    series = Series(
        keys,
        picks,
        grave[reaction],
        peers,
        number,
        rows[case],
        product.day[entries],
        portfolio.weight[rows[case]],
        product.baseline[entries],
        product.fresh[entries],
        paged.used(rows[case], portfolio.gravity, view.graver(reaction)[number]),
        presumed_late & (not prompted),
    )
    test = excess_test(view, product, places[kept], found)
    return [Candidate(product, series.only(n), window, test) for n, window in sorted(test(series).items())]


def excess_test(view: View, product: Watched, places: Ints, found: csr_array) -> ExcessTest:
    """Each product has an equal share of `alpha`, for all its reactions and windows. Grave reactions get more."""
    settings, bands = view.settings, view.portfolio.band[product.rows[places]]
    exposure = Exposure(
        product.day[places], running(np.eye(BANDS)[:, bands]).T, view.calendar, product.watched_from, product.launched
    )
    alpha = settings.alpha / max(len(view.products), _MIN_PRODUCTS)
    # A test that cannot be made is not paid for: of a reaction with too few cases, or in a window that the watch does
    # not fill any further than a shorter one.
    grave = view.background.grave[np.bincount(found.indices, minlength=found.shape[1]) >= settings.min_cases]
    watched_weeks = (view.calendar.cutoff + 1 - product.watched_from) / 7
    windows = len({min(weeks, watched_weeks) for weeks in settings.window_weeks})
    shares = max(np.where(grave, settings.grave_weight, 1).sum(), settings.grave_weight) * windows
    return ExcessTest(exposure, settings, alpha / shares, alpha / max(grave.sum(), 1))


def _late_and_timely(portfolio: Portfolio, rows: Ints) -> tuple[Mask, Mask]:
    lag = portfolio.lag[rows]
    return lag > LATE_DAYS, (lag >= 0) & (lag <= LATE_DAYS)


def _serious(background: Background) -> int:
    return int(background.in_band[:, SERIOUS:].sum())
