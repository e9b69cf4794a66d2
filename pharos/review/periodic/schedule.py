"""When each product's review is due. It reads no case, and so is cheap enough for every tick."""

from dataclasses import dataclass
from datetime import date
from urllib.parse import quote

from pharos.common.errors import NotFound
from pharos.common.wording import product_key, some
from pharos.home import Home
from pharos.records.periodic_review import PeriodicReview
from pharos.settings import Product


@dataclass(frozen=True)
class Standing:
    """Where a product's periodic reviews stand."""

    drug: str
    # None until the first cases are loaded.
    due: date | None
    open: PeriodicReview | None
    last_signed: PeriodicReview | None

    @property
    def path(self) -> str:
        """Its page in the console."""
        return f"/periodic/{self.open.id}" if self.open else f"/periodic?drug={quote(self.drug, safe='')}"

    @property
    def row(self) -> dict[str, object]:
        """For a list of products. The open review's id and counts are None if there is none."""
        review, signed = self.open, self.last_signed and self.last_signed.sign_off
        progress = {name: review and getattr(review, name) for name in ("answered", "pairs")}
        dates = {"last_signed_off": signed and signed.at.date(), "due": self.due}
        return {"drug": self.drug, **dates, "open": review and review.id, **progress}

    def is_due(self, today: date) -> bool:
        return self.due is not None and self.due <= today


def standings(home: Home) -> list[Standing]:
    """One for each watched product, the soonest due first. Their reviews are read without answers."""
    reviews: dict[str, list[PeriodicReview]] = {}
    # Sort by date, since the ids of merged products' reviews are not in one sequence.
    for review in sorted(home.records.scan(PeriodicReview, ["answers", "signals"]), key=lambda each: each.opened_at):
        reviews.setdefault(review.drug, []).append(review)
    began = min((extract.at.date() for source in home.sources() for extract in source.extracts), default=None)
    found = [_standing(product, reviews.get(product.key, []), began) for product in home.settings.products]
    return sorted(found, key=lambda standing: (standing.due or date.max, standing.drug))


def standing_of(home: Home, name: str) -> Standing:
    found = {standing.drug: standing for standing in standings(home)}
    if standing := found.get(product_key(name)):
        return standing
    watched = f"Watched: {some(sorted(found), 10)}." if found else "Add [[products]] to pharos.toml."
    raise NotFound(f"{product_key(name)} is neither a periodic review nor a watched product. {watched}")


def _standing(product: Product, reviews: list[PeriodicReview], began: date | None) -> Standing:
    """A period runs from the day on which the last review counted its cases, so signing late does not extend it."""
    signed = next((review for review in reversed(reviews) if review.sign_off), None)
    if reviews and not reviews[-1].sign_off:
        return Standing(product.key, reviews[-1].due, reviews[-1], signed)
    start = signed.counted_at.date() if signed else began
    return Standing(product.key, start and product.review_every.after(start), None, signed)
