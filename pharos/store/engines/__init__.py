"""Two engines, one behaviour."""

from pathlib import Path

from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.store.engines.base import Engine


def open_engine(elasticsearch: ElasticsearchSettings, data_folder: Path) -> Engine:
    if elasticsearch.chosen:
        from pharos.store.engines.elastic import ElasticEngine

        return ElasticEngine(elasticsearch, data_folder)
    from pharos.store.engines.embedded import EmbeddedEngine

    return EmbeddedEngine(data_folder)
