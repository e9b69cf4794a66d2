"""[model]: an optional language model behind an OpenAI-compatible endpoint. [similar]: the embedding model."""

import ipaddress
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from pharos.settings.base import Section, Url


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Temperatures(Section):
    sentinel: NonNegativeFloat = 0.1
    analyst: NonNegativeFloat = 0.0
    scribe: NonNegativeFloat = 0.2


class ModelSettings(Section):
    # The model is off until both are set. The key, if one is needed, is PHAROS_MODEL_API_KEY.
    url: Url | None = None
    name: str | None = Field(None, min_length=1)
    temperature: Temperatures = Field(default_factory=Temperatures)
    timeout_seconds: PositiveFloat = 60
    max_tokens: PositiveInt = 800
    # Whether patient-level text may be sent. Unset, it may only to this machine.
    send_cases: bool | None = None
    # For each run. Prices are for a million tokens, in any one currency.
    budget_tokens: PositiveInt = 200_000
    budget_cost: PositiveFloat | None = None
    input_price: NonNegativeFloat = 0
    output_price: NonNegativeFloat = 0

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if bool(self.url) != bool(self.name):
            raise ValueError("set both `url` and `name`, or neither")
        if self.budget_cost and not (self.input_price or self.output_price):
            raise ValueError("`budget_cost` needs `input_price` and `output_price`")
        return self

    @property
    def enabled(self) -> bool:
        return self.url is not None

    @property
    def takes_cases(self) -> bool:
        return is_local(self.url or "") if self.send_cases is None else self.send_cases


class SimilarSettings(Section):
    # With no model, vectors are hashed from the letters of the words. A model is run here, or at `url`.
    model: str | None = Field(None, min_length=1)
    url: Url | None = None
    limit: int = Field(5, ge=0, le=50)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.url and not self.model:
            raise ValueError("`url` needs `model`")
        return self
