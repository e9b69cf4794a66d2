"""From a route in the workflows to the addresses in the settings."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, cast, get_args

from pydantic import JsonValue

from pharos.agents.herald.channels import open_channels
from pharos.agents.herald.messages import Wording
from pharos.common.clock import Clock
from pharos.common.wording import product_key
from pharos.home import Home
from pharos.records.delivery import Address, Delivery, DeliveryState, Purpose, RecipientRole, SharedChannel
from pharos.records.figures import Tier
from pharos.records.signal import Signal
from pharos.settings import Product, Settings
from pharos.settings.workflows import Stop, Workflows, load_workflows

ACTOR = "HERALD"


def paged_addresses(signal: Signal) -> dict[Address, RecipientRole | None]:
    """The addresses that have had one of the signal's pages, or have one pending."""
    pages = [each for each in signal.deliveries if each.purpose == "page" and each.state is not DeliveryState.CANCELLED]
    return {each.address: each.role for each in pages if each.channel != "jira" or each.owed or signal.ticket}


class Audience(NamedTuple):
    """Recipients who are responsible for the same set of products."""

    addresses: dict[Address, RecipientRole | None]
    # An empty name stands for all the products that are no longer watched.
    products: tuple[str, ...]
    watched: frozenset[str]

    @property
    def key(self) -> str:
        return "\n".join(self.products)

    @property
    def drug(self) -> str | None:
        """One of its products, from which the same addresses can be looked up again."""
        return self.products[0] or None

    def covers(self, drug: str) -> bool:
        return (key if (key := product_key(drug)) in self.watched else "") in self.products


class Directory:
    """Finds the addresses for a route. It needs no store, so that it can report a damaged one."""

    def __init__(self, settings: Settings, home: Path, clock: Clock) -> None:
        self.channels = open_channels(settings, home, clock)
        self._team = settings.people
        self._products = {product.key: product for product in settings.products}

    def addresses(self, route: Iterable[Stop], drug: str | None = None) -> dict[Address, RecipientRole | None]:
        """Each address once, with the first role that leads to it."""
        stops, product = list(route), self._products.get(product_key(drug or ""))
        found: dict[Address, RecipientRole | None] = {}
        for stop in stops:
            if stop in get_args(SharedChannel):
                channel, operator = cast(SharedChannel, stop), "operator" in stops
                recipient = self.channels[channel].recipient(product, operator)
                found[Address(channel, recipient)] = "operator" if operator else None
            else:
                for person in self._people(cast(RecipientRole, stop), product):
                    found.setdefault(Address("email", person), cast(RecipientRole, stop))
        return found

    def accounts(self, names: Iterable[str], drug: str | None) -> dict[Address, RecipientRole | None]:
        """The addresses of these console accounts. The product's safety lead stands in for any that is unknown."""
        known = [self._team.address_of(name) for name in names]
        own: dict[Address, RecipientRole | None] = {Address("email", address): None for address in known if address}
        return own if known and all(known) else self.addresses(["safety_lead"], drug) | own

    def audiences(self, route: Sequence[Stop]) -> list[Audience]:
        """Group the route's addresses by the products that each is responsible for."""
        routed = {product: self.addresses(route, product) for product in ("", *self._products)}
        grouped: dict[tuple[str, ...], dict[Address, RecipientRole | None]] = {}
        for address in dict.fromkeys(address for addresses in routed.values() for address in addresses):
            products = tuple(product for product, addresses in routed.items() if address in addresses)
            grouped.setdefault(products, {})[address] = routed[products[0]][address]
        return [Audience(addresses, products, frozenset(self._products)) for products, addresses in grouped.items()]

    def current(self, delivery: Delivery, drug: str | None) -> list[Address]:
        """Where a delivery would go if it were planned now."""
        stops: list[Stop] = [delivery.role] if delivery.role else []
        if delivery.channel != "email":
            stops.append(delivery.channel)
        return [address for address in self.addresses(stops, drug) if address.channel == delivery.channel]

    def deliveries(
        self,
        addresses: dict[Address, RecipientRole | None],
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

    def _people(self, role: RecipientRole, product: Product | None) -> Sequence[str]:
        """A role's addresses, or else the safety lead's, the VP's, the operator's or other products' leads'."""
        for each in (role, "safety_lead", "vp", "operator"):
            if named := getattr(product, each, ()) or getattr(self._team, each):
                return tuple(named)
        return [lead for other in self._products.values() for lead in other.safety_lead] or [""]


class Router(Directory):
    """A `Directory` together with the home and its workflows, which every step of HERALD needs."""

    def __init__(self, home: Home, workflows: Workflows | None = None) -> None:
        super().__init__(home.settings, home.path, home.clock)
        self.home = home
        self.workflows = workflows or load_workflows(home.path)
        self.wording = Wording(home.settings.alerts.console_url, self.workflows.digest.lines)

    def log(self, signal: Signal, action: str, addresses: Iterable[Address]) -> None:
        new: JsonValue = {
            "to": [str(address) for address in addresses],
            "due": str(signal.due),
            "data_cut": signal.data_cut,
            "workflows": self.workflows.fingerprint(),
        }
        signal.pending_audit.append(self.home.audit.event(ACTOR, action, signal.id, new=new, cutoff=signal.data_to))
