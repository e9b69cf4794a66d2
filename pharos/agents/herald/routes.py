"""From a route in the workflows to the addresses in the settings."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import JsonValue

from pharos.agents.herald.channels import open_channels
from pharos.agents.herald.messages import Wording
from pharos.common.wording import product_key
from pharos.home import Home
from pharos.records.delivery import Address, Delivery, Purpose, Role
from pharos.records.figures import Tier
from pharos.records.signal import Signal
from pharos.settings.base import secret
from pharos.settings.workflows import PagedTier, Stop, Workflows, load_workflows

ACTOR = "HERALD"


def paged_tier(tier: Tier | None) -> PagedTier:
    """Whatever ANALYST pages is routed as HIGH at least."""
    return "CRITICAL" if tier is Tier.CRITICAL else "HIGH"


class Audience(NamedTuple):
    """Those who hear of the same products."""

    addresses: dict[Address, Role | None]
    # The empty name stands for whatever is no longer watched.
    products: tuple[str, ...]
    watched: frozenset[str]

    @property
    def key(self) -> str:
        return "\n".join(self.products)

    @property
    def drug(self) -> str | None:
        """A product by which these addresses can be found again."""
        return self.products[0] or None

    def covers(self, drug: str) -> bool:
        return (key if (key := product_key(drug)) in self.watched else "") in self.products


class Router:
    def __init__(self, home: Home, workflows: Workflows | None = None) -> None:
        self.home = home
        self.workflows = workflows or load_workflows(home.path)
        self.channels = open_channels(home)
        self.wording = Wording(home.settings.alerts.console_url, self.workflows.digest.lines)
        self._products = {product.key: product for product in home.settings.products}

    def addresses(self, route: Iterable[Stop], drug: str | None = None) -> dict[Address, Role | None]:
        """Each address once, with the first role that leads to it."""
        stops = list(route)
        found: dict[Address, Role | None] = {}
        for stop in stops:
            if stop == "jira":
                found[Address("jira", self.home.settings.jira.project)] = None
            elif stop == "slack":
                role: Role | None = "operator" if "operator" in stops else None
                found[Address("slack", self._slack_channel(role, drug))] = role
            else:
                for person in self._people(stop, drug):
                    found.setdefault(Address("email", person), stop)
        return found

    def audiences(self, route: Sequence[Stop]) -> list[Audience]:
        """For a message about all products: each address once, with the products that are its concern."""
        routed = {product: self.addresses(route, product) for product in ("", *self._products)}
        grouped: dict[tuple[str, ...], dict[Address, Role | None]] = {}
        for address in dict.fromkeys(address for addresses in routed.values() for address in addresses):
            products = tuple(product for product, addresses in routed.items() if address in addresses)
            grouped.setdefault(products, {})[address] = routed[products[0]][address]
        return [Audience(addresses, products, frozenset(self._products)) for products, addresses in grouped.items()]

    def log(self, signal: Signal, action: str, addresses: Iterable[Address]) -> None:
        new: JsonValue = {
            "to": [str(address) for address in addresses],
            "due": str(signal.due),
            "data_cut": signal.data_cut,
            "workflows": self.workflows.fingerprint(),
        }
        signal.pending_audit.append(self.home.audit.event(ACTOR, action, signal.id, new=new, cutoff=signal.cutoff))

    def current(self, delivery: Delivery, drug: str | None) -> list[Address]:
        """Where a delivery would go if it were planned now."""
        stops: list[Stop] = [delivery.role] if delivery.role else []
        if delivery.channel != "email":
            stops.append(delivery.channel)
        return [address for address in self.addresses(stops, drug) if address.channel == delivery.channel]

    def deliveries(
        self,
        addresses: dict[Address, Role | None],
        purpose: Purpose,
        now: datetime,
        note: str = "",
        tier: Tier | None = None,
    ) -> list[Delivery]:
        return [
            Delivery(
                purpose=purpose,
                channel=channel,
                recipient=recipient,
                role=role,
                tier=tier,
                note=note,
                live=self.channels[channel].set_up,
                planned_at=now,
            )
            for (channel, recipient), role in addresses.items()
        ]

    def _people(self, role: Role, drug: str | None) -> tuple[str, ...]:
        product, people = self._products.get(product_key(drug or "")), self.home.settings.people
        for each in (role, "safety_lead"):
            if named := getattr(product, each, ()) or getattr(people, each):
                return tuple(named)
        return ("",)

    def _slack_channel(self, role: Role | None, drug: str | None) -> str:
        if secret("SLACK_WEBHOOK_URL") and not secret("SLACK_BOT_TOKEN"):
            return "webhook"
        product, slack = self._products.get(product_key(drug or "")), self.home.settings.slack
        own = slack.operator_channel if role == "operator" else product and product.slack_channel
        return own or slack.channel or ""
