"""pharos.toml, validated. One module holds each section."""

from pydantic import Field, field_validator

from pharos.common.wording import product_key
from pharos.settings.alerts import AlertSettings, EmailSettings, JiraSettings, People, SlackSettings
from pharos.settings.base import ConfigSection
from pharos.settings.console import ConsoleSettings
from pharos.settings.detection import DetectionSettings
from pharos.settings.documents import DocumentSettings
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.settings.evidence import DeidentifySettings, LabelSettings, LiteratureSettings
from pharos.settings.llm import ModelSettings, SimilarSettings
from pharos.settings.products import Product, VocabularySettings
from pharos.settings.sources import FetchSettings, SourceSettings, TableSettings
from pharos.settings.statistics import StatisticsSettings, TierSettings

__all__ = ["Product", "Settings"]


class Settings(ConfigSection):
    products: tuple[Product, ...] = ()
    vocabulary: VocabularySettings = Field(default_factory=VocabularySettings)
    sources: SourceSettings = Field(default_factory=SourceSettings)
    table: TableSettings = Field(default_factory=TableSettings)
    detection: DetectionSettings = Field(default_factory=DetectionSettings)
    tiers: TierSettings = Field(default_factory=TierSettings)
    statistics: StatisticsSettings = Field(default_factory=StatisticsSettings)
    labels: LabelSettings = Field(default_factory=LabelSettings)
    literature: LiteratureSettings = Field(default_factory=LiteratureSettings)
    deidentify: DeidentifySettings = Field(default_factory=DeidentifySettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    similar: SimilarSettings = Field(default_factory=SimilarSettings)
    documents: DocumentSettings = Field(default_factory=DocumentSettings)
    people: People = Field(default_factory=People)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    email: EmailSettings = Field(default_factory=EmailSettings)
    slack: SlackSettings = Field(default_factory=SlackSettings)
    jira: JiraSettings = Field(default_factory=JiraSettings)
    fetch: FetchSettings = Field(default_factory=FetchSettings)
    console: ConsoleSettings = Field(default_factory=ConsoleSettings)
    elasticsearch: ElasticsearchSettings = Field(default_factory=ElasticsearchSettings)

    @field_validator("products")
    @classmethod
    def _each_once(cls, products: tuple[Product, ...]) -> tuple[Product, ...]:
        names = [product.key for product in products]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"{', '.join(repeated)} is listed more than once")
        return products

    def product(self, name: str) -> Product:
        """The watched product of this name or, if there is none, a product with default settings."""
        wanted = product_key(name)
        return next((p for p in self.products if p.key == wanted), None) or Product(name=name)
