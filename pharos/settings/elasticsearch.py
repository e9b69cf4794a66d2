"""[elasticsearch]: naming a cluster chooses that engine."""

import re

from pydantic import Field, field_serializer, field_validator

from pharos.settings.base import ConfigSection, HomePath


def without_password(url: str) -> str:
    return re.sub(r"(?s)//.*@", "//", url)


class ElasticsearchSettings(ConfigSection):
    # The cluster, or PHAROS_ELASTICSEARCH_URL. Separate several of its nodes with commas, so that one can fail.
    url: str | None = Field(None, repr=False)
    # An Elastic Cloud deployment in place of `url`, or PHAROS_ELASTICSEARCH_CLOUD_ID.
    cloud_id: str | None = None
    # A PEM file with the authority that signed the cluster's certificate, or PHAROS_ELASTICSEARCH_CA_FILE.
    ca_file: HomePath | None = None
    # Begins each index's name, or PHAROS_ELASTICSEARCH_INDEX_PREFIX. Homes with the same prefix share one store.
    index_prefix: str = Field("pharos", pattern=r"^[a-z0-9][a-z0-9_-]*$")
    # Primary shards for the index of cases, when it is created. Serverless accepts no number.
    shards: int | None = Field(None, ge=1, le=1024)
    # The longest wait for one answer.
    timeout_seconds: float = Field(300, gt=0)

    @field_validator("url")
    @classmethod
    def _has_scheme(cls, url: str | None) -> str | None:
        if url and not url.lower().startswith(("http://", "https://")):
            raise ValueError("begin it with https:// or http://, as in https://localhost:9200")
        return url

    @field_serializer("url")
    def _public(self, url: str | None) -> str | None:
        """Omit passwords. The audit log has a hash of the settings, against which they could be guessed."""
        return url and ",".join(map(without_password, self.nodes))

    @property
    def chosen(self) -> bool:
        return bool(self.url or self.cloud_id)

    @property
    def nodes(self) -> list[str]:
        return re.split(r"\s*,\s*(?=https?://)", self.url) if self.url else []

    @property
    def place(self) -> str:
        """Names the cluster without the password that a URL may hold."""
        hosts = ", ".join(map(without_password, self.nodes))
        return hosts or f"Elastic Cloud deployment {(self.cloud_id or '').partition(':')[0]}"
