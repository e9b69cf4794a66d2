"""Two engines, one behaviour."""

from pathlib import Path

from pharos.common.errors import EngineError
from pharos.settings.elasticsearch import ElasticsearchSettings
from pharos.store.engines.base import Engine

# `pharos migrate` leaves this file in the data folder. It names the cluster.
MOVED = "moved-to-elasticsearch.txt"


def open_engine(elasticsearch: ElasticsearchSettings, data_folder: Path) -> Engine:
    if elasticsearch.chosen:
        from pharos.store.engines.elastic import ElasticEngine

        return ElasticEngine(elasticsearch, data_folder)
    if (marker := data_folder / MOVED).exists():
        raise EngineError(
            f"This home's store has moved to Elasticsearch ({marker.read_text('utf-8').strip()}), but no cluster is "
            "named here. Set `url` under [elasticsearch], or PHAROS_ELASTICSEARCH_URL. To go back to the old embedded "
            f"store, which lacks everything since the move, delete {marker}."
        )
    from pharos.store.engines.embedded import EmbeddedEngine

    return EmbeddedEngine(data_folder)
