"""[model]: an optional language model behind an OpenAI-compatible endpoint. [similar]: the embedding model."""

import ipaddress
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from pharos.settings.base import ConfigSection, Url


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Temperatures(ConfigSection):
    # For SENTINEL's prose.
    sentinel: NonNegativeFloat = 0.1
    # For ANALYST's prose.
    analyst: NonNegativeFloat = 0.0
    # For SCRIBE's drafts.
    scribe: NonNegativeFloat = 0.2


class ModelSettings(ConfigSection):
    # An OpenAI-compatible endpoint. Its key, if one is needed, is PHAROS_MODEL_API_KEY.
    url: Url | None = None
    # The model. It is off until this and `url` are set.
    name: str | None = Field(None, min_length=1)
    # By agent; other callers use 0. A model that refuses it is asked without.
    temperature: Temperatures = Field(default_factory=Temperatures)
    # For a whole call, however slowly the server sends.
    timeout_seconds: PositiveFloat = 60
    # For a reply, a reasoning model's thinking included.
    max_tokens: PositiveInt = 800
    # Whether patient-level text may be sent. Unset, it may only to this machine.
    send_cases: bool | None = None
    # The most tokens that one run may use.
    budget_tokens: PositiveInt = 200_000
    # The most that one run may cost. It needs the prices.
    budget_cost: PositiveFloat | None = None
    # For a million tokens sent, in any one currency.
    input_price: NonNegativeFloat = 0
    # For a million tokens received.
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


class SimilarSettings(ConfigSection):
    # An embedding model, run here or at `url`. With none, similar signals are found by their words alone.
    model: str | None = Field(None, min_length=1)
    # An OpenAI-compatible embeddings endpoint for `model`. Its key is PHAROS_SIMILAR_API_KEY.
    url: Url | None = None
    # How many similar signals are listed. 0 turns this off.
    limit: int = Field(5, ge=0, le=50)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.url and not self.model:
            raise ValueError("`url` needs `model`")
        return self
